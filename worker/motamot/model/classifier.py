"""The one classifier behind `run`, `label`, `evaluate` and `explain`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from motamot.errors import BundleError, SettingsError
from motamot.model.bands import Grader
from motamot.model.bundle import DEFAULT_BUNDLE, Bundle, folder_named, read_bundle
from motamot.model.cascade import blended, unsure
from motamot.model.graph import Graph
from motamot.model.manifest import SampleResult
from motamot.model.predictions import Prediction, Predictions
from motamot.model.readings import Readings
from motamot.model.texts import as_texts
from motamot.text.pipeline import Encoded, Pipeline, slices

if TYPE_CHECKING:
    from motamot.model.transformer.runner import Transformer

# Room for another CPU's rounding, and none for another model or another text pipeline.
SAMPLE_TOLERANCE = 0.01
# Relative and absolute, in logits. A difference in a float's last place can round a byte the other
# way, and over many layers that grows to the size of the bytes' own error.
TRANSFORMER_TOLERANCES = (0.15, 1.0)
_HEAP_BYTES = 48 * 2**20


class Classifier:
    """A post's result depends on that post alone. Threads may share a classifier."""

    def __init__(self, bundle: Bundle, *, threads: int = 1, cache: bool = True) -> None:
        self.manifest = bundle.manifest
        self.version = bundle.version
        self.pipeline = Pipeline(bundle.manifest.text, bundle.lists)
        self.transformer = _open_transformer(bundle, threads, cache)
        self.batch_limit = self.transformer.batch_limit if self.transformer else None
        """The most posts that take a few seconds at worst; None where any batch does."""
        self._graph = Graph(bundle.graph)
        self._grader = Grader(bundle.manifest.labels, bundle.manifest.bands)
        # glibc keeps up to twice the largest block that it has freed. With less than a slice needs,
        # each batch would pay for fresh pages, which can add a third to its time.
        np.empty(_HEAP_BYTES // 2, np.uint8)

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, *, threads: int = 1, cache: bool = True
    ) -> Self:
        """Open "default", "accurate" or a bundle's folder, or raise BundleError with the cause.

        A second opinion works on `threads` cores, and with `cache` reads a repeated text once.
        """
        if threads < 1:
            raise SettingsError(f"threads is {threads}, and must be 1 or more.")
        folder = folder_named(model) if isinstance(model, str) else Path(model or DEFAULT_BUNDLE)
        bundle = read_bundle(folder)
        try:
            classifier = cls(bundle, threads=threads, cache=cache)
            # This loads the compiled grader, which the first batch would otherwise wait for.
            classifier.predict([""])
            difference = next(classifier._differences(), None)
        except BundleError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"bundle {folder} cannot be run: {error}") from None
        if difference:
            raise BundleError(
                f"bundle {folder} does not give the results that it gave at export: {difference}. "
                "Build it again."
            )
        return classifier

    def classify(self, texts: Iterable[str | None]) -> list[Prediction]:
        """A prediction for each text. Raises MotamotError for one past the length limit."""
        return self.predict(as_texts(texts)).rows()

    def columns(self, texts: Iterable[str | None]) -> dict[str, list[Any]]:
        """The same predictions as a list for each field, which `pandas.DataFrame` takes."""
        return self.predict(as_texts(texts)).columns()._asdict()

    def predict(self, texts: Sequence[str]) -> Predictions:
        parts = [self.predict_encoded(part, self.pipeline.encode(part)) for part in slices(texts)]
        return Predictions.join(parts)

    def predict_encoded(self, texts: Sequence[str], encoded: Encoded) -> Predictions:
        """For one slice, which the caller has put through `pipeline`."""
        if self.transformer is None:
            return self._grader.grade_outputs(self._graph.run(encoded), encoded)
        return self._grader.grade(self._reconsider(texts, self.read_encoded(encoded)))

    def read(self, texts: Sequence[str]) -> Readings:
        return self._reconsider(texts, self.read_first(texts))

    def read_first(self, texts: Sequence[str]) -> Readings:
        """The CNN's own readings, with no second opinion."""
        encode = self.pipeline.encode
        return Readings.join([self.read_encoded(encode(part)) for part in slices(texts)])

    def read_encoded(self, encoded: Encoded) -> Readings:
        """`read_first`, for one slice that the caller has put through `pipeline`."""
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
        if self.transformer is None or "toward" not in self.transformer.tasks:
            return None
        return self.transformer.toward(texts, spans)

    def sample_results(self, texts: Sequence[str]) -> tuple[SampleResult, ...]:
        readings = self.read_first(texts)
        return tuple(
            SampleResult(
                text,
                dict(zip(self.manifest.labels, row.round(4).tolist(), strict=True)),
                round(float(readings.score[index]), 4),
                bool(readings.foreign[index] or not readings.readable[index]),
            )
            for index, (text, row) in enumerate(zip(texts, readings.probabilities, strict=True))
        )

    def _reconsider(self, texts: Sequence[str], readings: Readings) -> Readings:
        manifest = self.manifest
        if self.transformer is None or manifest.second_opinion is None:
            return readings
        blend = manifest.second_opinion.blend
        if "complaint" not in self.transformer.tasks:
            blend = replace(blend, complaint_margin=0.0)
        (asked,) = unsure(readings, blend).nonzero()
        opinions = self.transformer.read([texts[index] for index in asked.tolist()])
        return blended(readings, opinions, asked, manifest.labels, manifest.bands, blend)

    def _differences(self) -> Iterator[str]:
        """The two models are checked apart, since rounding may decide which of them answers."""
        recorded = self.manifest.probes
        replayed = self.sample_results([sample.text for sample in recorded])
        for number, (then, now) in enumerate(zip(recorded, replayed, strict=True), 1):
            if not _agree(then, now):
                yield f"sample {number} had {_describe(then)}, and now has {_describe(now)}"
        if self.transformer and (opinion := self.manifest.second_opinion):
            opinions = self.transformer.samples([sample.text for sample in opinion.samples])
            for number, (had, has) in enumerate(zip(opinion.samples, opinions, strict=True), 1):
                if had.subwords != has.subwords:
                    yield f"the transformer splits sample {number} into other subwords"
                elif not np.allclose(has.outputs, had.outputs, *TRANSFORMER_TOLERANCES):
                    yield f"the transformer's sample {number} had {had.outputs}, not {has.outputs}"


