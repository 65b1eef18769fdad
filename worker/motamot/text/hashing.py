"""Hashes of any spans of a batch's characters, and look-ups by hash, with no call a word."""

import functools

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Indexes = NDArray[np.intp]

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(MULTIPLIER), -1, 1 << 64))


@functools.cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    """MULTIPLIER to the powers 1, 2, 3..., and to the powers 0, -1, -2..., modulo 2**64."""
    rising, falling = (np.full(1 << bits, base).cumprod() for base in (MULTIPLIER, _INVERSE))
    return rising, falling * MULTIPLIER


class SpanHasher:
    """A polynomial hash: after one running sum, any span costs a subtraction and a product."""

    def __init__(self, characters: NDArray[np.uint32]) -> None:
        rising, self._falling = _powers(len(characters).bit_length())
        self._sums = np.zeros(len(characters) + 1, np.uint64)
        np.multiply(characters, rising[: len(characters)], out=self._sums[1:])
        self._sums.cumsum(out=self._sums)

    def __call__(self, starts: Indexes, ends: Indexes) -> Hashes:
        return (self._sums.take(ends) - self._sums.take(starts)) * self._falling.take(starts)


def combine(columns: list[Hashes]) -> Hashes:
    """One hash for each row of several: a phrase's, from those of its words."""
    return functools.reduce(lambda left, right: (left ^ (left >> 32)) * MULTIPLIER + right, columns)


class HashIndex:
    """Numbers the distinct hashes that it is given; any other hash gets `missing`."""

    def __init__(self, hashes: Hashes) -> None:
        ordered = np.sort(hashes)
        distinct = np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
        self.missing = len(distinct)
        self._keys = np.append(distinct, ~np.uint64(0))
        bits = self.missing.bit_length() + 1
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((distinct >> self._shift).view(np.int64), minlength=1 << bits)
        self._first_with_prefix = (sizes.cumsum() - sizes).astype(np.int32)

    def find(self, hashes: Hashes) -> Indexes:
        at = self._first_with_prefix.take((hashes >> self._shift).view(np.int64)).astype(np.intp)
        keys = self._keys.take(at)
        # Few keys share a prefix, so few hashes need the binary search.
        (further,) = (keys < hashes).nonzero()
        if len(further):
            at[further] = found = self._keys.searchsorted(hashes.take(further))
            keys[further] = self._keys.take(found)
        return np.where(keys == hashes, at, self.missing)
