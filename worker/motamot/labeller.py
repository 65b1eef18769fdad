"""A batch of records in, a batch of encoded results out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Literal

from motamot.model.predictions import Label, Predictions
from motamot.records.decoder import Decoder
from motamot.records.outcomes import Notice, Reject
from motamot.records.results import build_results, encode_each
from motamot.records.settings import PostSettings
from motamot.subjects.mentions import load_subjects

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier

__all__ = ["Labelled", "Labeller", "PostSettings", "Stage"]

Stage = Literal["decode", "classify", "encode"]


@dataclass(frozen=True, slots=True)
class Labelled:
    """Each record is the origin of one or more results, or one notice, or one reject."""

    results: list[bytes]
    """A JSON object for each post, in the records' order."""
    ids: list[str]
    origins: Sequence[int]
    """The index of each result's record; a `range` when each record gave one result."""
    notices: list[Notice]
    rejects: list[Reject]
    predictions: Predictions
    subjects: dict[tuple[str, Label | None], int]
    """Posts by subject and label (None where declined); pairs with no post are left out."""
    seconds: dict[Stage, float]


class Labeller:
    """Raises SettingsError when built from a bad subjects file."""

    def __init__(self, settings: PostSettings) -> None:
        self._decoder = Decoder(settings)
        self._subjects = load_subjects(settings.subjects) if settings.subjects else None

    @property
    def subject_names(self) -> tuple[str, ...]:
        return self._subjects.names if self._subjects else ()

    def label(
        self, classifier: "Classifier", values: Sequence[bytes | None], place: Callable[[int], str]
    ) -> Labelled:
        """Never raises for a bad record. `place(index)` names a record whose post has no id."""
        start = perf_counter()
        posts = self._decoder.decode(values, place)
        decoded = perf_counter()
        predictions = classifier.predict(posts.texts)
        mentions = self._subjects.find(posts.texts) if self._subjects else None
        classified = perf_counter()
        results = encode_each(build_results(posts, predictions, classifier.version, mentions))
        return Labelled(
            results=results,
            ids=posts.ids,
            origins=posts.origins,
            notices=posts.notices,
            rejects=posts.rejects,
            predictions=predictions,
            subjects=mentions.by_label(predictions) if mentions else {},
            seconds={
                "decode": decoded - start,
                "classify": classified - decoded,
                "encode": perf_counter() - classified,
            },
        )
