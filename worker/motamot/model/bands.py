"""The SVM paper's six bands: weak, steady and strong, for each side."""

import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import GRADES, Label

BAND_EDGES = (1.0, 2.0)
SIDES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}


class Grader:
    def __init__(self, labels: tuple[Label, ...]) -> None:
        graded = [grade.label for grade in GRADES]
        self._weakest = np.array([graded.index(label) for label in labels])
        self._sides = np.array([SIDES[label] for label in labels])
        self._edges = np.array(BAND_EDGES)

    def grade(self, chosen: NDArray[np.intp], score: NDArray[np.float64]) -> NDArray[np.intp]:
        """Indexes into GRADES. A score on the other side from the label is weak."""
        toward = score * self._sides.take(chosen)
        grades: NDArray[np.intp] = self._edges.searchsorted(toward, side="right")
        grades += self._weakest.take(chosen)
        return grades
