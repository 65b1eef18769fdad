"""What each character counts as: its folded form and its kind, packed into 32 bits.

The kind is the top byte, so that one comparison sorts a whole batch's characters. A packed value
is hashed as it is: changing this layout changes the text pipeline's version.
"""

import functools
import unicodedata
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Cleaning = Literal["default", "paper"]

# Kinds, in an order that the tokeniser relies on: from BOUNDARY on they make tokens, and from
# NUMBER on they make words. Each script is a kind of its own, from LETTER on.
INVISIBLE, GAP, BOUNDARY, STOP, COMMA, SYMBOL, NUMBER, LETTER = range(1, 9)
SCRIPTS = (
    *("OTHER", "LATIN", "BENGALI", "DEVANAGARI", "TAMIL", "TELUGU", "KANNADA", "MALAYALAM"),
    *("GUJARATI", "GURMUKHI", "ORIYA", "SINHALA", "ARABIC", "HEBREW", "CYRILLIC", "GREEK"),
    *("ARMENIAN", "GEORGIAN", "ETHIOPIC", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL"),
)
KIND_SHIFT = 24
CODE = (1 << 21) - 1
LEADS = 1 << 21
FOLLOWS = LEADS << 1
OPENS = 1 << 23

SEPARATOR = "\0"
APOSTROPHE = "'"
# The first characters of emoticons, and the apostrophe: their meaning depends on their neighbours.
OPENERS = ":;=<^-" + APOSTROPHE
PAPER_REMOVES = "[-_=:+$@~!,;/^)(]{}<>"

_SAME_AS = dict.fromkeys("।॥৷|…。۔", ".") | dict.fromkeys("’‘ʼ`´", "'") | {"؟": "?", "،": ","}
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
_SKIN_TONES = range(0x1F3FB, 0x1F400)
# By block and not by category, so that emoji newer than this Python's Unicode still count.
_EMOJI = range(0x1F000, 0x1FB00)
_COMPOSING_BLOCKS = (range(0xC0, 0xE00), range(0x1E00, 0x1F00), range(0x3040, 0x3100))


def _fold(character: str) -> str:
    """Lower case, and plain letters for styled ones, wherever that is one character for one."""
    character = _SAME_AS.get(character, character)
    plain = unicodedata.normalize("NFKC", character)
    return (plain if len(plain) == 1 else character).lower()[0]


@functools.cache
def compositions() -> dict[str, str]:
    """Pairs that spell one letter. Unlike NFC, this composes Bengali's nukta letters too."""
    pairs = {"অা": "আ"}
    for block in _COMPOSING_BLOCKS:
        for character in map(chr, block):
            parts = unicodedata.decomposition(character).split()
            if len(parts) == 2 and parts[0][0] != "<" and character == character.lower():
                pairs[chr(int(parts[0], 16)) + chr(int(parts[1], 16))] = character
    return pairs


def _kind(character: str, cleaning: Cleaning) -> int:
    category, code = unicodedata.category(character), ord(character)
    if character == SEPARATOR:
        return BOUNDARY
    if category == "Cf" or code in _VARIATION_SELECTORS or code in _SKIN_TONES:
        return INVISIBLE
    if cleaning == "paper":
        removed = category[0] == "Z" or category in ("Cc", "Cs") or character in PAPER_REMOVES
        return GAP if removed else LETTER
    if code in _EMOJI or (category == "So" and character != "\ufffd"):
        return SYMBOL
    if category == "Nd":
        return NUMBER
    if category[0] in "LM":
        script = unicodedata.name(character, "OTHER").split()[0].partition("-")[0]
        if script == "COMBINING":
            script = "LATIN"
        return LETTER + (SCRIPTS.index(script) if script in SCRIPTS else 0)
    return STOP if character in ".!?" else COMMA if character == "," else GAP


class Alphabet:
    """Packs characters, working each out the first time that it is met."""

    def __init__(self, cleaning: Cleaning) -> None:
        self._cleaning = cleaning
        self._packed = np.zeros(0x110000, np.uint32)
        self._leaders, self._followers = map(set, zip(*compositions(), strict=True))

    def pack(self, text: str) -> NDArray[np.uint32]:
        raw = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        packed = self._packed.take(raw)
        if not packed.min(initial=1):
            for code in set(raw[packed == 0].tolist()):
                self._packed[code] = self._describe(_fold(chr(code)))
            packed = self._packed.take(raw)
        return packed

    def _describe(self, character: str) -> int:
        return (
            _kind(character, self._cleaning) << KIND_SHIFT
            | LEADS * (character in self._leaders)
            | FOLLOWS * (character in self._followers)
            | OPENS * (character in OPENERS)
            | ord(character)
        )


def unpack(packed: NDArray[np.uint32]) -> str:
    return (packed & CODE).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
