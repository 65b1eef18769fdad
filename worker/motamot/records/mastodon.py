"""A Mastodon status, whose text is HTML."""

import re

from motamot.records.post import Fields, Post

# Servers send sanitised HTML, in which a literal `<` or `>` is always an entity. Entities stay:
# the text pipeline decodes them, once.
_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote|/pre|/h[1-6])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def read_status(status: Fields) -> Post:
    """A boost has the boosted text and its own id. A content warning is the text's first line."""
    boosted = status.get("reblog")
    source = boosted if isinstance(boosted, dict) else status
    text, warning = source.get("content"), source.get("spoiler_text")
    if isinstance(text, str):
        text = _TAG.sub("", _BREAK.sub("\n", text)).strip()
        if warning and isinstance(warning, str):
            text = f"{warning}\n{text}"
    return Post(status["uri"], text, status.get("created_at"), status)
