"""A model's answers to labelled posts, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import GRADES, LABELS, Label, Predictions
from motamot.reports.evaluation.scores import DECLINED, Confusion, Floats
from motamot.reports.table import shortened

# By class number, which for a declined post is the last.
OUTCOMES = (*LABELS, "declined")
UNMARKED = -1
_MARKS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x", "হ্যাঁ"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "না"), False),
}


def class_numbers(labels: Sequence[Label | None]) -> NDArray[np.intp]:
    return np.array([LABELS.index(label) if label else DECLINED for label in labels], np.intp)


CLASS_OF_GRADE = class_numbers([grade.label for grade in GRADES])


def complaint_marks(cells: Sequence[str]) -> list[bool | None] | None:
    """A column of yes and no. Blank means no, unless other cells say no themselves."""
    words = [cell.casefold() for cell in cells]
    if unknown := next((word for word in words if word and word not in _MARKS), None):
        raise ValueError(f"the column holds {shortened(unknown, 30)!r}, which is not yes or no")
    marks = list(map(_MARKS.get, words))
    if not any(words):
        return None
    return marks if False in marks else list(map(bool, marks))


@dataclass(frozen=True)
class Answers:
    truth: NDArray[np.intp]
    grade: NDArray[np.intp]
    confidence: Floats
    score: Floats
    complaint_truth: NDArray[np.intp]
    """1 for a complaint, 0 for any other post, and UNMARKED where the file does not say."""
    complaint: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        labels: Sequence[Label],
        predictions: Predictions,
        complaints: Sequence[bool | None] | None = None,
    ) -> "Answers":
        marks = [UNMARKED if mark is None else mark for mark in complaints or [None] * len(labels)]
        return cls(
            class_numbers(labels),
            predictions.grade,
            predictions.confidence,
            predictions.score,
            np.array(marks, np.intp),
            predictions.complaint,
        )

    def take(self, posts: Sequence[int]) -> "Answers":
        return Answers(*(column.take(posts) for column in vars(self).values()))

    @property
    def predicted(self) -> NDArray[np.intp]:
        return CLASS_OF_GRADE[self.grade]

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.asarray(self.predicted == self.truth)

    def confusion(self) -> Confusion:
        return Confusion.of(self.truth, self.predicted, len(LABELS))

    def complaint_confusion(self) -> Confusion:
        marked = self.complaint_truth != UNMARKED
        return Confusion.of(self.complaint_truth[marked], self.complaint[marked].astype(np.intp), 2)

    def confident_mistakes(self, count: int) -> list[int]:
        (wrong,) = (~self.correct & (self.predicted != DECLINED)).nonzero()
        order = np.argsort(-self.confidence[wrong], kind="stable")
        return [int(post) for post in wrong[order[:count]]]
