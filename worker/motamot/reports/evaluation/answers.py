"""A model's answers to labelled posts, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import GRADES, LABELS, Label, Predictions
from motamot.reports.evaluation.scores import DECLINED, Confusion, Floats


def class_numbers(labels: Sequence[Label | None]) -> NDArray[np.intp]:
    return np.array([LABELS.index(label) if label else DECLINED for label in labels], np.intp)


_CLASS_OF_GRADE = class_numbers([grade.label for grade in GRADES])


@dataclass(frozen=True)
class Answers:
    truth: NDArray[np.intp]
    grade: NDArray[np.intp]
    confidence: Floats
    score: Floats

    @classmethod
    def of(cls, labels: Sequence[Label], predictions: Predictions) -> "Answers":
        truth = class_numbers(labels)
        return cls(truth, predictions.grade, predictions.confidence, predictions.score)

    def take(self, posts: Sequence[int]) -> "Answers":
        return Answers(*(column.take(posts) for column in vars(self).values()))

    @property
    def predicted(self) -> NDArray[np.intp]:
        return _CLASS_OF_GRADE[self.grade]

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.asarray(self.predicted == self.truth)

    def confusion(self) -> Confusion:
        return Confusion.of(self.truth, self.predicted, len(LABELS))

    def confident_mistakes(self, count: int) -> list[int]:
        (wrong,) = (~self.correct & (self.predicted != DECLINED)).nonzero()
        order = np.argsort(-self.confidence[wrong], kind="stable")
        return [int(post) for post in wrong[order[:count]]]
