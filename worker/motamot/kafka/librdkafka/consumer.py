"""Reading and committing on librdkafka."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import confluent_kafka as rd
from confluent_kafka import KafkaError, KafkaException, Message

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
    TopicPartition,
)
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.librdkafka.common import build, failure, native, trying_to

# Its annotations allow None for fields that every fetched record has.
_MESSAGE: Any = Message
_UNREADABLE = (KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG)


def _timestamp(record: Message) -> int:
    return record.timestamp()[1]


class Consumer:
    accessors = Accessors(
        _MESSAGE.key,
        _MESSAGE.value,
        _MESSAGE.topic,
        _MESSAGE.partition,
        _MESSAGE.offset,
        _timestamp,
    )

    def __init__(
        self, connection: ConnectionSettings, topics: Sequence[str], group: Group | None
    ) -> None:
        self.topics, self._group = topics, group
        self._reading = False
        self._listener: Listener | None = None
        self._passed: Offsets = {}
        self._unreadable: Position | None = None
        config: dict[str, object] = {
            # It insists on a group, but never joins this one or commits to it.
            "group.id": tuning.CLIENT_ID + ".reader",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
            "partition.assignment.strategy": "cooperative-sticky",
            "topic.metadata.refresh.interval.ms": tuning.METADATA_MS,
            # It would follow the interval, and a short outage would then empty the cache.
            "metadata.max.age.ms": 900_000,
            "check.crcs": True,
            # The one way to learn of offsets that hold no record, such as transactions' markers.
            "enable.partition.eof": True,
            "fetch.max.bytes": tuning.FETCH_BYTES,
            "queued.max.messages.kbytes": 3 * tuning.FETCH_BYTES // 1024,
            "queued.min.messages": 20_000,
            # A full queue otherwise stops fetching for a second.
            "fetch.queue.backoff.ms": 10,
        }
        if group:
            config |= {
                "group.id": group.id,
                "group.instance.id": group.instance_id,
                "session.timeout.ms": round(group.session_timeout * 1000),
                "heartbeat.interval.ms": tuning.heartbeat_ms(group),
            }
        self._client = build(rd.Consumer, connection, config | connection.overrides()[0])

    def headers(self, records: Sequence[Message]) -> list[Headers | None]:
        headers: list[Headers | None] = []
        remaining = map(_MESSAGE.headers, records)
        while len(headers) < len(records):
            try:
                headers.extend(remaining)
            except (SystemError, UnicodeError):
                headers.append(None)  # A name is not UTF-8, which the protocol forbids.
        return headers

    def subscribe(self, listener: Listener) -> None:
        def assigned(_: object, partitions: list[rd.TopicPartition]) -> None:
            if self._listener is not None:
                self._listener.assigned(list(map(_ours, partitions)))

        def lost(_: object, partitions: list[rd.TopicPartition]) -> None:
            if self._listener is not None:
                self._listener.revoked(list(map(_ours, partitions)))

        def revoked(_: object, partitions: list[rd.TopicPartition]) -> None:
            if self._listener is not None:
                self._listener.revoking()
            lost(_, partitions)

        self._reading, self._listener = True, listener
        self._client.subscribe(
            list(self.topics), on_assign=assigned, on_revoke=revoked, on_lost=lost
        )

    def assign(self, offsets: Offsets) -> None:
        self._reading, self._passed, self._unreadable = True, {}, None
        self._client.assign([rd.TopicPartition(*key, offset) for key, offset in offsets.items()])

    def take(self, count: int, timeout: float) -> list[Message]:
        if self._unreadable:
            raise failures.Unreadable(self._unreadable)
        try:
            # Given a timeout, `consume` would wait until it had the whole count.
            records: list[Message] = self._client.consume(count, 0)
            if not records and timeout:
                records = self._client.consume(1, timeout)
                if records and count > 1:
                    records += self._client.consume(count - 1, 0)
        except KafkaException as error:
            raise failure("read", error.args[0]) from None
        if not any(map(_MESSAGE.error, records)):
            return records
        kept = []
        for record in records:
            if record.error() is None:
                kept.append(record)
            elif not self._read_past(record):
                break
        return kept

    def _read_past(self, event: Any) -> bool:
        error, topic = event.error(), event.topic()
        if error.code() == KafkaError._PARTITION_EOF:
            self._passed[TopicPartition(topic, event.partition())] = event.offset()
        elif error.code() in _UNREADABLE and event.offset() is not None:
            self._unreadable = Position(topic, event.partition(), event.offset())
            return False
        elif error.fatal() or error.code() == KafkaError._FATAL:
            fenced = "fenced" in error.str().lower()
            code = KafkaError.FENCED_INSTANCE_ID if fenced else None
            raise failures.FatalBrokerError(
                str(failures.failure("stay in the group", code, error.str()))
            )
        elif self._group or error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise failure(f"read topic '{topic or ','.join(self.topics)}'", error)
        return True

    def passed(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {key: self._passed[key] for key in partitions if key in self._passed}

    def seek(self, offsets: Offsets) -> bool:
        self._passed, self._unreadable, all_sought = {}, None, True
        for partition, offset in offsets.items():
            try:
                self._client.seek(rd.TopicPartition(*partition, offset))
            except KafkaException as error:
                if error.args[0].code() != KafkaError._STATE:
                    raise failure(f"rewind {partition}", error.args[0]) from None
                all_sought = False
        return all_sought

    def committed(self, partitions: Collection[TopicPartition]) -> Commits:
        if not partitions:
            return {}
        wanted = [rd.TopicPartition(*partition) for partition in partitions]
        timeout = tuning.COMMIT_SECONDS if self._reading else 2
        try:
            found = _checked(self._client.committed(wanted, timeout))
        except KafkaException as error:
            if not self._reading:
                self.take(1, 0)  # A forbidden group only times out here; polling gives the cause.
            raise failure("read the group's offsets", error.args[0]) from None
        return {_ours(p): CommittedOffset(p.offset, _metadata(p)) for p in found if p.offset >= 0}

    def commit(self, commits: Commits) -> None:
        with trying_to("commit"):
            _checked(self._client.commit(offsets=native(commits), asynchronous=False))

    def is_member(self) -> bool:
        return bool(self._client.memberid())

    def membership(self) -> object:
        return self._client.consumer_group_metadata()

    def close(self) -> None:
        self._listener = None
        with suppress(KafkaException):
            self._client.close()


def _ours(partition: rd.TopicPartition) -> TopicPartition:
    return TopicPartition(partition.topic, partition.partition)


def _metadata(partition: rd.TopicPartition) -> str:
    """It reads on to the first NUL, past the end of metadata that was stored without one."""
    try:
        return partition.metadata or ""
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")


def _checked(partitions: list[rd.TopicPartition]) -> list[rd.TopicPartition]:
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions
