"""Reading and committing on kafka-python."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import chain
from operator import attrgetter

import kafka
from kafka import TopicPartition, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import MemberState

from motamot.kafka import failures, tuning
from motamot.kafka.broker import CommittedOffset, Fields, Group, Listener, Record
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.kafka_python.common import (
    build,
    consumer_overrides,
    places_of,
    trying_to,
)

_HEARTBEAT_LOG = logging.getLogger("kafka.coordinator.heartbeat")


class _Relay(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, listener: Listener, assignor: CooperativeStickyAssignor) -> None:
        self._listener, self._assignor = listener, assignor

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._listener.assigned([place.partition for place in assigned])

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._listener.revoked([place.partition for place in revoked])

    def on_partitions_lost(self, lost: Collection[TopicPartition]) -> None:
        # It would otherwise rejoin claiming partitions that others have since been given.
        self._assignor.member_assignment = None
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
    fields = Fields(*map(attrgetter, Fields._fields))

    def __init__(self, connection: ConnectionSettings, topic: str, group: Group | None) -> None:
        self._topic = topic
        self._assignor = CooperativeStickyAssignor()
        config: dict[str, object] = {
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "partition_assignment_strategy": [self._assignor],
            "metrics_enabled": False,
            # Bounds how long a leader that missed an update can leave partitions unassigned.
            "metadata_max_age_ms": 30_000,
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
            config |= consumer_overrides(connection)
            self._client = build(kafka.KafkaConsumer, connection, config)
        self._fencing = _Fencing(group.instance_id if group else None)
        _HEARTBEAT_LOG.addHandler(self._fencing)

    def subscribe(self, listener: Listener) -> None:
        self._client.subscribe([self._topic], listener=_Relay(listener, self._assignor))
        # A leader shares out the partitions that it knows of, which would at first be none.
        with trying_to(f"look up topic '{self._topic}'"):
            self._client.partitions_for_topic(self._topic)

    def assign(self, offsets: Mapping[int, int]) -> None:
        self._client.assign([TopicPartition(self._topic, partition) for partition in offsets])
        self.seek(offsets)

    def take(self, count: int, timeout: float) -> list[Record]:
        with trying_to(f"read topic '{self._topic}'"):
            if self._fencing.happened:
                raise errors.FencedInstanceIdError
            try:
                return list(chain.from_iterable(self._client.poll(timeout * 1000, count).values()))
            except errors.CorruptRecordError as error:
                # Polling again would spin for ever on the same record.
                raise failures.FatalBrokerError(
                    f"kafka-python cannot read a record of '{self._topic}': it is damaged, or the "
                    "name of a header is not UTF-8. --client librdkafka reads past such a name."
                ) from error

    def passed(self, partitions: Collection[int]) -> dict[int, int]:
        with trying_to(f"read topic '{self._topic}'"):
            found = {
                partition: self._client.position(TopicPartition(self._topic, partition), 0)
                for partition in partitions
            }
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def seek(self, offsets: Mapping[int, int]) -> None:
        for partition, offset in offsets.items():
            self._client.seek(TopicPartition(self._topic, partition), offset)

    def committed(self, partitions: Collection[int]) -> dict[int, CommittedOffset]:
        marks = {}
        with trying_to("read the group's offsets"):
            for partition in partitions:
                place = TopicPartition(self._topic, partition)
                if found := self._client.committed(place, True, tuning.ADMIN_SECONDS * 1000):
                    # confluent-kafka stores a note with the NUL that ends it in C.
                    marks[partition] = CommittedOffset(
                        found.offset, (found.metadata or "").rstrip("\0")
                    )
        return marks

    def commit(self, marks: Mapping[int, CommittedOffset]) -> None:
        with trying_to("commit"):
            self._client.commit(places_of(self._topic, marks))

    def is_member(self) -> bool:
        return bool(self._client.group_metadata().state == MemberState.STABLE)

    def membership(self) -> object:
        return self._client.group_metadata()

    def close(self) -> None:
        _HEARTBEAT_LOG.removeHandler(self._fencing)
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=2000)
