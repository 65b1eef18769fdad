"""This replica's share of the input: which partitions it owns, and how far it is in each."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from motamot.errors import MotamotError
from motamot.kafka.batch import Batch, Run
from motamot.kafka.broker import EARLIEST, LATEST, CommittedOffset, Group
from motamot.kafka.cluster import Cluster
from motamot.kafka.failures import Rebalanced
from motamot.kafka.start import parse_start
from motamot.monitoring.monitor import Monitor
from motamot.service.lag_poller import LagPoller
from motamot.service.settings import StreamSettings

log = logging.getLogger(__name__)

# kafka-python joins again if a join ends between two polls. This does not divide the three seconds
# that brokers take over a group's first join.
POLL_SECONDS = 0.7


class PendingBatch(NamedTuple):
    """A batch, and what may be committed once all of it is stored."""

    batch: Batch
    marks: dict[int, CommittedOffset]
    gaps: list[Run]


class PartitionReader:
    def __init__(
        self, cluster: Cluster, settings: StreamSettings, survey: LagPoller, monitor: Monitor
    ) -> None:
        self._cluster, self._settings = cluster, settings
        self._survey, self._monitor = survey, monitor
        self._topic = settings.input_topic
        group = Group(settings.group_id, settings.group_instance_id, settings.session_timeout)
        self.consumer = cluster.consumer(self._topic, group)
        self._owned: set[int] = set()
        self._next: dict[int, int] = {}
        self._uncommitted: dict[int, CommittedOffset] = {}
        self._adrift = True
        self._limit = settings.batch_limit
        self._taken = 0
        self._finish_line: dict[int, int] = {}

    def join(self, partitions: list[int]) -> None:
        start = parse_start(self._settings.start_from)
        is_new = not self._cluster.patiently(lambda: self.consumer.committed(partitions))
        if is_new and start != EARLIEST:
            # Stored at once, or a restart before the first record would start later still.
            starts = self._cluster.offsets(self._topic, partitions, start)
            with suppress(Rebalanced):  # Another replica has done it, and joined.
                self.consumer.commit(
                    {key: CommittedOffset(offset) for key, offset in starts.items()}
                )
        if self._settings.stop_at_end:
            starts = self._cluster.offsets(self._topic, partitions, EARLIEST)
            ends = self._cluster.offsets(self._topic, partitions, LATEST)
            self._finish_line = {key: end for key, end in ends.items() if end > starts[key]}
        self.consumer.subscribe(self)

    def poll(self) -> PendingBatch:
        if self._adrift and self.consumer.is_member():
            self._find_places()
        batch = Batch.take(self.consumer, self._topic, self._limit, POLL_SECONDS)
        if not self.consumer.is_member():
            self._adrift = True
        if self._adrift:
            # It may hold records from both sides of a rebalance. They will be fetched again.
            return PendingBatch(Batch(self._topic, self.consumer.fields, [], []), {}, [])
        self._taken = len(batch)
        runs = batch.runs()
        quiet = set(self._survey.behind()).difference(run.partition for run in runs)
        for partition, offset in self.consumer.passed(quiet).items():
            if offset > self._next[partition]:
                runs.append(Run(partition, offset, offset))
        reached: dict[int, int] = {}
        gaps = []
        for partition, start, stop in runs:
            expected = reached.get(partition, self._next[partition])
            if start > expected:
                gaps.append(Run(partition, expected, start))
            elif start < expected:
                log.warning("Partition %d went back from %d to %d", partition, expected, start)
            reached[partition] = stop
        return PendingBatch(
            batch, {key: CommittedOffset(offset) for key, offset in reached.items()}, gaps
        )

    def advance(self, claim: PendingBatch) -> None:
        """All of the claim is stored."""
        if claim.marks:
            self._next |= {partition: mark.offset for partition, mark in claim.marks.items()}
            self._survey.note_gaps(claim.gaps)
            self._track()
            self._limit = min(self._limit + self._limit // 4 + 1, self._settings.batch_limit)

    def commit(self, marks: dict[int, CommittedOffset]) -> bool:
        """False if there was nothing to commit. If it raises, the marks go with the next one."""
        self._uncommitted |= marks
        if not (marks or (self._uncommitted and self.consumer.is_member())):
            return False
        self.consumer.commit(self._uncommitted)
        self._uncommitted = {}
        return True

    def rewind(self) -> None:
        """Go back to what is stored."""
        self._adrift = True
        self.slow_down()

    def slow_down(self) -> None:
        """The last batch failed, perhaps because it took too long: halve the next."""
        if self._taken:
            self._limit, self._taken = (self._taken + 1) // 2, 0

    def is_idle(self) -> bool:
        """In the group, with nothing left to do."""
        return not (self._adrift or self._uncommitted or self._survey.behind())

    def is_finished(self) -> bool:
        """Asks about the whole group, since a partition may be on its way to this replica."""
        if not self._settings.stop_at_end or self._adrift:
            return False
        line = self._finish_line
        if any(offset < line.get(partition, 0) for partition, offset in self._next.items()):
            return False
        for partition, mark in self.consumer.committed(list(line)).items():
            if mark.offset >= line[partition]:
                del line[partition]
        return not line

    def close(self) -> None:
        self.revoking()
        self.consumer.close()

    def assigned(self, partitions: Collection[int]) -> None:
        self._rebalanced(self._owned.union(partitions))

    def revoking(self) -> None:
        try:
            self.commit({})
        except MotamotError as error:
            log.warning("Some results will be published again: %s", error)

    def revoked(self, partitions: Collection[int]) -> None:
        for partition in partitions:
            self._next.pop(partition, None)
            self._uncommitted.pop(partition, None)
        self._rebalanced(self._owned.difference(partitions))

    def _rebalanced(self, owned: set[int]) -> None:
        self._adrift = True
        if owned != self._owned:
            self._owned = owned
            self._monitor.rebalanced()
            self._track()
            log.info("Owning partitions %s", sorted(owned))

    def _find_places(self) -> None:
        marks = self.consumer.committed(self._owned) | self._uncommitted
        places = self._cluster.admin.offsets(self._topic, self._owned - marks.keys(), EARLIEST)
        places |= {partition: mark.offset for partition, mark in marks.items()}
        self.consumer.seek(places)
        self._next, self._adrift = places, False
        self._track()

    def _track(self) -> None:
        self._survey.track({partition: self._next.get(partition) for partition in self._owned})
