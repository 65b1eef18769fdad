"""What each character counts as: its folded form, its kind and its traits, packed into an int.

The low 32 bits are hashed as they are, and bundles hold vectors by those hashes: changing that
layout changes the text pipeline's version.
"""

import functools
import unicodedata
from typing import Literal

import numpy as np

from motamot.text.arrays import Codes, Indexes
from motamot.text.native import kernel

Cleaning = Literal["default", "paper"]

# Kinds of character and of token. From NUMBER on they make words, and from LETTER on each script
# is a kind of its own. Only tokens are a BOUNDARY between posts, or a word of a HANDLE.
HANDLE, INVISIBLE, GAP, BOUNDARY, STOP, COMMA, SYMBOL, NUMBER, LETTER = range(9)
SCRIPTS = (
    *("OTHER", "LATIN", "BENGALI", "DEVANAGARI", "TAMIL", "TELUGU", "KANNADA", "MALAYALAM"),
    *("GUJARATI", "GURMUKHI", "ORIYA", "SINHALA", "ARABIC", "HEBREW", "CYRILLIC", "GREEK"),
    *("ARMENIAN", "GEORGIAN", "ETHIOPIC", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL"),
)
KIND_SHIFT = 24
CODE = (1 << 21) - 1
HASHED = (1 << 32) - 1
# Traits. The first and second of a pair that may spell one letter, and one of OPENERS:
LEADS, FOLLOWS, OPENS = 1 << 21, 1 << 22, 1 << 23
# Anything but a Bengali consonant, and a vowel sign that is drawn to the left of one:
NO_BASE, LEFT_SIGN = 1 << 32, 1 << 33
# What a regular expression calls a word character, a capital, and a character of an @handle:
WORDLIKE, UPPER, IN_HANDLE = 1 << 34, 1 << 35, 1 << 36
# May open a handle, or is invisible; may open an escape or a placeholder:
MARKUP, ARTEFACT = 1 << 37, 1 << 38
LINE_BREAK, PAUSE, HASH_SIGN, VISARGA = 1 << 39, 1 << 40, 1 << 41, 1 << 42
# May be the first, or the second, letter of a link:
LINK_FIRST, LINK_SECOND = 1 << 43, 1 << 44
# The traits by which a post's typing is repaired.
REPAIRS = LEFT_SIGN | ARTEFACT | HASH_SIGN | VISARGA
BLANK = NO_BASE | GAP << KIND_SHIFT | ord(" ")

APOSTROPHE = "'"
# The first characters of emoticons, and the apostrophe: their meaning depends on their neighbours.
OPENERS = ":;=<^-" + APOSTROPHE
PAPER_REMOVES = "[-_=:+$@~!,;/^)(]{}<>"

_SAME_AS = dict.fromkeys("।॥৷|…。۔", ".") | dict.fromkeys("’‘ʼ`´", "'") | {"؟": "?", "،": ","}
_CONSONANTS = {*map(chr, range(ord("ক"), ord("হ") + 1)), *"\u09bc\u09dc\u09dd\u09dfৰৱ"}
_PUNCTUATION = {
    MARKUP: "@",
    LINK_FIRST: "hw",
    LINK_SECOND: "tw",
    ARTEFACT: "\\[",
    LINE_BREAK: "\n\r\v\f\x85\u2028\u2029",
    PAUSE: ";:؛-‐‒–—―",
    HASH_SIGN: "#",
    VISARGA: "ঃ",
}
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
        self._leaders, self._followers = map(set, zip(*compositions(), strict=True))
        # Zero until met. Threads can only write the same value to the same place.
        self.packed: Indexes = np.zeros(0x110000, np.intp)
        self.meet(np.r_[:128, 0x980:0xA00].astype(np.uint32))

    def meet(self, codes: Codes) -> None:
        for code in set(codes[self.packed.take(codes) == 0].tolist()):
            self.packed[code] = self.pack(chr(code))

    def pack(self, typed: str) -> int:
        character = _fold(typed)
        kind = _kind(character, self._cleaning)
        tidied = self._cleaning == "default"
        return (
            kind << KIND_SHIFT
            | ord(character)
            | LEADS * (character in self._leaders)
            | FOLLOWS * (character in self._followers)
            | OPENS * (character in OPENERS)
            | NO_BASE * (character not in _CONSONANTS)
            | LEFT_SIGN * (tidied and character in "িেৈ")
            | WORDLIKE * (typed.isalnum() or typed == "_")
            | UPPER * typed.isupper()
            | MARKUP * (kind == INVISIBLE)
            | tidied * sum(trait for trait, having in _PUNCTUATION.items() if character in having)
        )


@kernel
def kind_of(character: int) -> int:
    return character >> KIND_SHIFT & 0xFF


@kernel
def in_word(character: int) -> bool:
    return kind_of(character) >= NUMBER
