"""Texts with the answers that the CNN should give them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motamot.model.bands import SIDES
from motamot.model.predictions import Label
from motamot_export.linear import Floats
from motamot_training.data.dataset import LabelledPosts


@dataclass(frozen=True)
class SoftTargets:
    texts: Sequence[str]
    targets: Floats
    """A row a text and a column a label. A row's sum is that text's weight."""
    extras: Floats
    """A row a text: its rating, and the chance that it is a complaint. NaN teaches nothing."""
    folds: NDArray[np.int64]
    """The lexicon fold of the posts that each text was made from."""

    @classmethod
    def of(
        cls,
        posts: LabelledPosts,
        labels: Sequence[Label],
        folds: NDArray[np.int64],
        smoothing: float = 0.0,
    ) -> "SoftTargets":
        """Smoothing keeps a model that is sure of plain cases from being sure of all."""
        targets = np.eye(len(labels))[posts.numbers(labels)]
        targets = targets * (1 - smoothing) + smoothing / len(labels)
        return cls(posts.texts, targets, posts.known_extras(), folds)

    @classmethod
    def join(cls, parts: Sequence["SoftTargets"]) -> "SoftTargets":
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.targets for part in parts]),
            np.concatenate([part.extras for part in parts]),
            np.concatenate([part.folds for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def take(
        self, indexes: NDArray[np.integer], texts: Sequence[str] | None = None
    ) -> "SoftTargets":
        """Those answers, for the same texts or for others that mean the same."""
        if texts is None:
            texts = [self.texts[index] for index in indexes.tolist()]
        return SoftTargets(texts, self.targets[indexes], self.extras[indexes], self.folds[indexes])

    def weighted(self, weights: Floats | float) -> "SoftTargets":
        return SoftTargets(
            self.texts, self.targets * np.reshape(weights, (-1, 1)), self.extras, self.folds
        )

    def completed(self, posts: LabelledPosts, labels: Sequence[Label]) -> "SoftTargets":
        """The two extras are learnt together, so one that `posts` lack gets a harmless stand-in.

        A rating is then the label's side, and no post is a complaint.
        """
        sides = self.targets @ [SIDES[label] for label in labels] / self.targets.sum(1)
        lacking = np.isnan(posts.known_extras()).all(0)
        return replace(self, extras=np.where(lacking, np.outer(sides, [1, 0]), self.extras))
