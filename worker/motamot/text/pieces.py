"""A word's character n-grams, which give a vector to a word that training never saw."""

import numpy as np

from motamot.text.arrays import Indexes
from motamot.text.hashing import bucket, hash_span
from motamot.text.native import entry, kernel
from motamot.text.tokeniser import Tokens

# Every word has the same number of pieces, so that a batch's pieces are one dense array and a
# very long word costs no more than a short one.
_PREFIXES = np.array([2, 3, 4, 5, 7])
_SUFFIXES = np.array([2, 3, 4])
_INNER_FIFTHS = np.array([1, 2, 3, 4])
_INNER_LENGTH = 3
_EDGES = len(_PREFIXES) + len(_SUFFIXES)
PIECES = _EDGES + len(_INNER_FIFTHS)


def pieces(tokens: Tokens, chosen: Indexes, bits: int) -> Indexes:
    """The buckets, out of 2**bits, of the chosen tokens: PIECES rows, and a column a token."""
    buckets = np.empty(PIECES * len(chosen), np.intp)
    if len(chosen):
        _fill_pieces(tokens, np.ascontiguousarray(chosen, np.intp), bits, buckets)
    return buckets.reshape(PIECES, len(chosen))


@entry
def _fill_pieces(tokens: Tokens, chosen: Indexes, bits: int, buckets: Indexes) -> int:
    for column in range(len(chosen)):
        token = tokens.rows[chosen[column]]
        for piece in range(PIECES):
            start, end = _span(piece, token.end - token.start)
            hashed = hash_span(tokens.characters, token.start + start, token.start + end)
            # An inner n-gram means the same wherever it stands; each edge has a salt of its own.
            salt = np.uint64(min(piece, _EDGES))
            buckets[piece * len(chosen) + column] = bucket(hashed + salt, bits)
    return 0


@kernel
def _span(piece: int, length: int) -> tuple[int, int]:
    if piece < len(_PREFIXES):
        return 0, min(_PREFIXES[piece], length)
    if piece < _EDGES:
        return max(length - _SUFFIXES[piece - len(_PREFIXES)], 0), length
    start = (length - 2) * _INNER_FIFTHS[piece - _EDGES] // 5
    return max(start, 0), min(start + _INNER_LENGTH, length)
