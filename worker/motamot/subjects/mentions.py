"""Which of the brands, teams or topics that a user follows each post mentions, and how."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from motamot.errors import SettingsError
from motamot.model.predictions import GRADES, LABELS, Label, Predictions
from motamot.model.texts import as_texts
from motamot.subjects.cues import OTHER_NAME
from motamot.subjects.definitions import check_subjects, read_subjects
from motamot.subjects.excerpts import OPPOSITE, OWN, SAME, Excerpt, cut_excerpts
from motamot.subjects.matching import AliasMatcher, MentionRows
from motamot.subjects.opinions import label_mentions
from motamot.text.arrays import Indexes
from motamot.text.pipeline import slices
from motamot.text.token_table import NAME
from motamot.text.tokeniser import Tokeniser

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier

# A declined post's place among the labels.
_NO_LABEL = -1
_LABEL_OF_GRADE = np.array([LABELS.index(g.label) if g.label else _NO_LABEL for g in GRADES])


@dataclass(frozen=True, slots=True)
class Mentions:
    """Two columns with an item for each post. Names are in the order of the subjects file."""

    subjects: list[tuple[str, ...]]
    subject_labels: list[dict[str, Label] | None]
    """None for a post that was declined, or that mentions no subject."""


class Subjects:
    """Keeps nothing between calls, so threads may share one."""

    def __init__(self, subjects: Mapping[str, Any]) -> None:
        """From each name's aliases, or its table. Raises SettingsError with the cause."""
        self._tokeniser = Tokeniser()
        try:
            checked = check_subjects(subjects)
            self._matcher = AliasMatcher(checked, self._tokeniser)
        except ValueError as error:
            raise SettingsError(str(error)) from None
        self.names = tuple(checked)
        # Loads the compiled code now, not in the first batch.
        self.find(self.names[:1])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a JSON, TOML, CSV or TSV file. Raises SettingsError with the cause."""
        try:
            return cls(read_subjects(Path(path)))
        except (OSError, ValueError, SettingsError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SettingsError(f"--subjects {path}: {cause}") from None

    def find(self, texts: Iterable[str | None]) -> list[tuple[str, ...]]:
        """The subjects that each text mentions."""
        found = Mentions([], [])
        for part in slices(as_texts(texts)):
            mentions, _ = self._matcher.find(self._tokeniser.split(part))
            unlabelled = np.full(len(mentions), _NO_LABEL)
            self._add(found, len(part), mentions, unlabelled, unlabelled)
        return found.subjects

    def columns(
        self, classifier: "Classifier", texts: Iterable[str | None]
    ) -> dict[str, list[Any]]:
        """The classifier's columns, then `subjects` and `subject_labels`."""
        predictions, found = self.label(classifier, as_texts(texts))
        ours: dict[str, list[Any]] = {
            "subjects": found.subjects,
            "subject_labels": found.subject_labels,
        }
        return predictions.columns()._asdict() | ours

    def classify(
        self, classifier: "Classifier", texts: Iterable[str | None]
    ) -> list[dict[str, Label]]:
        """For each text, the label of each subject that it mentions; none if it is declined."""
        _, found = self.label(classifier, as_texts(texts))
        return [labels or {} for labels in found.subject_labels]

    def excerpts(self, text: str) -> list[tuple[str, Excerpt]]:
        """For each mention that has words of its own, its subject and what the model reads."""
        tokens = self._tokeniser.split([text])
        mentions, notes = self._matcher.find(tokens)
        if not len(mentions):
            return []
        cut = cut_excerpts(tokens, notes, np.zeros(1, np.intp))
        return [
            (self.names[subject], cut.spell(tokens, note.excerpt, note.relation))
            for subject, note in zip(mentions["subject"], notes[mentions["first"]], strict=True)
            if note.relation in (OWN, SAME, OPPOSITE)
        ]

    def label(self, classifier: "Classifier", texts: Sequence[str]) -> tuple[Predictions, Mentions]:
        """What `classifier.predict` gives, and the mentions, from one pass of the tokeniser."""
        found = Mentions([], [])
        parts = [self._label_slice(classifier, part, found) for part in slices(texts)]
        return Predictions.join(parts), found

    def _label_slice(
        self, classifier: "Classifier", texts: Sequence[str], found: Mentions
    ) -> Predictions:
        pipeline, tokens = classifier.pipeline, self._tokeniser.split(texts)
        shares_tokens = pipeline.settings.cleaning == "default"
        encoded = pipeline.encode_tokens(tokens) if shares_tokens else pipeline.encode(texts)
        predictions = classifier.predict_encoded(texts, encoded)
        mentions, notes = self._matcher.find(tokens)
        post_labels = _LABEL_OF_GRADE.take(predictions.grade)
        labels = ranks = post_labels.take(mentions["post"])
        if (labelled := labels != _NO_LABEL).any():
            if shares_tokens:
                notes["cues"][encoded.sources[encoded.ids == NAME]] |= OTHER_NAME
            ranks = labels.copy()
            labels[labelled], ranks[labelled] = label_mentions(
                classifier, texts, tokens, notes, mentions[labelled], post_labels
            )
        self._add(found, len(texts), mentions, labels, ranks)
        return predictions

    def _add(
        self, found: Mentions, count: int, mentions: MentionRows, labels: Indexes, ranks: Indexes
    ) -> None:
        """Of a subject's mentions in a post, the last of the highest rank gives its label."""
        names: list[tuple[str, ...]] = [()] * count
        by_name: list[Any] = [None] * count
        if len(mentions):
            keys = mentions["post"].astype(np.intp) * len(self.names) + mentions["subject"]
            order = np.lexsort((ranks, keys))
            order = order[np.diff(keys.take(order), append=-1) != 0]
            chosen = (
                column.take(order).tolist()
                for column in (mentions["post"], mentions["subject"], labels)
            )
            for post, subject, label in zip(*chosen, strict=True):
                name = self.names[subject]
                names[post] += (name,)
                if label != _NO_LABEL:
                    by_name[post] = by_name[post] or {}
                    by_name[post][name] = LABELS[label]
        found.subjects.extend(names)
        found.subject_labels.extend(by_name)
