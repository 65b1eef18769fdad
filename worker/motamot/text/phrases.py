"""A table of words and phrases that compiled code can search, each with a row of its owner's."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from motamot.text.arrays import Indexes, Records, record
from motamot.text.hashing import bucket, prepend
from motamot.text.native import entry, kernel
from motamot.text.tokeniser import Tokeniser, Tokens

# The row of all that the table lacks.
MISSING = 0
# `longest` is the most tokens of any phrase that ends in this slot's word.
_SLOT = record(key=np.uint64, row=np.int32, longest=np.int32)
_PHRASES_AT_ONCE = 8192


class PhraseTable(NamedTuple):
    slots: Annotated[Records, _SLOT]
    bits: int


def index_phrases(
    tokeniser: Tokeniser, phrases: Sequence[str]
) -> tuple[PhraseTable, Indexes, Indexes]:
    """The table, each phrase's row, and its length in tokens.

    Rows count from 1, up to the number of phrases. Those that read alike share one.
    """
    # A phrase may take a second slot, for its last word, and one must stay empty.
    bits = (2 * len(phrases) + 1).bit_length()
    table = PhraseTable(np.zeros(1 << bits, _SLOT), bits)
    rows, lengths = np.empty((2, len(phrases)), np.intp)
    for start in range(0, len(phrases), _PHRASES_AT_ONCE):
        part = slice(start, start + _PHRASES_AT_ONCE)
        tokens = tokeniser.split(phrases[part])
        _insert(table, tokens, start + 1, rows[part])
        lengths[part] = np.diff(tokens.bounds) - 1
    return table, rows, lengths


@kernel
def find_slot(table: PhraseTable, key: np.uint64) -> int:
    """The key's slot, or else an empty one, whose row is MISSING."""
    at = int(bucket(key, table.bits))
    while table.slots[at].key != key and table.slots[at].key:
        at = (at + 1) & len(table.slots) - 1
    return at


@entry
def _insert(table: PhraseTable, tokens: Tokens, first_row: int, rows: Indexes) -> int:
    for number in range(len(rows)):
        first, last = tokens.bounds[number] + 1, tokens.bounds[number + 1] - 1
        rows[number] = MISSING
        if last < first:
            continue
        key = tokens.rows[last].hash
        slot = table.slots[find_slot(table, key)]
        slot.key, slot.longest = key, max(slot.longest, last - first + 1)
        for at in range(last - 1, first - 1, -1):
            key = prepend(tokens.rows[at].hash, key)
        slot = table.slots[find_slot(table, key)]
        slot.key, slot.row = key, slot.row or first_row + number
        rows[number] = slot.row
    return 0
