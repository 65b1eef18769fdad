"""Gives each letter and word one spelling, however it was typed.

Each step works in place on a post's packed characters, which have blanks on either side.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from motamot.text.arrays import Indexes, Records, record
from motamot.text.characters import (
    BLANK,
    CODE,
    FOLLOWS,
    LEFT_SIGN,
    NO_BASE,
    OPENS,
    PAUSE,
    VISARGA,
    Alphabet,
    kind_of,
)
from motamot.text.native import kernel

REPLACEMENT = record(key=np.int64, character=np.int64)
Replacements = Annotated[Records, REPLACEMENT]

_AA, _E, _HASANTA, _NUKTA = map(ord, "াে্\u09bc")


def replacements(alphabet: Alphabet, meanings: Mapping[str, str]) -> Replacements:
    """Sequences of two or three characters, and the one that each stands for."""
    rows = [
        (sum(ord(each) << 21 * place for place, each in enumerate(typed)), alphabet.pack(meant))
        for typed, meant in meanings.items()
    ]
    return np.array(sorted(rows), REPLACEMENT)


@kernel
def replacement(table: Replacements, text: Indexes, at: int, length: int) -> int:
    """The character that stands for `length` of them from `at` on, or 0."""
    key = 0
    for place in range(length):
        key |= (text[at + place] & CODE) << 21 * place
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) >> 1
        if table[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return int(table[low].character) if table[low].key == key else 0


@kernel
def compose(text: Indexes, origins: Indexes, end: int, pairs: Replacements) -> int:
    """Joins each pair that spells one letter, and returns the new end."""
    at = kept = 1
    while at < end:
        letter = replacement(pairs, text, at, 2) if text[at] << 1 & text[at + 1] & FOLLOWS else 0
        text[kept], origins[kept] = letter or text[at], origins[at]
        at += 2 if letter else 1
        kept += 1
    origins[kept] = origins[end]
    for at in range(kept, end):
        text[at] = BLANK
    return kept


@kernel
def reorder_vowel_signs(text: Indexes, end: int) -> None:
    """Moves ি, ে and ৈ behind their consonants, where they were typed as they are drawn.

    A sign with no consonant before it is misplaced, and so is the rest of its word. A sign with
    none after it shows that some of the post is in the right order. Only with several of the
    first and none of the second does every sign move.
    """
    misplaced = after_aa = well_placed = 0
    for at in range(1, end):
        if text[at] & LEFT_SIGN:
            well_placed += _cluster_end(text, at + 1) == at + 1
            misplaced += _is_misplaced(text, at)
            after_aa += _is_misplaced(text, at) and _is_reversed_o(text, at)
    all_move = misplaced > 1 and not well_placed
    at, moving = 1, all_move
    while at < end:
        sign, last = text[at], at
        if sign & LEFT_SIGN:
            last = _cluster_end(text, at + 1) - 1
            if _is_reversed_o(text, at) and (last == at or (well_placed and misplaced == after_aa)):
                text[at], text[at - 1], last = text[at - 1], sign, at
            elif moving or _is_misplaced(text, at):
                moving = True
                for place in range(at, last):
                    text[place] = text[place + 1]
                text[last] = sign
        elif kind_of(sign) != kind_of(text[at - 1]):
            moving = all_move
        at = last + 1


@kernel
def _is_misplaced(text: Indexes, at: int) -> bool:
    # A doubled sign is a slip, and এ is a common slip for ত্র.
    slip = text[at - 1] == text[at] or text[at - 1] & CODE == ord("এ")
    return text[at - 1] & NO_BASE != 0 and not slip and _cluster_end(text, at + 1) > at + 1


@kernel
def _is_reversed_o(text: Indexes, at: int) -> bool:
    """Whether this may be the left half of ো, typed after its right half."""
    return bool(text[at] & CODE == _E and text[at - 1] & CODE == _AA)


@kernel
def _cluster_end(text: Indexes, at: int) -> int:
    """The end of the consonant or conjunct that starts here, or `at`."""
    end = at
    while not text[at] & NO_BASE:
        end = at + 1 + (text[at + 1] & CODE == _NUKTA)
        if text[end] & CODE != _HASANTA:
            break
        at = end + 1
    return end


@kernel
def read_visargas(text: Indexes, end: int, colon: int) -> None:
    """Bengali keyboards put ঃ where the colon is, so বিষয়ঃ is বিষয় and a colon.

    It stays in a short word, an abbreviation and a compound: ছিঃ, মোঃ, বিঃদ্রঃ, দুঃখ, অন্তঃসত্ত্বা.
    """
    letters, held = 0, False
    for at in range(1, end):
        if kind_of(text[at]) != kind_of(text[at - 1]):
            letters, held = 0, False
        if text[at] & VISARGA:
            if not letters:
                text[at] = colon
            elif not held and _is_colon(text, at, letters):
                # Not the eyes of an emoticon: a bracket after it closes an aside.
                text[at] = colon & ~OPENS | PAUSE
            held = True
        letters += 1


@kernel
def _is_colon(text: Indexes, at: int, letters: int) -> bool:
    if kind_of(text[at + 1]) != kind_of(text[at]):
        return letters >= 3
    last, before = text[at - 1] & CODE, text[at - 2] & CODE
    prefix = (before == ord("দ") and last == ord("ু")) or (before == ord("ন") and last == ord("ি"))
    return letters >= 4 and not prefix and last != ord("ত")
