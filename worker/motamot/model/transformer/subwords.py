"""Posts as a transformer reads them. Its training and its serving both call this."""

import html
import re
from collections.abc import Sequence

from tokenizers import Encoding, Tokenizer

MOST_SUBWORDS = 96
# No tokeniser fits this many characters into that many subwords, so the rest need not be read.
MOST_CHARACTERS = 16 * MOST_SUBWORDS

_LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_HANDLES = re.compile(r"@\w+(?:\s+@\w+)*", re.ASCII)
_SPACES = re.compile(r"\s+")
_LINE_BREAKS = re.compile(r"(?<=\w) *(?:\r?\n|\\n)+|(?:\\n)+")


def clean(text: str) -> str:
    """Without links and account names, which a model would learn by heart."""
    text = _HANDLES.sub("@user", _LINK.sub("", html.unescape(text[:MOST_CHARACTERS])))
    # The tokeniser reads a line break as a space, and refuses half a surrogate pair.
    text = _SPACES.sub(" ", _LINE_BREAKS.sub(". ", text))
    return text.lstrip().encode(errors="replace").decode()


class SubwordTokeniser:
    def __init__(self, tokeniser: Tokenizer) -> None:
        tokeniser.no_padding()
        tokeniser.enable_truncation(MOST_SUBWORDS)
        self._tokeniser = tokeniser

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        # Not encode_batch, whose threads would size themselves by the host.
        return [self._tokeniser.encode(clean(text).rstrip()) for text in texts]


def subwords_of(text: str, encoding: Encoding, start: int, end: int) -> list[int]:
    """The places of the subwords that spell `text[start:end]`; none if it was cut off."""
    end = len(clean(text[:end]))
    start = min(len(clean(text[:start])), end - 1)
    return [place for place, (a, b) in enumerate(encoding.offsets) if a < end and start < b]
