"""Joins a batch into one string, without its links, mentions and HTML entities."""

import functools
import html
import re
from collections.abc import Sequence

from motamot.text.characters import SEPARATOR

# Each pattern opens with a literal, which `re` finds several times faster than a choice of them.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_LINK = re.compile(r"https?://[!-~]*")
_BARE_LINK = re.compile(r"www\.(?<!\wwww\.)[a-z0-9][!-~]*")
_MENTION = re.compile(r"@[A-Za-z0-9_]+(?:[.@-][a-z0-9_]+)*")

_unescape = functools.lru_cache(maxsize=256)(html.unescape)

# The spaces keep every pattern, and the tokeniser's look at neighbours, within one post.
_JOINT = f" {SEPARATOR} "


def join(texts: Sequence[str]) -> str:
    """One string with a separator before and after each text, and nowhere else."""
    joined = _JOINT.join(["", *texts, "  "])
    if joined.count(SEPARATOR) != len(texts) + 1:
        return join([text.replace(SEPARATOR, " ") for text in texts])
    if "&" in joined:
        joined = _ENTITY.sub(lambda entity: _unescape(entity[0]), joined)
    if "\u200d" in joined:
        # Legacy khanda ta is spelled with a joiner, so map it before joiners are dropped.
        joined = joined.replace("ত্\u200d", "ৎ")
    return joined


def drop_addresses(joined: str) -> str:
    """Links and account names say nothing of sentiment, and a model would learn them by heart."""
    if "/" in joined:
        joined = _LINK.sub(" ", joined)
    if "www." in joined:
        joined = _BARE_LINK.sub(" ", joined)
    return _MENTION.sub(" ", joined) if "@" in joined else joined
