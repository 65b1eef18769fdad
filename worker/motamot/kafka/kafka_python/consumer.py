"""Reading and committing on kafka-python."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain, starmap
from operator import attrgetter

import kafka
from kafka import errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import MemberState

from motamot.kafka import failures, tuning
from motamot.kafka.broker import (
    Accessors,
    Commits,
    CommittedOffset,
    Group,
    Headers,
    Listener,
    Offsets,
    Position,
    Record,
    TopicPartition,
)
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.kafka_python.common import build, native, overrides, trying_to

_HEARTBEAT_LOG = logging.getLogger("kafka.coordinator.heartbeat")


class _Relay(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.listener: Listener | None = None
        self.assignor = CooperativeStickyAssignor()

    def on_partitions_assigned(self, assigned: Collection[kafka.TopicPartition]) -> None:
        if self.listener is not None:
            self.listener.assigned(list(starmap(TopicPartition, assigned)))

    def on_partitions_revoked(self, revoked: Collection[kafka.TopicPartition]) -> None:
        if self.listener is not None:
            self.listener.revoked(list(starmap(TopicPartition, revoked)))

    def on_partitions_lost(self, lost: Collection[kafka.TopicPartition]) -> None:
        # It would otherwise rejoin claiming partitions that others have since been given.
        self.assignor.member_assignment = None
        self.on_partitions_revoked(lost)


class _Fencing(logging.Handler):
    """When its static name is taken over, the client logs that and goes on without heartbeats."""

    def __init__(self, instance_id: str | None) -> None:
        super().__init__(logging.ERROR)
        self.happened, self._instance_id = False, instance_id

    def emit(self, record: logging.LogRecord) -> None:
        if "fenced" in str(record.msg) and self._instance_id in (record.args or ()):
            self.happened = True


class Consumer:
    accessors = Accessors(*map(attrgetter, Accessors._fields))

    def __init__(
        self, connection: ConnectionSettings, topics: Sequence[str], group: Group | None
    ) -> None:
        self.topics = topics
        self._reading = f"read topic '{','.join(topics)}'"
        self._relay = _Relay()
        self._unreadable: Position | None = None
        config: dict[str, object] = {
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "partition_assignment_strategy": [self._relay.assignor],
            "metrics_enabled": False,
            "metadata_max_age_ms": tuning.METADATA_MS,
            # A busy partition is not fetched again until a fetch of the idle ones has returned.
            # More at a time makes up for that, and stays compressed until it is taken.
            "fetch_max_bytes": 2 * tuning.FETCH_BYTES,
            "max_partition_fetch_bytes": 2 * tuning.FETCH_BYTES,
        }
        if group:
            config |= {
                "group_id": group.id,
                "group_instance_id": group.instance_id,
                "session_timeout_ms": round(group.session_timeout * 1000),
                "heartbeat_interval_ms": tuning.heartbeat_ms(group),
            }
        with trying_to("start the consumer"):
            self._client = build(kafka.KafkaConsumer, connection, config | overrides(connection)[0])
        self._fencing = _Fencing(group.instance_id if group else None)
        _HEARTBEAT_LOG.addHandler(self._fencing)

    def headers(self, records: Sequence[Record]) -> list[Headers | None]:
        return list(map(attrgetter("headers"), records))

    def subscribe(self, listener: Listener) -> None:
        self._relay.listener = listener
        self._client.subscribe(list(self.topics), listener=self._relay)
        # A leader shares out the partitions that it knows of, which would at first be none.
        for topic in self.topics:
            with trying_to(f"look up topic '{topic}'"):
                self._client.partitions_for_topic(topic)

    def assign(self, offsets: Offsets) -> None:
        self._client.assign(list(starmap(kafka.TopicPartition, offsets)))
        self.seek(offsets)

    def take(self, count: int, timeout: float) -> list[Record]:
        with trying_to(self._reading):
            if self._fencing.happened:
                raise errors.FencedInstanceIdError
            if self._unreadable:
                raise failures.Unreadable(self._unreadable)
            try:
                return list(chain.from_iterable(self._client.poll(timeout * 1000, count).values()))
            except failures.Unreadable as error:
                self._unreadable = error.position
                raise

    def passed(self, partitions: Collection[TopicPartition]) -> Offsets:
        with trying_to(self._reading):
            found = {
                key: self._client.position(kafka.TopicPartition(*key), 0) for key in partitions
            }
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def seek(self, offsets: Offsets) -> bool:
        self._unreadable = None
        for partition, offset in offsets.items():
            self._client.seek(kafka.TopicPartition(*partition), offset)
        return True

    def committed(self, partitions: Collection[TopicPartition]) -> Commits:
        commits, timeout = {}, tuning.COMMIT_SECONDS * 1000
        with trying_to("read the group's offsets"):
            for key in partitions:
                if found := self._client.committed(kafka.TopicPartition(*key), True, timeout):
                    commits[key] = CommittedOffset(
                        found.offset, (found.metadata or "").rstrip("\0")
                    )
        return commits

    def commit(self, commits: Commits) -> None:
        with trying_to("commit"):
            self._client.commit(native(commits), tuning.COMMIT_SECONDS * 1000)

    def is_member(self) -> bool:
        return bool(self._client.group_metadata().state == MemberState.STABLE)

    def membership(self) -> object:
        return self._client.group_metadata()

    def close(self) -> None:
        self._relay.listener = None
        _HEARTBEAT_LOG.removeHandler(self._fencing)
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=tuning.CLOSE_SECONDS * 1000)
