"""What the model says about posts: one at a time, or as a batch's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

Label = Literal["negative", "neutral", "positive"]
Strength = Literal["weak", "steady", "strong"]
Reason = Literal["no_text", "unsupported_language"]

LABELS: tuple[Label, ...] = ("negative", "neutral", "positive")
STRENGTHS: tuple[Strength, ...] = ("weak", "steady", "strong")


class Grade(NamedTuple):
    label: Label | None
    strength: Strength | None = None
    reason: Reason | None = None


# Everything that a post can come out as. A batch holds one index into this for each post.
GRADES = (
    *(Grade("negative", strength) for strength in STRENGTHS),
    Grade("neutral"),
    *(Grade("positive", strength) for strength in STRENGTHS),
    Grade(None, reason="no_text"),
    Grade(None, reason="unsupported_language"),
)
NEUTRAL = GRADES.index(Grade("neutral"))
NO_TEXT = GRADES.index(Grade(None, reason="no_text"))
UNSUPPORTED_LANGUAGE = GRADES.index(Grade(None, reason="unsupported_language"))

_COLUMNS = np.array(GRADES, dtype=object).T.copy()


class Prediction(msgspec.Struct, frozen=True, gc=False):
    """A declined post has a `reason`, and None for its label, strength, confidence and score."""

    label: Label | None
    strength: Strength | None
    confidence: float | None
    score: float | None
    reason: Reason | None
    complaint: bool = False
    """Whether a customer reports a problem. Always False from a bundle that never learnt it."""


class Columns(NamedTuple):
    """The fields of `Prediction`, a list each."""

    label: list[Label | None]
    strength: list[Strength | None]
    confidence: list[float | None]
    score: list[float | None]
    reason: list[Reason | None]
    complaint: list[bool]


@dataclass(slots=True)
class Predictions:
    """A batch's results as arrays, so that counting them needs no Python call a post."""

    grade: NDArray[np.intp]
    """Indexes into GRADES; those from NO_TEXT on are declined."""
    confidence: NDArray[np.float64]
    """Rounded to three places; NaN where declined."""
    score: NDArray[np.float64]
    """Rounded to two places; NaN where declined."""
    complaint: NDArray[np.bool_]
    words: int
    unknown_words: int

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.grade for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.complaint for part in parts]),
            sum(part.words for part in parts),
            sum(part.unknown_words for part in parts),
        )

    def __len__(self) -> int:
        return len(self.grade)

    def columns(self) -> Columns:
        label, strength, reason = _COLUMNS.take(self.grade, axis=1).tolist()
        confidence, score = self.confidence.tolist(), self.score.tolist()
        for index in compress(count(), reason):
            confidence[index] = score[index] = None
        return Columns(label, strength, confidence, score, reason, self.complaint.tolist())

    def rows(self) -> list[Prediction]:
        return list(map(Prediction, *self.columns()))
