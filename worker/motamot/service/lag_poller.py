"""Asks the broker, beside the loop, what a consumer cannot tell: a quiet topic from a lost broker,
how far behind each partition is, and whether offsets that held no record were deleted unread."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Self

from motamot.errors import MotamotError
from motamot.kafka.batch import OffsetRange
from motamot.kafka.broker import EARLIEST, HIGH_WATERMARK, LATEST, Offsets, TopicPartition
from motamot.kafka.cluster import Cluster
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.service.topics import Topics
from motamot.service.watchdog import Watchdog

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 3.0
# Retries, or a partition that does not move, fail /readyz once they have lasted this long.
UNREADY_SECONDS = 10.0


class LagPoller:
    def __init__(
        self, cluster: Cluster, topics: Topics, output: str, monitor: Monitor, watchdog: Watchdog
    ) -> None:
        self._cluster, self._topics, self._needed = cluster, topics, (*topics.inputs, output)
        self._monitor, self._watchdog = monitor, watchdog
        self._positions: Mapping[TopicPartition, int | None] = {}
        self._turned = False
        self._ends: Offsets = {}
        self._readable_ends: Offsets = {}
        self._overdue: Offsets = {}
        self._gaps: deque[OffsetRange] = deque()
        self._wake = threading.Event()
        self._open = True
        self._thread = threading.Thread(target=self._repeat, name="lag", daemon=True)
        monitor.lag = self._lag

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._wake.set()
        self._thread.join()
        with suppress(MotamotError):
            self._count_deleted()

    def track(self, positions: Mapping[TopicPartition, int | None]) -> None:
        """Give every partition now owned, with the next offset to label where that is known."""
        gained = positions.keys() - self._positions.keys()
        self._positions = positions
        if gained:
            self._wake.set()

    def note_turn(self, gaps: list[OffsetRange]) -> None:
        """The loop has finished a poll, which passed these offsets without a record."""
        self._turned = True
        self._gaps.extend(gaps)

    def behind(self) -> Offsets:
        """The positions of the partitions that had more to read when last asked."""
        ends = self._readable_ends
        return {
            partition: position
            for partition, position in self._positions.items()
            if position is not None and position < ends.get(partition, 0)
        }

    def _lag(self) -> dict[TopicPartition, int | None]:
        ends = self._ends
        return {
            key: None if position is None or key not in ends else max(ends[key] - position, 0)
            for key, position in self._positions.items()
        }

    def _repeat(self) -> None:
        watchdog = self._watchdog
        while self._open:
            self._wake.clear()
            self._watch_for_stalls()
            self._monitor.asking_broker()
            watchdog.start_deadline("question", "A question to the broker is unanswered.")
            try:
                self._topics.refresh()
                self._find_ends()
                self._count_deleted()
            except MotamotError as error:
                log.warning("Retrying: %s", error)
                self._ends = self._readable_ends = {}
                watchdog.start_deadline("broker", f"the broker does not answer: {error}")
                self._monitor.set_broker_ready(False)
            else:
                watchdog.clear_deadline("broker")
                self._monitor.set_broker_ready(True)
            watchdog.clear_deadline("question")
            self._monitor.fault = self._check_missing() or watchdog.lasting(
                UNREADY_SECONDS, "retry", "stall"
            )
            if self._open:
                self._wake.wait(INTERVAL_SECONDS)

    def _offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        with self._cluster.admin() as admin:
            return admin.offsets(list(filter(self._topics.exists, partitions)), when)

    def _find_ends(self) -> None:
        """Records behind an open transaction are lag, though they cannot be read yet."""
        self._ends = self._offsets(self._positions, HIGH_WATERMARK)
        lagging = [partition for partition, lag in self._lag().items() if lag]
        self._readable_ends = self._offsets(lagging, LATEST)

    def _check_missing(self) -> str | None:
        """The worker goes on without a topic for dead letters or a route, until it needs it."""
        missing = self._topics.missing
        cause = " ".join(f"topic '{name}' no longer exists." for name in missing)
        if missing:
            log.error("Waiting: %s", cause)
        if any(name in self._needed for name in missing):
            self._watchdog.start_deadline("topic", cause)
        else:
            self._watchdog.clear_deadline("topic")
        return cause or None

    def _watch_for_stalls(self) -> None:
        """A partition is overdue if it has not reached the end that it had an interval ago.

        While any such partition moves, the others only wait their turn. A loop that is blocked or
        retrying has a deadline and a cause of its own.
        """
        before, self._overdue = self._overdue, self.behind()
        turned, self._turned = self._turned, False
        moved = any(self._overdue.get(partition) != offset for partition, offset in before.items())
        if not before or moved or not turned or self._watchdog.lasting(0, "retry"):
            self._watchdog.clear_deadline("stall")
        else:
            (topic, partition), offset = min(before.items())
            cause = f"partition {partition} of '{topic}' is stuck at offset {offset}."
            self._watchdog.start_deadline("stall", cause)

    def _count_deleted(self) -> None:
        """Compaction and transactions leave gaps too, but only within what the log still holds."""
        if not (gaps := list(self._gaps.copy())):
            return
        starts = self._offsets({gap.partition for gap in gaps}, EARLIEST)
        deleted: Counter[TopicPartition] = Counter()
        for _ in gaps:
            partition, start, stop = self._gaps.popleft()
            deleted[partition] += max(min(stop, starts.get(partition, 0)) - start, 0)
        for partition, count in (+deleted).items():
            report_skipped(
                self._monitor, partition, count, "they were deleted before they were read"
            )


def report_skipped(monitor: Monitor, partition: TopicPartition, count: int, why: str) -> None:
    monitor.count(catalogue.SKIPPED_OFFSETS, count)
    log.error(
        "Skipped %d offsets of partition %d of '%s': %s",
        *(count, partition.partition, partition.topic, why),
        extra={**partition._asdict(), "skipped": count},
    )
