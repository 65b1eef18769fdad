"""What a model makes of each post, before any is rounded or declined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Readings(NamedTuple):
    probabilities: NDArray[np.float64]
    """A row a post, and a column for each of the bundle's labels."""
    score: NDArray[np.float64]
    complaint: NDArray[np.float64]
    """The log-odds of a complaint."""
    readable: NDArray[np.bool_]
    foreign: NDArray[np.bool_]
    words: int
    unknown_words: int

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> "Readings":
        if len(parts) == 1:
            return parts[0]
        *arrays, words, unknown_words = zip(*parts, strict=True)
        return cls._make([*map(np.concatenate, arrays), sum(words), sum(unknown_words)])
