"""A batch of records in, a batch of encoded results out: decode, predict, encode."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from motamot.model.predictions import Label, Predictions
from motamot.records.batch import PostBatch
from motamot.records.decoder import Decoder, Headers
from motamot.records.encoders import AvroEncoder, Encoder, JsonEncoder
from motamot.records.outcomes import Notice, RegistryUnavailable, Reject
from motamot.records.results import Result, build_results
from motamot.records.settings import PostSettings
from motamot.subjects.mentions import Mentions, Subjects

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier

__all__ = ["Labelled", "Labeller", "PostSettings", "RegistryUnavailable", "Stage"]

Stage = Literal["decode", "classify", "encode"]


class Predicted(NamedTuple):
    results: list[Result]
    predictions: Predictions
    mentions: Mentions | None


def predict(classifier: "Classifier", subjects: Subjects | None, posts: PostBatch) -> Predicted:
    """The step between decoding and encoding, for topics and files alike."""
    predictions, mentions = (
        subjects.label(classifier, posts.texts)
        if subjects
        else (classifier.predict(posts.texts), None)
    )
    results = build_results(posts, predictions, classifier.version, mentions)
    return Predicted(results, predictions, mentions)


@dataclass(frozen=True, slots=True)
class Labelled:
    """Each record is the origin of one or more results, or one notice, or one reject."""

    results: list[bytes]
    """The value to publish for each post, in the records' order."""
    ids: list[str]
    origins: Sequence[int]
    """The index of each result's record; a `range` when each record gave one result."""
    notices: list[Notice]
    rejects: list[Reject]
    predictions: Predictions
    subjects: dict[tuple[str, Label | None], int]
    """Posts by subject and its label (None where declined); pairs with no post are left out."""
    seconds: dict[Stage, float]
    subject_complaints: dict[str, int] = field(default_factory=dict)
    """Complaints that mention each subject, unless its own label is positive."""
    unencoded: list[Result] = field(default_factory=list)
    """The same results, for a Condition to select from."""


class Labeller:
    """Raises SettingsError when built from a bad subjects file. Building it needs no network.

    `decoder`, `predict`, `encoder` and `subjects` may each be replaced between batches.
    """

    def __init__(self, settings: PostSettings) -> None:
        registry = framed = None
        if settings.schema_registry:
            from motamot.records.framed import FramedReader
            from motamot.records.registry import Registry

            registry = Registry(settings)
            framed = FramedReader(registry)
        self.decoder = Decoder(settings, framed)
        self.predict = predict
        self.encoder: Encoder = (
            AvroEncoder(registry)
            if registry and settings.output_format == "avro"
            else JsonEncoder()
        )
        self.subjects = Subjects.load(settings.subjects) if settings.subjects else None
        self._decoding = 0.0

    @property
    def subject_names(self) -> tuple[str, ...]:
        return self.subjects.names if self.subjects else ()

    def register(self, topics: Sequence[str]) -> None:
        """Call before the first batch, with each topic that takes results.

        Raises RegistryUnavailable, or SettingsError. Costs nothing once it has returned.
        """
        self.encoder.register(topics)

    def warnings(self) -> list[str]:
        """What is new since the last call: fields that were asked for and that no post has had."""
        return self.decoder.warnings()

    def label(
        self,
        classifier: "Classifier",
        values: Sequence[bytes | None],
        place: Callable[[int], str],
        headers: Sequence[Headers | None] | None = None,
    ) -> Labelled:
        return self.label_posts(classifier, self.decode(values, place, headers))

    def decode(
        self,
        values: Sequence[bytes | None],
        place: Callable[[int], str],
        headers: Sequence[Headers | None] | None = None,
    ) -> PostBatch:
        """Raises RegistryUnavailable, but never for a bad record.

        `place(index)` names a record whose post has no id. Headers may hold a schema's id.
        """
        start = perf_counter()
        posts = self.decoder.decode(values, place, headers)
        self._decoding += perf_counter() - start
        return posts

    def label_posts(self, classifier: "Classifier", posts: PostBatch) -> Labelled:
        """For all that `decode` gave, or for each of its slices in turn."""
        start = perf_counter()
        results, predictions, mentions = self.predict(classifier, self.subjects, posts)
        predicted = perf_counter()
        values = self.encoder.encode(results)
        decoding, self._decoding = self._decoding, 0.0
        mentioned = [
            (name, (result.subject_labels or {}).get(name, result.label), result.complaint)
            for result in (results if mentions else ())
            for name in result.subjects or ()
        ]
        return Labelled(
            results=values,
            ids=posts.ids,
            origins=posts.origins,
            notices=posts.notices,
            rejects=posts.rejects,
            predictions=predictions,
            subjects=Counter([(name, label) for name, label, _ in mentioned]),
            subject_complaints=Counter(
                [name for name, label, complaint in mentioned if complaint and label != "positive"]
            ),
            unencoded=results,
            seconds={
                "decode": decoding,
                "classify": predicted - start,
                "encode": perf_counter() - predicted,
            },
        )
