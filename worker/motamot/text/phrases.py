"""A table of words and phrases that compiled code can search, each with a row of its owner's."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from motamot.text.arrays import Indexes, Records, record
from motamot.text.hashing import bucket, hash_span, prepend
from motamot.text.native import entry, kernel
from motamot.text.scan import CONTINUES_TAG, LATER_CAPITAL
from motamot.text.tokeniser import Tokeniser, Tokens

# The row of all that the table lacks.
MISSING = 0
# `longest` is the most tokens of any phrase that ends in this slot's word.
_SLOT = record(key=np.uint64, row=np.int32, longest=np.int32)
_PHRASES_AT_ONCE = 8192
# A phrase of the table, found from token `first` to token `last` of a post.
HIT = record(post=np.int32, first=np.int32, last=np.int32, row=np.int32)
Hits = Annotated[Records, HIT]
# The most words of a hashtag that are tried as one, and the longest name that may open a word.
_MOST_JOINED, _LONGEST_NAME = 5, 30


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


def find_phrases(table: PhraseTable, tokens: Tokens, posts: Indexes) -> Hits:
    """Where the table's phrases stand in these posts, in the order in which they end.

    A word is found too where capitals cut it up (#FoodPanda) or join another to it (DarazMall).
    """
    hits = np.empty(len(tokens.rows) // 4 + 8, HIT)
    posts = np.ascontiguousarray(posts, np.intp)
    while (count := _find_phrases(table, tokens, posts, hits)) > len(hits):
        hits = np.empty(count, HIT)
    return hits[:count]


@entry
def _find_phrases(table: PhraseTable, tokens: Tokens, posts: Indexes, hits: Hits) -> int:
    count = 0
    for post in posts:
        start = tokens.bounds[post] + 1
        for last in range(start, tokens.bounds[post + 1]):
            token = tokens.rows[last]
            key = token.hash
            slot = table.slots[find_slot(table, key)]
            row = slot.row
            if not row and token.marks & LATER_CAPITAL:
                row = _opening_word(table, tokens, last)
            count = _hit(hits, count, post, last, last, row)
            for first in range(last - 1, max(last - slot.longest, start - 1), -1):
                key = prepend(tokens.rows[first].hash, key)
                count = _hit(hits, count, post, first, last, row_of(table, key))
            first = last
            while tokens.rows[first].marks & CONTINUES_TAG and last - first + 1 < _MOST_JOINED:
                first -= 1
                joined = hash_span(tokens.characters, tokens.rows[first].start, token.end)
                count = _hit(hits, count, post, first, last, row_of(table, joined))
    return count


@kernel
def _hit(hits: Hits, count: int, post: int, first: int, last: int, row: int) -> int:
    if row and count < len(hits):
        hit = hits[count]
        hit.post, hit.first, hit.last, hit.row = post, first, last, row
    return count + (row != MISSING)


@kernel
def _opening_word(table: PhraseTable, tokens: Tokens, at: int) -> int:
    token, row = tokens.rows[at], MISSING
    typed = tokens.typed[token.typed_start : token.typed_end]
    for cut in range(2, min(token.end - token.start - 1, _LONGEST_NAME)):
        inside_capitals = _is_capital(typed[cut - 1]) and _is_capital(typed[cut + 1])
        if _is_capital(typed[cut]) and not inside_capitals:
            row = row_of(table, hash_span(tokens.characters, token.start, token.start + cut)) or row
    return row


@kernel
def _is_capital(code: int) -> bool:
    return ord("A") <= code <= ord("Z")


@kernel
def row_of(table: PhraseTable, key: np.uint64) -> int:
    return int(table.slots[find_slot(table, key)].row)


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
