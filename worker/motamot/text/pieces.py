"""A word's character n-grams, which give a vector to a word that training never saw."""

import numpy as np

from motamot.text.hashing import MULTIPLIER, Indexes
from motamot.text.tokeniser import Tokens

# Every word has the same number of pieces, so that a batch's pieces are one dense array and a
# very long word costs no more than a short one.
_PREFIXES = np.array([2, 3, 4, 5, 7])[:, None]
_SUFFIXES = np.array([2, 3, 4])[:, None]
_INNER_FIFTHS = np.array([1, 2, 3, 4])[:, None]
_INNER_LENGTH = 3
_EDGES = len(_PREFIXES) + len(_SUFFIXES)
PIECES = _EDGES + len(_INNER_FIFTHS)
# An inner n-gram means the same wherever it stands; each prefix and suffix has a salt of its own.
_SALTS = np.minimum(np.arange(PIECES), _EDGES).astype(np.uint64)[:, None]


def pieces(tokens: Tokens, chosen: Indexes, bits: int) -> Indexes:
    """The buckets, out of 2**bits, of the chosen tokens: PIECES rows, and a column a token."""
    start, end = tokens.starts.take(chosen), tokens.ends.take(chosen)
    starts, ends = np.empty((2, PIECES, len(chosen)), np.intp)
    prefix, suffix, inner = (
        slice(len(_PREFIXES)),
        slice(len(_PREFIXES), _EDGES),
        slice(_EDGES, None),
    )
    starts[prefix], ends[prefix] = start, start + _PREFIXES
    starts[suffix], ends[suffix] = end - _SUFFIXES, end
    starts[inner] = start + (end - start - 2) * _INNER_FIFTHS // 5
    ends[inner] = starts[inner] + _INNER_LENGTH
    hashes = tokens.hash_spans(np.maximum(starts, start), np.minimum(ends, end))
    return ((hashes + _SALTS) * MULTIPLIER >> np.uint64(64 - bits)).view(np.intp)
