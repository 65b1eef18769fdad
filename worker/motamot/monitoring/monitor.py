"""What the loop reports, and the server that passes it on."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from time import monotonic
from typing import Self

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.metrics_core import Metric as Family

from motamot.labeller import Labelled
from motamot.model.classifier import Classifier
from motamot.model.predictions import GRADES
from motamot.monitoring import catalogue, drift
from motamot.monitoring.exposition import Reading, family
from motamot.monitoring.server import serve
from motamot.monitoring.settings import MonitorSettings
from motamot.monitoring.tally import Tally

log = logging.getLogger(__name__)


class Monitor:
    """Serves /metrics, /healthz and /readyz while entered. Any thread may report to it.

    Entering raises SettingsError if the port cannot be had.
    """

    url: str
    """Such as http://127.0.0.1:9108, once entered."""

    def __init__(self, settings: MonitorSettings, subjects: Sequence[str] = ()) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._tally = Tally(subjects)
        self._events: Counter[catalogue.Metric] = Counter()
        self._swaps: Counter[catalogue.Swap] = Counter()
        self._refused = self._broker_ready = False
        self._version: str | None = None
        self._reference: dict[str, float] = {}
        self._lag: dict[int, int | None] = {}
        self._last_turn = monotonic()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        probes = {"/healthz": self._why_stuck, "/readyz": self._why_not_ready}
        host, port = self._settings.metrics_host, self._settings.metrics_port
        self.url = self._stack.enter_context(serve(host, port, registry, probes))
        log.info("Metrics are at %s/metrics", self.url, extra={"url": self.url})
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def heartbeat(self) -> None:
        """Call on every turn of the loop, with or without records."""
        self._last_turn = monotonic()

    def observe(
        self, labelled: Labelled, *, records: int, publish_seconds: float, delay: float | None
    ) -> None:
        """Count a committed batch. `delay` is the age in seconds of its first record."""
        with self._lock:
            self._tally.add(labelled, records, publish_seconds, delay)

    def set_lag(self, lag: Mapping[int, int | None]) -> None:
        """Give every partition now owned, and no other; None where the lag is not known."""
        self._lag = dict(lag)

    def set_broker_ready(self, ready: bool) -> None:
        self._broker_ready = ready

    def rebalanced(self) -> None:
        self._count(catalogue.REBALANCES, 1)

    def commit_failed(self) -> None:
        self._count(catalogue.COMMIT_FAILURES, 1)

    def skipped(self, offsets: int) -> None:
        self._count(catalogue.SKIPPED_OFFSETS, offsets)

    def set_model(self, classifier: Classifier) -> None:
        with self._lock:
            if classifier.version != self._version:
                self._tally.settle()
                self._tally.drift = drift.Drift()
            self._version, self._reference = classifier.version, drift.reference(classifier)

    def swap_tried(self, result: catalogue.Swap) -> None:
        with self._lock:
            self._swaps[result] += 1
            self._refused = result == "refused"

    def collect(self) -> Iterable[Family]:
        """Called by prometheus_client for each scrape."""
        with self._lock:
            self._tally.settle()
            readings = self._readings()
            return [family(metric, readings[metric]) for metric in catalogue.CATALOGUE]

    def _count(self, metric: catalogue.Metric, amount: int) -> None:
        with self._lock:
            self._events[metric] += amount

    def _readings(self) -> dict[catalogue.Metric, Reading]:
        tally, lag = self._tally, self._lag
        return {
            catalogue.RECORDS: tally.records,
            catalogue.POSTS: {
                (grade.reason or "labelled", grade.label, grade.strength): count
                for grade, count in zip(GRADES, tally.grades.tolist(), strict=True)
            },
            catalogue.SUBJECT_POSTS: tally.subjects,
            catalogue.DEAD_LETTERS: tally.dead_letters,
            catalogue.NOTICES: tally.notices,
            catalogue.STAGE_SECONDS: tally.stages,
            catalogue.BATCH_SIZE: tally.batch_size,
            catalogue.DELAY: tally.delay,
            catalogue.LAG: {key: behind for key, behind in lag.items() if behind is not None},
            catalogue.PARTITIONS: len(lag),
            catalogue.REBALANCES: self._events[catalogue.REBALANCES],
            catalogue.COMMIT_FAILURES: self._events[catalogue.COMMIT_FAILURES],
            catalogue.SKIPPED_OFFSETS: self._events[catalogue.SKIPPED_OFFSETS],
            catalogue.BROKER_READY: self._broker_ready,
            catalogue.LOOP_AGE: monotonic() - self._last_turn,
            catalogue.MODEL: {self._version: 1} if self._version else {},
            catalogue.SWAPS: self._swaps,
            catalogue.REFUSED: self._refused,
            catalogue.CONFIDENCE: tally.confidence,
            catalogue.WORDS: tally.words,
            catalogue.UNKNOWN_WORDS: tally.unknown_words,
            catalogue.DRIFT_OBSERVED: tally.drift.observed(),
            catalogue.DRIFT_REFERENCE: self._reference,
        }

    def _why_stuck(self) -> str | None:
        age = monotonic() - self._last_turn
        stuck = age > self._settings.stall_timeout
        return f"the loop has been stuck for {age:.0f} s" if stuck else None

    def _why_not_ready(self) -> str | None:
        if self._version is None:
            return "the model is not loaded"
        return None if self._broker_ready else "the broker does not answer"
