"""The one classifier behind `run`, `label`, `evaluate` and `explain`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from motamot.errors import BundleError
from motamot.model.bands import Grader
from motamot.model.bundle import DEFAULT_BUNDLE, Bundle, read_bundle
from motamot.model.graph import Graph
from motamot.model.manifest import Probe
from motamot.model.predictions import NO_TEXT, UNSUPPORTED_LANGUAGE, Prediction, Predictions
from motamot.text.pipeline import Pipeline, slices

# Room for another CPU's rounding, and none for another model or another text pipeline.
PROBE_TOLERANCE = 0.01


class Readings(NamedTuple):
    """What the model makes of each post, before any is rounded or declined."""

    probabilities: NDArray[np.float64]
    score: NDArray[np.float64]
    readable: NDArray[np.bool_]
    foreign: NDArray[np.bool_]
    words: int
    unknown_words: int


class Classifier:
    """Keeps nothing between calls: a post's result depends on that post alone."""

    def __init__(self, bundle: Bundle) -> None:
        self.manifest = bundle.manifest
        self.version = bundle.version
        self.pipeline = Pipeline(bundle.manifest.text, bundle.lists)
        self._graph = Graph(bundle.graph)
        self._grader = Grader(bundle.manifest.labels)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Open a bundle, by default the bundled model, or raise BundleError with the cause."""
        folder = DEFAULT_BUNDLE if path is None else Path(path)
        bundle = read_bundle(folder)
        recorded = bundle.manifest.probes
        try:
            classifier = cls(bundle)
            replayed = classifier.probe([probe.text for probe in recorded])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"bundle {folder} cannot be run: {error}") from None
        for number, (then, now) in enumerate(zip(recorded, replayed, strict=True), 1):
            if not _agree(then, now):
                raise BundleError(
                    f"bundle {folder} does not give the results that it gave at export: probe "
                    f"{number} had {_describe(then)}, and now has {_describe(now)}. "
                    "Export it again."
                )
        return classifier

    def classify(self, texts: Iterable[str]) -> list[Prediction]:
        """A prediction for each text. Raises MotamotError for one past the length limit."""
        if isinstance(texts, str):
            raise TypeError("classify takes several texts: for one, call classify([text])")
        return self.predict(texts if isinstance(texts, list) else list(texts)).rows()

    def predict(self, texts: Sequence[str]) -> Predictions:
        readings = self.read(texts)
        # Adding zero turns -0.0 into 0.0. Bands follow the score as it is published.
        score = readings.score.round(2) + 0.0
        chosen = readings.probabilities.argmax(axis=1)
        confidence = readings.probabilities[np.arange(len(chosen)), chosen].round(3)
        grade = self._grader.grade(chosen, score)
        (declined,) = (readings.foreign | ~readings.readable).nonzero()
        if len(declined):
            grade[declined] = np.where(readings.foreign[declined], UNSUPPORTED_LANGUAGE, NO_TEXT)
            confidence[declined] = score[declined] = np.nan
        complaint = np.zeros(len(grade), bool)
        return Predictions(
            grade, confidence, score, complaint, readings.words, readings.unknown_words
        )

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row a text and a column for each of `manifest.labels`, declined or not."""
        return self.read(texts).probabilities

    def read(self, texts: Sequence[str]) -> Readings:
        parts = [self._read_slice(part) for part in slices(texts)]
        if len(parts) == 1:
            return parts[0]
        probabilities, score, readable, foreign, words, unknown_words = zip(*parts, strict=True)
        return Readings(
            np.concatenate(probabilities),
            np.concatenate(score),
            np.concatenate(readable),
            np.concatenate(foreign),
            sum(words),
            sum(unknown_words),
        )

    def probe(self, texts: Sequence[str]) -> tuple[Probe, ...]:
        readings = self.read(texts)
        return tuple(
            Probe(
                text,
                dict(zip(self.manifest.labels, row.round(4).tolist(), strict=True)),
                round(float(readings.score[index]), 4),
                bool(readings.foreign[index] or not readings.readable[index]),
            )
            for index, (text, row) in enumerate(zip(texts, readings.probabilities, strict=True))
        )

    def _read_slice(self, texts: Sequence[str]) -> Readings:
        encoded = self.pipeline.encode(texts)
        outputs, bands = self._graph.run(encoded), self.manifest.bands
        return Readings(
            outputs.probabilities,
            (outputs.margin - bands.mean) / bands.sd,
            encoded.readable,
            encoded.foreign | ((outputs.gate > 0) & encoded.doubtful),
            encoded.words,
            encoded.unknown_words,
        )


def _describe(probe: Probe) -> str:
    return f"{probe.probabilities} and score {probe.score}" + " (declined)" * probe.declined


def _agree(then: Probe, now: Probe) -> bool:
    if then.declined != now.declined or then.probabilities.keys() != now.probabilities.keys():
        return False
    gaps = [then.score - now.score]
    gaps += [value - now.probabilities[label] for label, value in then.probabilities.items()]
    return all(abs(gap) <= PROBE_TOLERANCE for gap in gaps)
