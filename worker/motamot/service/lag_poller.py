"""Asks the broker, beside the loop, what a consumer cannot tell: a quiet topic from a lost broker,
how far behind each partition is, and whether offsets that held no record were deleted unread."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from motamot.errors import MotamotError
from motamot.kafka.batch import Run
from motamot.kafka.broker import EARLIEST, LATEST, Admin
from motamot.kafka.failures import RetriableError
from motamot.monitoring.monitor import Monitor
from motamot.service.watchdog import Watchdog

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 3.0


class LagPoller:
    def __init__(self, admin: Admin, topic: str, monitor: Monitor, watchdog: Watchdog) -> None:
        self._admin, self._topic = admin, topic
        self._monitor, self._watchdog = monitor, watchdog
        self._lock = threading.Lock()
        self._positions: dict[int, int | None] = {}
        self._ends: dict[int, int] = {}
        self._were_behind: dict[int, int | None] = {}
        self._gaps: deque[Run] = deque()
        self._wake = threading.Event()
        self._open = True
        self._thread = threading.Thread(target=self._repeat, name="survey", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._wake.set()
        self._thread.join()
        with suppress(MotamotError):
            self._explain_gaps()

    def track(self, positions: Mapping[int, int | None]) -> None:
        """Give every partition now owned, with the next offset to label where that is known."""
        if positions.keys() - self._positions.keys():
            self._wake.set()
        with self._lock:
            self._positions = dict(positions)
            self._report_lag()

    def note_gaps(self, gaps: list[Run]) -> None:
        """Offsets that were passed without a record."""
        self._gaps.extend(gaps)

    def behind(self) -> list[int]:
        """The partitions that had more to read when last asked."""
        return [partition for partition, lag in self._lag().items() if lag]

    def _lag(self) -> dict[int, int | None]:
        ends = self._ends
        return {
            key: None if position is None or key not in ends else max(ends[key] - position, 0)
            for key, position in self._positions.items()
        }

    def _report_lag(self) -> None:
        self._monitor.set_lag(self._lag())

    def _repeat(self) -> None:
        while self._open:
            self._wake.clear()
            self._watchdog.start_deadline("survey", "A question to the broker is unanswered.")
            try:
                self._ends = self._find_ends()
                self._explain_gaps()
            except MotamotError as error:
                log.warning("Retrying: %s", error)
                self._ends = {}
                self._watchdog.start_deadline("broker", f"the broker does not answer: {error}")
                self._monitor.set_broker_ready(False)
            else:
                self._watchdog.clear_deadline("broker")
                self._monitor.set_broker_ready(True)
            self._watchdog.clear_deadline("survey")
            with self._lock:
                self._report_lag()
                self._watch_for_stalls()
            if self._open:
                self._wake.wait(INTERVAL_SECONDS)

    def _find_ends(self) -> dict[int, int]:
        if owned := list(self._positions):
            return self._admin.offsets(self._topic, owned, LATEST)
        if self._admin.describe(self._topic) is None:
            raise RetriableError(f"topic '{self._topic}' no longer exists.")
        return {}

    def _watch_for_stalls(self) -> None:
        before = self._were_behind
        self._were_behind = {key: self._positions[key] for key in self.behind()}
        for partition, position in before.items():
            about = f"partition {partition}"
            if self._were_behind.get(partition) == position:
                cause = f"{about} of '{self._topic}' is stuck at offset {position}."
                self._watchdog.start_deadline(about, cause)
            else:
                self._watchdog.clear_deadline(about)

    def _explain_gaps(self) -> None:
        """Compaction and transactions leave gaps too, but only within what the log still holds."""
        if not (gaps := list(self._gaps.copy())):
            return
        starts = self._admin.offsets(self._topic, {gap.partition for gap in gaps}, EARLIEST)
        deleted: Counter[int] = Counter()
        for _ in gaps:
            partition, start, stop = self._gaps.popleft()
            deleted[partition] += max(min(stop, starts[partition]) - start, 0)
        for partition, count in (+deleted).items():
            self._monitor.skipped(count)
            log.error(
                "Skipped %d offsets of partition %d: they were deleted before they were read",
                count,
                partition,
                extra={"partition": partition, "skipped": count},
            )
