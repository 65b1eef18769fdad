"""How recent posts compare with those that the model was calibrated on."""

import numpy as np
from numpy.typing import NDArray

from motamot.model.classifier import Classifier
from motamot.model.predictions import GRADES, LABELS
from motamot.monitoring.catalogue import DRIFT_HALF_LIFE, SIGNALS

_GRADE_HAS_LABEL = np.array([[grade.label == label for grade in GRADES] for label in LABELS])


class Drift:
    """Each signal as a ratio of two sums, in which old posts fade as new ones come."""

    def __init__(self) -> None:
        self._parts = np.zeros(len(SIGNALS))
        self._wholes = np.zeros(len(SIGNALS))

    def add(self, grades: NDArray[np.intp], confidence: float, words: int, unknown: int) -> None:
        """`grades` counts posts by grade; `confidence` is the sum over those labelled."""
        by_label = _GRADE_HAS_LABEL @ grades
        posts, labelled = grades.sum(), by_label.sum()
        fade = 0.5 ** (posts / DRIFT_HALF_LIFE)
        self._parts = self._parts * fade + [confidence, unknown, posts - labelled, *by_label]
        self._wholes = self._wholes * fade + [labelled, words, posts, *[labelled] * len(LABELS)]

    def observed(self) -> dict[str, float]:
        """Leaves out the signals that no post has informed yet."""
        return {
            signal: float(part / whole)
            for signal, part, whole in zip(SIGNALS, self._parts, self._wholes, strict=True)
            if whole
        }


def reference(classifier: Classifier) -> dict[str, float]:
    known = classifier.manifest.reference
    mix = (known.label_mix.get(label, 0.0) for label in LABELS)
    values = known.confidence, known.unknown_word_rate, known.declined_rate, *mix
    return dict(zip(SIGNALS, values, strict=True))
