"""The SVM paper's six bands: weak, steady and strong, for each side."""

import numpy as np

from motamot.model.grading.kernel import Evidence, Scale, grade_posts
from motamot.model.graph import Outputs
from motamot.model.manifest import Bands
from motamot.model.predictions import GRADES, NO_TEXT, UNSUPPORTED_LANGUAGE, Label, Predictions
from motamot.model.readings import Readings
from motamot.text.pipeline import Encoded

BAND_EDGES = (1.0, 2.0)
SIDES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}
_UNSCALED = Bands(0.0, 1.0)


class Grader:
    def __init__(self, labels: tuple[Label, ...], bands: Bands = _UNSCALED) -> None:
        graded = [grade.label for grade in GRADES]
        weakest = np.array([graded.index(label) for label in labels], np.intp)
        sides = np.array([SIDES[label] for label in labels])
        self._scale = Scale(weakest, sides, np.array(BAND_EDGES), NO_TEXT, UNSUPPORTED_LANGUAGE)
        self._bands = np.array([bands.mean, bands.sd], np.float64)

    def grade(self, readings: Readings) -> Predictions:
        probabilities, score, complaint = (
            np.ascontiguousarray(values, np.float64).ravel()
            for values in (readings.probabilities, readings.score, readings.complaint)
        )
        readable, foreign = (
            np.ascontiguousarray(flags, np.bool_) for flags in (readings.readable, readings.foreign)
        )
        # The gate has had its say in `foreign`.
        gate, unscaled = np.zeros(len(score)), np.array([_UNSCALED.mean, _UNSCALED.sd])
        evidence = Evidence(
            probabilities, score, unscaled, complaint, gate, readable, foreign, foreign
        )
        return self._grade(evidence, readings)

    def grade_outputs(self, outputs: Outputs, encoded: Encoded) -> Predictions:
        """The same result from the graph's own outputs, with no arrays in between."""
        evidence = Evidence(
            outputs.probabilities.ravel(),
            outputs.margin,
            self._bands,
            outputs.complaint,
            outputs.gate,
            encoded.readable,
            encoded.foreign,
            encoded.doubtful,
        )
        return self._grade(evidence, encoded)

    def _grade(self, evidence: Evidence, posts: Readings | Encoded) -> Predictions:
        probabilities, margin, _, complaint, gate, readable, foreign, _ = evidence
        count = len(readable)
        # Compiled code would read past the end of a short array.
        if not (
            count == margin.size == complaint.size == gate.size == foreign.size
            and probabilities.size == count * len(self._scale.sides)
        ):
            raise ValueError("the outputs do not match the posts and the labels in number")
        results = np.empty(count, np.intp), np.empty(count), np.empty(count), np.empty(count, bool)
        grade_posts(self._scale, evidence, *results)
        return Predictions(*results, posts.words, posts.unknown_words)
