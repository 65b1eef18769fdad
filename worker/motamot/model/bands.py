"""The SVM paper's six bands: weak, steady and strong, for each side."""

import numpy as np

from motamot.model.predictions import GRADES, NO_TEXT, UNSUPPORTED_LANGUAGE, Label, Predictions
from motamot.model.readings import Readings

BAND_EDGES = (1.0, 2.0)
SIDES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}


class Grader:
    def __init__(self, labels: tuple[Label, ...]) -> None:
        graded = [grade.label for grade in GRADES]
        self._weakest = np.array([graded.index(label) for label in labels])
        self._sides = np.array([SIDES[label] for label in labels])
        self._edges = np.array(BAND_EDGES)

    def grade(self, readings: Readings) -> Predictions:
        """A score on the other side from the label is weak."""
        # Adding zero turns -0.0 into 0.0. Bands follow the score as it is published.
        score = readings.score.round(2) + 0.0
        chosen = readings.probabilities.argmax(axis=1)
        confidence = readings.probabilities[np.arange(len(chosen)), chosen].round(3)
        grade = self._edges.searchsorted(score * self._sides.take(chosen), side="right")
        grade += self._weakest.take(chosen)
        complaint = readings.complaint > 0
        (declined,) = (readings.foreign | ~readings.readable).nonzero()
        if len(declined):
            grade[declined] = np.where(readings.foreign[declined], UNSUPPORTED_LANGUAGE, NO_TEXT)
            confidence[declined] = score[declined] = np.nan
            complaint[declined] = False
        return Predictions(
            grade, confidence, score, complaint, readings.words, readings.unknown_words
        )
