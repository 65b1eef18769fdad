"""The one classifier behind `run`, `label`, `evaluate` and `explain`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motamot.errors import BundleError
from motamot.model.bands import Grader
from motamot.model.bundle import DEFAULT_BUNDLE, Bundle, folder_named, read_bundle
from motamot.model.graph import Graph
from motamot.model.manifest import SampleResult
from motamot.model.predictions import Prediction, Predictions
from motamot.model.readings import Readings
from motamot.model.texts import as_texts
from motamot.text.pipeline import Encoded, Pipeline, slices

# Room for another CPU's rounding, and none for another model or another text pipeline.
SAMPLE_TOLERANCE = 0.01


class Classifier:
    """Keeps nothing between calls: a post's result depends on that post alone."""

    def __init__(self, bundle: Bundle, *, threads: int = 1) -> None:
        self.manifest = bundle.manifest
        self.version = bundle.version
        self.pipeline = Pipeline(bundle.manifest.text, bundle.lists)
        self.batch_limit: int | None = None
        """The most posts that take a few seconds at worst; None where any batch does."""
        self._graph = Graph(bundle.graph)
        self._grader = Grader(bundle.manifest.labels)

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None, *, threads: int = 1) -> Self:
        """Open "default", "accurate" or a bundle's folder, or raise BundleError with the cause."""
        folder = folder_named(model) if isinstance(model, str) else Path(model or DEFAULT_BUNDLE)
        bundle = read_bundle(folder)
        recorded = bundle.manifest.probes
        try:
            classifier = cls(bundle, threads=threads)
            replayed = classifier.sample_results([sample.text for sample in recorded])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"bundle {folder} cannot be run: {error}") from None
        for number, (then, now) in enumerate(zip(recorded, replayed, strict=True), 1):
            if not _agree(then, now):
                raise BundleError(
                    f"bundle {folder} does not give the results that it gave at export: sample "
                    f"{number} had {_describe(then)}, and now has {_describe(now)}. "
                    "Export it again."
                )
        return classifier

    def classify(self, texts: Iterable[str | None]) -> list[Prediction]:
        """A prediction for each text. Raises MotamotError for one past the length limit."""
        return self.predict(as_texts(texts)).rows()

    def columns(self, texts: Iterable[str | None]) -> dict[str, list[Any]]:
        """The same predictions as a list for each field, which `pandas.DataFrame` takes."""
        return self.predict(as_texts(texts)).columns()._asdict()

    def predict(self, texts: Sequence[str]) -> Predictions:
        return self._grader.grade(self.read(texts))

    def predict_encoded(self, texts: Sequence[str], encoded: Encoded) -> Predictions:
        """For one slice, which the caller has put through `pipeline`."""
        return self._grader.grade(self.read_encoded(encoded))

    def read(self, texts: Sequence[str]) -> Readings:
        encode = self.pipeline.encode
        return Readings.join([self.read_encoded(encode(part)) for part in slices(texts)])

    def read_encoded(self, encoded: Encoded) -> Readings:
        """The CNN's own readings, with no second opinion."""
        outputs, bands = self._graph.run(encoded), self.manifest.bands
        return Readings(
            outputs.probabilities,
            (outputs.margin - bands.mean) / bands.sd,
            outputs.complaint,
            encoded.readable,
            encoded.foreign | ((outputs.gate > 0) & encoded.doubtful),
            encoded.words,
            encoded.unknown_words,
        )

    def toward(
        self, texts: Sequence[str], spans: Sequence[tuple[int, int, int]]
    ) -> NDArray[np.float64] | None:
        """Probabilities toward each mention: its post's index, its start and its end.

        None from a model that was not taught that.
        """
        return None

    def sample_results(self, texts: Sequence[str]) -> tuple[SampleResult, ...]:
        readings = self.read(texts)
        return tuple(
            SampleResult(
                text,
                dict(zip(self.manifest.labels, row.round(4).tolist(), strict=True)),
                round(float(readings.score[index]), 4),
                bool(readings.foreign[index] or not readings.readable[index]),
            )
            for index, (text, row) in enumerate(zip(texts, readings.probabilities, strict=True))
        )


def _describe(sample: SampleResult) -> str:
    return f"{sample.probabilities} and score {sample.score}" + " (declined)" * sample.declined


def _agree(then: SampleResult, now: SampleResult) -> bool:
    if then.declined != now.declined or then.probabilities.keys() != now.probabilities.keys():
        return False
    gaps = [then.score - now.score]
    gaps += [value - now.probabilities[label] for label, value in then.probabilities.items()]
    return all(abs(gap) <= SAMPLE_TOLERANCE for gap in gaps)
