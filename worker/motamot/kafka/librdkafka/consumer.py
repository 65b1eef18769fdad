"""Reading and committing on librdkafka."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import confluent_kafka as rd
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from motamot.kafka import failures, tuning
from motamot.kafka.broker import CommittedOffset, Fields, Group, Headers, Listener
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.librdkafka.common import build, failure, places_of, trying_to
from motamot.kafka.overrides import parse_overrides

# Its annotations allow None for fields that every fetched record has.
_MESSAGE: Any = Message


def _headers(record: Any) -> Headers | None:
    try:
        headers: Headers | None = record.headers()
    except SystemError:  # A name that is not UTF-8, which the protocol forbids.
        return None
    return headers


def _timestamp(record: Message) -> int:
    return record.timestamp()[1]


class Consumer:
    fields = Fields(
        _MESSAGE.key, _MESSAGE.value, _headers, _MESSAGE.partition, _MESSAGE.offset, _timestamp
    )

    def __init__(self, connection: ConnectionSettings, topic: str, group: Group | None) -> None:
        self._topic, self._group = topic, group
        self._reading = False
        self._passed: dict[int, int] = {}
        config: dict[str, object] = {
            # It insists on a group, but never joins this one or commits to it.
            "group.id": tuning.CLIENT_ID + ".reader",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
            "partition.assignment.strategy": "cooperative-sticky",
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
        config |= parse_overrides("--consumer-config", connection.consumer_config)
        self._client = build(rd.Consumer, connection, config)

    def subscribe(self, listener: Listener) -> None:
        def assigned(_: object, places: list[TopicPartition]) -> None:
            listener.assigned([place.partition for place in places])

        def lost(_: object, places: list[TopicPartition]) -> None:
            listener.revoked([place.partition for place in places])

        def revoked(_: object, places: list[TopicPartition]) -> None:
            listener.revoking()
            lost(_, places)

        self._reading = True
        self._client.subscribe([self._topic], on_assign=assigned, on_revoke=revoked, on_lost=lost)

    def assign(self, offsets: Mapping[int, int]) -> None:
        self._reading = True
        self._passed.clear()
        self._client.assign([TopicPartition(self._topic, *place) for place in offsets.items()])

    def take(self, count: int, timeout: float) -> list[Message]:
        with trying_to(f"read topic '{self._topic}'"):
            # Given a timeout, `consume` would wait until it had the whole count.
            records: list[Message] = self._client.consume(count, 0)
            if not records and timeout:
                records = self._client.consume(1, timeout)
                if records and count > 1:
                    records += self._client.consume(count - 1, 0)
        if any(map(_MESSAGE.error, records)):
            return [record for record in records if not self._is_event(record)]
        return records

    def _is_event(self, record: Any) -> bool:
        error = record.error()
        if error is None:
            return False
        if error.code() == KafkaError._PARTITION_EOF:
            self._passed[record.partition()] = record.offset()
        elif error.fatal() or error.code() == KafkaError._FATAL:
            fenced = "fenced" in error.str().lower()
            code = KafkaError.FENCED_INSTANCE_ID if fenced else None
            raise failures.FatalBrokerError(
                str(failures.failure("stay in the group", code, error.str()))
            )
        elif self._group or error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise failure(f"read topic '{self._topic}'", error)
        return True

    def passed(self, partitions: Collection[int]) -> dict[int, int]:
        return {key: self._passed[key] for key in partitions if key in self._passed}

    def seek(self, offsets: Mapping[int, int]) -> None:
        self._passed.clear()
        for place in offsets.items():
            try:
                self._client.seek(TopicPartition(self._topic, *place))
            except KafkaException as error:
                # One that it has not begun to fetch will begin at the committed offset.
                if error.args[0].code() != KafkaError._STATE:
                    raise failure(f"rewind topic '{self._topic}'", error.args[0]) from None

    def committed(self, partitions: Collection[int]) -> dict[int, CommittedOffset]:
        if not partitions:
            return {}
        wanted = [TopicPartition(self._topic, partition) for partition in partitions]
        timeout = tuning.ADMIN_SECONDS if self._reading else 2
        try:
            places = _checked(self._client.committed(wanted, timeout))
        except KafkaException as error:
            if not self._reading:
                self.take(1, 0)  # A forbidden group only times out here; polling gives the cause.
            raise failure("read the group's offsets", error.args[0]) from None
        return {
            p.partition: CommittedOffset(p.offset, p.metadata or "")
            for p in places
            if p.offset >= 0
        }

    def commit(self, marks: Mapping[int, CommittedOffset]) -> None:
        with trying_to("commit"):
            _checked(self._client.commit(offsets=places_of(self._topic, marks), asynchronous=False))

    def is_member(self) -> bool:
        return bool(self._client.memberid())

    def membership(self) -> object:
        return self._client.consumer_group_metadata()

    def close(self) -> None:
        with suppress(KafkaException):
            self._client.close()


def _checked(places: list[TopicPartition]) -> list[TopicPartition]:
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return places
