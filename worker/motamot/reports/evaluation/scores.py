"""Scores of predicted labels against true ones.

Labels are arrays of class numbers from 0. A prediction of DECLINED is always wrong. Macro averages
run over the classes that occur in the truth, so two-class data needs no special treatment.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DECLINED = -1
CALIBRATION_BINS = 10

Floats = NDArray[np.float64]


class Confusion:
    """Posts by true class (rows) and predicted class (columns, the last for declined posts).

    Leading axes hold further tables, and each score has one value for each. A class's score is NaN
    where it has no posts to be measured on.
    """

    def __init__(self, counts: NDArray[Any]) -> None:
        self.counts = counts
        self.right = counts.diagonal(axis1=-2, axis2=-1)
        self.true = counts.sum(axis=-1)
        self.predicted = counts.sum(axis=-2)[..., :DECLINED]

    @classmethod
    def of(cls, truth: ArrayLike, predicted: ArrayLike, classes: int | None = None) -> "Confusion":
        rows, columns = np.asarray(truth), np.asarray(predicted)
        classes = classes or int(max(rows.max(), columns.max())) + 1
        counts = np.zeros((classes, classes + 1), dtype=np.int64)
        np.add.at(counts, (rows, columns), 1)
        return cls(counts)

    def precision(self) -> Floats:
        return _share(self.right, self.predicted)

    def recall(self) -> Floats:
        return _share(self.right, self.true)

    def f1(self) -> Floats:
        return _share(2 * self.right, np.where(self.true > 0, self.true + self.predicted, 0))

    def accuracy(self) -> Floats:
        return _share(self.right.sum(axis=-1), self.true.sum(axis=-1))

    def macro_f1(self) -> Floats:
        return np.asarray(np.nanmean(self.f1(), axis=-1))

    def macro_recall(self) -> Floats:
        return np.asarray(np.nanmean(self.recall(), axis=-1))

    def declined_rate(self) -> Floats:
        return _share(self.counts[..., DECLINED].sum(axis=-1), self.true.sum(axis=-1))


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(Confusion.of(truth, predicted).accuracy())


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(Confusion.of(truth, predicted).macro_f1())


def macro_recall(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(Confusion.of(truth, predicted).macro_recall())


def calibration_bins(confidence: Floats) -> NDArray[np.intp]:
    return np.minimum((confidence * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)


def calibration_error(confidence: ArrayLike, correct: ArrayLike) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in equal bins.

    A declined post, whose confidence is NaN, claims nothing and is left out.
    """
    claimed = np.asarray(confidence, dtype=np.float64)
    labelled = ~np.isnan(claimed)
    claimed, right = claimed[labelled], np.asarray(correct)[labelled]
    gaps = np.bincount(calibration_bins(claimed), weights=claimed - right)
    return float(_share(np.abs(gaps).sum(), len(claimed)))


def _share(part: ArrayLike, whole: ArrayLike) -> Floats:
    return np.asarray(np.divide(part, np.where(np.greater(whole, 0), whole, np.nan)))
