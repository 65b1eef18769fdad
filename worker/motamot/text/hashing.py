"""Hashes of tokens, of their pieces and of phrases."""

import numpy as np

from motamot.text.arrays import Codes
from motamot.text.native import kernel

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def hash_span(characters: Codes, start: int, end: int) -> np.uint64:
    """The sum of each character times MULTIPLIER to the power of its place, counted from 1."""
    total = np.uint64(0)
    for at in range(end - 1, start - 1, -1):
        total = (total + np.uint64(characters[at])) * MULTIPLIER
    return total


@kernel
def prepend(word: np.uint64, phrase: np.uint64) -> np.uint64:
    """The hash of a phrase with one more word before it. A word is a phrase of one."""
    return (phrase ^ phrase >> np.uint64(32)) * MULTIPLIER + word


@kernel
def bucket(hashed: np.uint64, bits: int) -> np.intp:
    return np.intp(hashed * MULTIPLIER >> np.uint64(64 - bits))
