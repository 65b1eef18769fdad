"""What the loop reports, and the server that passes it on."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from itertools import product
from time import monotonic
from typing import Any, Self

import numpy as np
from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics
from prometheus_client.metrics_core import Metric as Family

from motamot.kafka.broker import TopicPartition
from motamot.labeller import Labelled
from motamot.model.classifier import Classifier
from motamot.model.predictions import GRADES, NO_TEXT, Predictions
from motamot.monitoring import catalogue, drift
from motamot.monitoring.catalogue import NONE, Metric
from motamot.monitoring.server import serve
from motamot.monitoring.settings import MonitorSettings

log = logging.getLogger(__name__)

# A NumPy call costs as much for one post as for a thousand, so small batches are counted together.
MOST_WAITING_BATCHES = 256
MOST_WAITING_POSTS = 16_384
ANSWER_SECONDS = 5.0

_GRADE_LABELS = [(g.reason or "labelled", g.label or NONE, g.strength or NONE) for g in GRADES]


class Monitor:
    """Serves /metrics, /healthz and /readyz while entered. Any thread may report to it.

    Entering raises SettingsError if the port cannot be had.
    """

    url: str
    """Such as http://127.0.0.1:9108, once entered."""

    def __init__(self, settings: MonitorSettings) -> None:
        self.stall_timeout = settings.stall_timeout
        self.lag: Callable[[], Mapping[TopicPartition, int | None]] = dict
        """Gives every partition now owned, and no other; None where the lag is not known."""
        self.fault: str | None = None
        """What keeps the worker from its work, though the broker answers."""
        self._settings = settings
        self._lock = threading.RLock()
        self._metrics = {metric: metric.build() for metric in catalogue.CATALOGUE}
        self._series: dict[tuple[Any, ...], Any] = {}
        self._totals = Counter(records=0, results=0, dead_letters=0, notices=0)
        self._waiting: list[Predictions] = []
        self._waiting_posts = 0
        self._drift = drift.Drift()
        self._version: str | None = None
        self._broker_answered = False
        self._asked: float | None = None
        self._last_turn = monotonic()
        self._stack = ExitStack()
        self._start_at_zero(catalogue.POSTS, _GRADE_LABELS)
        for metric in catalogue.CATALOGUE:
            if len(values := list(metric.labels.values())) == 1 and metric.kind != "gauge":
                self._start_at_zero(
                    metric, product(values[0] if isinstance(values[0], tuple) else ())
                )

    def __enter__(self) -> Self:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        checks = {"/healthz": self._why_stuck, "/readyz": self._why_not_ready}
        host, port = self._settings.metrics_host, self._settings.metrics_port
        self.url = self._stack.enter_context(serve(host, port, registry, checks))
        log.info("Metrics are at %s/metrics", self.url, extra={"url": self.url})
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def count(self, metric: Metric, amount: float = 1, *labels: object) -> None:
        self._one(metric, *labels).inc(amount)

    def set(self, metric: Metric, value: float) -> None:
        self._one(metric).set(value)

    def heartbeat(self) -> None:
        """Call on every turn of the loop, with or without records."""
        self._last_turn = monotonic()

    def observe(
        self, labelled: Labelled, *, records: int, publish_seconds: float, delay: float | None
    ) -> None:
        """Count a committed batch. `delay` is the age in seconds of its first record."""
        with self._lock:
            self.count(catalogue.RECORDS, records)
            self._one(catalogue.BATCH_SIZE).observe(records)
            for stage, seconds in (*labelled.seconds.items(), ("publish", publish_seconds)):
                self._one(catalogue.STAGE_SECONDS, stage).observe(seconds)
            if delay is not None:
                self._one(catalogue.DELAY).observe_repeatedly(delay, records)
            if labelled.notices:
                for reason, count in Counter([each.reason for each in labelled.notices]).items():
                    self.count(catalogue.NOTICES, count, reason)
            for (subject, label), count in labelled.subjects.items():
                self.count(catalogue.SUBJECT_POSTS, count, subject, label or NONE)
            for subject, count in labelled.subject_complaints.items():
                self.count(catalogue.SUBJECT_COMPLAINTS, count, subject)
            totals = self._totals
            totals["records"] += records
            totals["results"] += len(labelled.results)
            totals["dead_letters"] += len(labelled.rejects)
            totals["notices"] += len(labelled.notices)
            self._waiting.append(labelled.predictions)
            self._waiting_posts += len(labelled.results)
            if (
                len(self._waiting) >= MOST_WAITING_BATCHES
                or self._waiting_posts >= MOST_WAITING_POSTS
            ):
                self._count_posts()

    def totals(self) -> dict[str, int]:
        return dict(self._totals)

    def asking_broker(self) -> None:
        """A frozen broker gives no error for a long time, so silence has to count."""
        self._asked = monotonic()

    def set_broker_ready(self, ready: bool) -> None:
        self._broker_answered, self._asked = ready, None

    def set_topics(self, inputs: Collection[str], routes: Collection[str]) -> None:
        reasons = catalogue.DEAD_LETTERS.labels["reason"]
        self._start_at_zero(catalogue.DEAD_LETTERS, product(reasons, inputs))
        self._start_at_zero(catalogue.ROUTED, product(routes))

    def set_subjects(self, names: Collection[str]) -> None:
        """Those that stay keep their counts."""
        labels = catalogue.SUBJECT_POSTS.labels["label"]
        self._start_at_zero(catalogue.SUBJECT_POSTS, product(names, labels))
        self._start_at_zero(catalogue.SUBJECT_COMPLAINTS, product(names))

    def set_model(self, classifier: Classifier) -> None:
        with self._lock:
            if classifier.version != self._version:
                self._count_posts()
                self._drift = drift.Drift()
            self._version = classifier.version
            self._replace(catalogue.MODEL, {classifier.version: 1})
            self._replace(catalogue.DRIFT_REFERENCE, drift.reference(classifier))

    def collect(self) -> Iterable[Family]:
        """Called by prometheus_client for each scrape."""
        with self._lock:
            self._count_posts()
            lag = self.lag()
            self._replace(catalogue.LAG, lag)
            self._replace(catalogue.DRIFT_OBSERVED, self._drift.observed())
            self.set(catalogue.PARTITIONS, len(lag))
            self.set(catalogue.BROKER_READY, self._is_broker_ready())
            self.set(catalogue.LOOP_AGE, monotonic() - self._last_turn)
            return [family for metric in self._metrics.values() for family in metric.collect()]

    def _one(self, *key: Any) -> Any:
        """The series of a metric and its labels' values. `labels()` is slow to find it."""
        if (series := self._series.get(key)) is None:
            metric, *labels = key
            whole = self._metrics[metric]
            series = self._series[key] = whole.labels(*labels) if labels else whole
        return series

    def _start_at_zero(self, metric: Metric, series: Iterable[tuple[str, ...]]) -> None:
        """Keep just these. Prometheus does not see the first step of one that starts later."""
        with self._lock:
            wanted = dict.fromkeys((metric, *labels) for labels in series)
            for key in [key for key in self._series if key[0] is metric and key not in wanted]:
                self._metrics[metric].remove(*key[1:])
                del self._series[key]
            for key in wanted:
                self._one(*key)

    def _replace(self, gauge: Metric, values: Mapping[Any, float | None]) -> None:
        whole = self._metrics[gauge]
        whole.clear()
        for key, value in values.items():
            if value is not None:
                whole.labels(*key if isinstance(key, tuple) else (key,)).set(value)

    def _count_posts(self) -> None:
        if not self._waiting:
            return
        posts, self._waiting, self._waiting_posts = Predictions.join(self._waiting), [], 0
        grades = np.bincount(posts.grade, minlength=len(GRADES))
        confidence = posts.confidence[posts.grade < NO_TEXT]
        for labels, count in zip(_GRADE_LABELS, grades.tolist(), strict=True):
            self.count(catalogue.POSTS, count, *labels)
        self.count(catalogue.COMPLAINTS, int(posts.complaint.sum()))
        self.count(catalogue.WORDS, posts.words)
        self.count(catalogue.UNKNOWN_WORDS, posts.unknown_words)
        self._one(catalogue.CONFIDENCE).observe_all(confidence)
        self._drift.add(grades, float(confidence.sum()), posts.words, posts.unknown_words)

    def _is_broker_ready(self) -> bool:
        asked = self._asked
        return self._broker_answered and (asked is None or monotonic() - asked < ANSWER_SECONDS)

    def _why_stuck(self) -> str | None:
        age = monotonic() - self._last_turn
        return f"the loop has been stuck for {age:.0f} s" if age > self.stall_timeout else None

    def _why_not_ready(self) -> str | None:
        if self._version is None:
            return "the model is not loaded"
        return self.fault if self._is_broker_ready() else "the broker does not answer"
