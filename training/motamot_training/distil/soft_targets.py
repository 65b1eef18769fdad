"""Texts with the probabilities that the CNN should give them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motamot_export.linear import Floats


@dataclass(frozen=True)
class SoftTargets:
    texts: Sequence[str]
    targets: Floats
    """A row a text and a column a label. A row's sum is that text's weight."""
    folds: NDArray[np.int64]
    """The lexicon fold of the posts that each text was made from."""

    @classmethod
    def join(cls, parts: Sequence["SoftTargets"]) -> "SoftTargets":
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.targets for part in parts]),
            np.concatenate([part.folds for part in parts]),
        )
