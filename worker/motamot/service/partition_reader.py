"""This replica's share of the input: which partitions it owns, and how far it is in each."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from motamot.errors import MotamotError
from motamot.kafka.batch import Batch, OffsetRange
from motamot.kafka.broker import (
    EARLIEST,
    LATEST,
    Commits,
    Group,
    Offsets,
    TopicPartition,
    parse_start,
)
from motamot.kafka.cluster import Cluster
from motamot.kafka.failures import (
    FatalBrokerError,
    Rebalanced,
    RetriableError,
    Unreadable,
    within,
)
from motamot.kafka.reader import offset_after
from motamot.kafka.tuning import CLOSE_SECONDS
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.service.lag_poller import LagPoller, report_skipped
from motamot.service.settings import StreamSettings
from motamot.service.topics import Topics

log = logging.getLogger(__name__)

# kafka-python joins again if a join ends between two polls. This does not divide the three seconds
# that brokers take over a group's first join.
POLL_SECONDS = 0.7


class PendingBatch(NamedTuple):
    """A batch, and what may be committed once all of it is stored."""

    batch: Batch
    commits: Commits
    gaps: list[OffsetRange]


class PartitionReader:
    def __init__(
        self,
        cluster: Cluster,
        settings: StreamSettings,
        topics: Topics,
        lag: LagPoller,
        monitor: Monitor,
    ) -> None:
        self._cluster, self._settings, self._topics = cluster, settings, topics
        self._lag, self._monitor = lag, monitor
        self._group = Group(settings.group_id, settings.group_instance_id, settings.session_timeout)
        self._changes = topics.changes
        self.consumer = cluster.consumer(topics.inputs, self._group)
        self._owned: set[TopicPartition] = set()
        self._next: Offsets = {}
        self._starts: Commits = {}
        """Where --start-from puts the partitions of a topic that is new to the group."""
        self._never_committed: Collection[TopicPartition] = ()
        self._uncommitted: Commits = {}
        self._needs_seek = True
        self._limit = settings.batch_limit
        self._taken = 0
        self._stops: Commits = {}

    def join(self) -> None:
        start, cluster = parse_start(self._settings.start_from), self._cluster
        partitions = [
            key for topic in self._topics.inputs for key in self._topics.partitions(topic)
        ]
        known = {key.topic for key in cluster.retrying(lambda: self.consumer.committed(partitions))}
        if start != EARLIEST and (new := [key for key in partitions if key.topic not in known]):
            self._starts = self._stamped(cluster.offsets(new, start))
            # Stored at once, or a restart before the first record would start later still. A group
            # that has members takes that only from a member, so then it waits for the first poll.
            with suppress(Rebalanced):
                self.consumer.commit(self._starts)
        if self._settings.stop_at_end:
            firsts, ends = (cluster.offsets(partitions, when) for when in (EARLIEST, LATEST))
            self._stops = self._stamped(
                {key: end for key, end in ends.items() if end > firsts[key]}
            )
        cluster.retrying(lambda: self.consumer.subscribe(self))

    def is_outdated(self) -> bool:
        """A topic was made again, or the brokers have moved: `reconnect`."""
        return self._changes != self._topics.changes

    def reconnect(self) -> None:
        changes = self._topics.changes
        old, self.consumer = self.consumer, self._cluster.consumer(self._topics.inputs, self._group)
        with suppress(RetriableError):
            within(CLOSE_SECONDS + 1, "leave the group", old.close)
        self.revoked(list(self._owned))
        self._starts, self._stops = self._current(self._starts), self._current(self._stops)
        self.consumer.subscribe(self)
        self._changes = changes

    def poll(self, limit: int) -> PendingBatch:
        if self._needs_seek and self.consumer.is_member():
            self._find_positions()
        try:
            batch = Batch.take(self.consumer, min(limit, self._limit), POLL_SECONDS)
        except Unreadable as error:
            return self._skip(error)
        if self._needs_seek or not self.consumer.is_member():
            # It may hold records from both sides of a rebalance. They will be fetched again.
            return self.put_back()
        self._taken = len(batch)
        reached, gaps = self._follow(batch.ranges())
        # Monitors, and KEDA, take a partition with no commit for one that is behind.
        reached = {
            partition: self._next[partition] for partition in self._never_committed
        } | reached
        commits = self._stamped(reached)
        if commits:
            self._topics.confirm()
        return self.put_back() if self.is_outdated() else PendingBatch(batch, commits, gaps)

    def put_back(self) -> PendingBatch:
        """Read again all that was taken and is not stored. Returns an empty batch in its place."""
        self._needs_seek = True
        return PendingBatch(Batch(self.consumer), {}, [])

    def stay_in_group(self, pending: PendingBatch) -> bool:
        """Poll in the middle of a long batch. False while a rebalance needs more polls."""
        self.put_back()
        try:
            self.consumer.take(1, 0 if self.consumer.is_member() else POLL_SECONDS)
        except Unreadable:
            self.consumer.seek({})
        if self.is_outdated() or not pending.commits.keys() <= self._next.keys():
            raise Rebalanced("a partition moved while its records were being labelled.")
        return self.consumer.is_member()

    def advance(self, pending: PendingBatch) -> None:
        """All of the batch is stored."""
        self._lag.note_turn(pending.gaps)
        if pending.commits:
            self._next |= {key: commit.offset for key, commit in pending.commits.items()}
            self._never_committed = ()
            self._track()
            self._limit = min(self._limit + self._limit // 4 + 1, self._settings.batch_limit)

    def commit(self, commits: Commits) -> bool:
        """False if there was nothing to commit. If it raises, these go with the next one."""
        self._uncommitted |= commits
        if not (commits or (self._uncommitted and self.consumer.is_member())):
            return False
        self.consumer.commit(self._uncommitted)
        self._uncommitted = {}
        return True

    def slow_down(self) -> None:
        """The last batch failed, perhaps because it took too long: halve the next."""
        if self._taken:
            self._limit, self._taken = (self._taken + 1) // 2, 0

    def is_idle(self) -> bool:
        """In the group, with nothing left to do."""
        return not (self._needs_seek or self._uncommitted or self._lag.behind())

    def is_finished(self) -> bool:
        """Asks about the whole group, since a partition may be on its way to this replica."""
        if not self._settings.stop_at_end or self._needs_seek:
            return False
        stops = self._stops
        if any(key in stops and offset < stops[key].offset for key, offset in self._next.items()):
            return False
        for partition, commit in self._current(self.consumer.committed(list(stops))).items():
            if commit.offset >= stops[partition].offset:
                del stops[partition]
        return not stops

    def close(self) -> None:
        self.revoking()
        self.consumer.close()

    def assigned(self, partitions: Collection[TopicPartition]) -> None:
        self._rebalanced(self._owned.union(partitions))

    def revoking(self) -> None:
        try:
            self.commit({})
        except MotamotError as error:
            log.warning("Some results will be published again: %s", error)

    def revoked(self, partitions: Collection[TopicPartition]) -> None:
        for partition in partitions:
            self._next.pop(partition, None)
            self._uncommitted.pop(partition, None)
        self._rebalanced(self._owned.difference(partitions))

    def _rebalanced(self, owned: set[TopicPartition]) -> None:
        self._needs_seek = True
        if owned != self._owned:
            self._owned = owned
            self._monitor.count(catalogue.REBALANCES)
            self._track()
            log.info("Owning partitions [%s]", ", ".join(map(str, sorted(owned))))

    def _follow(self, ranges: list[OffsetRange]) -> tuple[Offsets, list[OffsetRange]]:
        """How far these records take each partition, and the offsets on the way that held none."""
        quiet = self._lag.behind().keys() - {each.partition for each in ranges}
        for partition, offset in self.consumer.passed(quiet).items():
            if offset > self._next[partition]:
                ranges.append(OffsetRange(partition, offset, offset))
        reached: Offsets = {}
        gaps = []
        for partition, start, stop in ranges:
            expected = reached.get(partition, self._next[partition])
            if start > expected:
                gaps.append(OffsetRange(partition, expected, start))
            elif start < expected:
                log.warning("Partition %s went back from %d to %d", str(partition), expected, start)
            reached[partition] = stop
        return reached, gaps

    def _find_positions(self) -> None:
        owned = self._owned
        if not all(map(self._topics.exists, owned)):
            self._topics.refresh()
            if not all(map(self._topics.exists, owned)):
                return  # Until the group takes a deleted topic's partitions away.
        stored = self.consumer.committed(owned) | self._uncommitted
        commits = self._current(stored)
        new = owned - commits.keys()
        starts = {key: self._starts[key] for key in new & self._starts.keys()}
        with self._cluster.admin() as admin:
            positions = admin.offsets(new - starts.keys(), EARLIEST)
        positions |= {key: commit.offset for key, commit in (commits | starts).items()}
        # A partition that cannot be sought yet starts at the group's commit, or else its earliest.
        is_right_anyway = not starts and commits == stored
        sought = self.consumer.seek(positions)
        self._needs_seek = not (sought or is_right_anyway)
        self._next = positions
        self._never_committed = new
        self._track()

    def _skip(self, error: Unreadable) -> PendingBatch:
        position, was_lost = error.position, self._needs_seek
        nothing = self.put_back()
        self.consumer.seek({})
        if was_lost:
            return nothing
        if str(position) not in self._settings.skip:
            raise FatalBrokerError(f"{error} To go on without its records, pass --skip {position}")
        partition, after = position.topic_partition, offset_after(self._cluster, position)
        report_skipped(self._monitor, partition, after - position.offset, "they cannot be read")
        return nothing._replace(commits=self._stamped({partition: after}))

    def _stamped(self, offsets: Offsets) -> Commits:
        return {key: self._topics.stamp(key, offset) for key, offset in offsets.items()}

    def _current(self, commits: Commits) -> Commits:
        return {
            key: commit for key, commit in commits.items() if self._topics.is_current(key, commit)
        }

    def _track(self) -> None:
        self._lag.track({partition: self._next.get(partition) for partition in self._owned})
