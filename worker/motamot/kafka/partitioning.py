"""Kafka's default partitioner over a whole batch. Key by key in Python, it is a fifth of a send."""

from collections.abc import Sequence

import numpy as np

LONGEST_KEY = 256
_SEED, _MIX = np.uint32(0x9747B28C), np.uint32(0x5BD1E995)


def partitions_of(keys: Sequence[bytes], count: int) -> list[int]:
    """MurmurHash2 of each key, modulo `count`. Memory is that of the longest key for every one."""
    lengths = np.fromiter(map(len, keys), np.uint32, len(keys))
    whole_words = lengths // 4
    width = int(whole_words.max()) + 1
    words = np.array(keys, f"S{4 * width}").view("<u4").reshape(-1, width)
    mixed = words * _MIX
    mixed = (mixed ^ (mixed >> 24)) * _MIX
    hashes = _SEED ^ lengths
    for column in range(width - 1):
        hashes = np.where(column < whole_words, (hashes * _MIX) ^ mixed[:, column], hashes)
    tails = words[np.arange(len(keys)), whole_words]
    hashes = np.where(lengths % 4, (hashes ^ tails) * _MIX, hashes)
    hashes = (hashes ^ (hashes >> 13)) * _MIX
    partitions: list[int] = (((hashes ^ (hashes >> 15)) & 0x7FFFFFFF) % count).tolist()
    return partitions