def _open_transformer(bundle: Bundle, threads: int, cache: bool) -> "Transformer | None":
    if bundle.manifest.second_opinion is None or bundle.files is None:
        return None
    try:
        from motamot.model.transformer.runner import Transformer
    except ModuleNotFoundError as error:
        raise BundleError(lacks_extra(f"model {bundle.version}", error)) from None
    return Transformer(
        bundle.manifest.second_opinion,
        bundle.files,
        bundle.manifest.labels,
        threads=threads,
        cache=cache and os.environ.get("MOTAMOT_NO_CACHE") != "1",
    )


def lacks_extra(job: str, error: ModuleNotFoundError) -> str:
    return (
        f"{job} needs {error.name}, which comes with the 'accurate' extra. "
        "In a checkout, run: pip install -e '.[accurate]'"
    )


def _describe(sample: SampleResult) -> str:
    return f"{sample.probabilities} and score {sample.score}" + " (declined)" * sample.declined


def _agree(then: SampleResult, now: SampleResult) -> bool:
    if then.declined != now.declined or then.probabilities.keys() != now.probabilities.keys():
        return False
    gaps = [then.score - now.score]
    gaps += [value - now.probabilities[label] for label, value in then.probabilities.items()]
    return all(abs(gap) <= SAMPLE_TOLERANCE for gap in gaps)
