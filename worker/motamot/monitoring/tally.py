"""Running totals of what the batches held."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motamot.labeller import Labelled
from motamot.model.predictions import GRADES, LABELS, NO_TEXT, Label, Predictions
from motamot.monitoring import catalogue
from motamot.monitoring.drift import Drift

# A NumPy call costs as much for one post as for a thousand, so small batches wait for company.
MAX_WAITING_BATCHES = 256
MAX_WAITING_POSTS = 16_384


class Histogram:
    def __init__(self, metric: catalogue.Metric) -> None:
        self._bounds = np.array(metric.buckets)
        self.counts = np.zeros(len(metric.buckets) + 1)
        self.total = 0.0

    def add(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        buckets = self._bounds.searchsorted(values)
        self.counts += np.bincount(buckets, weights, len(self.counts))
        self.total += float(np.sum(values if weights is None else np.multiply(values, weights)))


class _Batch(NamedTuple):
    predictions: Predictions
    records: int
    seconds: tuple[float, ...]
    delay: float | None


class Tally:
    """Not thread-safe. Call `settle` before reading it."""

    def __init__(self, subjects: Sequence[str]) -> None:
        self.grades = np.zeros(len(GRADES), np.int64)
        self.records = self.words = self.unknown_words = 0
        self.dead_letters: Counter[str] = Counter()
        self.notices: Counter[str] = Counter()
        # From zero, since Prometheus does not see the first step of a series that starts later.
        self.subjects: Counter[tuple[str, Label | None]] = Counter(
            {(subject, label): 0 for subject in subjects for label in (*LABELS, None)}
        )
        self.stages = {stage: Histogram(catalogue.STAGE_SECONDS) for stage in catalogue.STAGES}
        self.batch_size = Histogram(catalogue.BATCH_SIZE)
        self.delay = Histogram(catalogue.DELAY)
        self.confidence = Histogram(catalogue.CONFIDENCE)
        self.drift = Drift()
        self._waiting: list[_Batch] = []
        self._waiting_posts = 0

    def add(
        self, labelled: Labelled, records: int, publish_seconds: float, delay: float | None
    ) -> None:
        if labelled.rejects:
            self.dead_letters.update([reject.reason for reject in labelled.rejects])
        if labelled.notices:
            self.notices.update([notice.reason for notice in labelled.notices])
        if labelled.subjects:
            self.subjects.update(labelled.subjects)
        spent = labelled.seconds
        seconds = spent["decode"], spent["classify"], spent["encode"], publish_seconds
        self._waiting.append(_Batch(labelled.predictions, records, seconds, delay))
        self._waiting_posts += len(labelled.results)
        if len(self._waiting) >= MAX_WAITING_BATCHES or self._waiting_posts >= MAX_WAITING_POSTS:
            self.settle()

    def settle(self) -> None:
        batches, self._waiting, self._waiting_posts = self._waiting, [], 0
        if not batches:
            return
        predictions, records, seconds, _ = zip(*batches, strict=True)
        self._count_posts(predictions)
        self.records += sum(records)
        self.batch_size.add(records)
        for histogram, column in zip(self.stages.values(), np.transpose(seconds), strict=True):
            histogram.add(column)
        if timed := [(batch.delay, batch.records) for batch in batches if batch.delay is not None]:
            delays, weights = np.transpose(timed)
            # The producer's clock may be ahead of ours.
            self.delay.add(delays.clip(min=0), weights)

    def _count_posts(self, batches: Sequence[Predictions]) -> None:
        grade = np.concatenate([batch.grade for batch in batches])
        confidence = np.concatenate([batch.confidence for batch in batches])[grade < NO_TEXT]
        grades = np.bincount(grade, minlength=len(GRADES))
        words = sum([batch.words for batch in batches])
        unknown_words = sum([batch.unknown_words for batch in batches])
        self.grades += grades
        self.words += words
        self.unknown_words += unknown_words
        self.confidence.add(confidence)
        self.drift.add(grades, float(confidence.sum()), words, unknown_words)
