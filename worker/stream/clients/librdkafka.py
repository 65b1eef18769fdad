"""librdkafka, through confluent-kafka."""

import logging
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from time import monotonic
from typing import Any

import confluent_kafka as rd
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from worker.errors import MotamotError, SettingsError
from worker.stream import failures
from worker.stream.broker import EARLIEST, LATEST, Fields, Group, Headers, Listener, Mark, Topic
from worker.stream.clients import tuning
from worker.stream.clients.patience import within
from worker.stream.connection import ConnectionSettings
from worker.stream.overrides import parse_overrides

log = logging.getLogger("librdkafka")

_NETWORK_SETTINGS = ("api.", "broker.", "client.", "sasl.", "socket.", "ssl.")
# Its annotations allow None for fields that every fetched record has.
_MESSAGE: Any = Message


def _build(kind: Any, connection: ConnectionSettings, config: Mapping[str, object]) -> Any:
    shared = {
        "bootstrap.servers": ",".join(connection.servers),
        "client.id": tuning.CLIENT_ID,
        "security.protocol": connection.protocol,
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        # By default it forgets every broker in an outage, and may not find a coordinator again.
        "metadata.recovery.strategy": "none",
        "reconnect.backoff.max.ms": tuning.RECONNECT_MS,
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "logger": log,
        "log_level": 4,
    }
    if connection.uses_tls:
        connection.tls_context()  # Its errors name the file at fault.
        shared |= {
            "ssl.ca.location": connection.tls_ca_file,
            "ssl.certificate.location": connection.tls_certificate_file,
            "ssl.key.location": connection.tls_key_file or connection.tls_certificate_file,
            "ssl.key.password": connection.tls_key_password,
            "enable.ssl.certificate.verification": connection.tls_verify != "none",
            "ssl.endpoint.identification.algorithm": (
                "https" if connection.tls_verify == "full" else "none"
            ),
        }
    if connection.sasl_username:
        shared |= {
            "sasl.mechanism": connection.sasl_mechanism,
            "sasl.username": connection.sasl_username,
            "sasl.password": connection.sasl_password,
        }
    try:
        return kind(
            {key: value for key, value in (shared | dict(config)).items() if value is not None}
        )
    except KafkaException as error:
        raise SettingsError(f"librdkafka refuses a setting: {error.args[0].str()}") from None


def _failure(doing: str, error: KafkaError) -> MotamotError:
    lost = error.code() == KafkaError._ASSIGNMENT_LOST
    return failures.failure(
        doing, failures.ILLEGAL_GENERATION if lost else error.code(), error.str()
    )


@contextmanager
def _trying_to(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure(doing, error.args[0]) from None


@contextmanager
def _unwrapped() -> Iterator[None]:
    """A producer's fatal error comes wrapped, if reports of failed records were served after it."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KafkaException):
            raise cause from None
        raise


def _places(topic: str, marks: Mapping[int, Mark]) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, *mark) for partition, mark in marks.items()]


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        overrides = parse_overrides("--producer-config", connection.producer_config)
        overrides |= parse_overrides("--consumer-config", connection.consumer_config)
        self._errors: deque[KafkaError] = deque(maxlen=20)
        config = {
            key: value for key, value in overrides.items() if key.startswith(_NETWORK_SETTINGS)
        }
        quiet = {"error_cb": self._errors.append, "log_level": 0}
        self._client = _build(AdminClient, connection, config | quiet)
        self._connect(connection)

    def _connect(self, connection: ConnectionSettings) -> None:
        deadline = monotonic() + connection.connect_timeout
        answer = self._client.describe_cluster(request_timeout=connection.connect_timeout)
        hopeless = (KafkaError._AUTHENTICATION, KafkaError._SSL)
        while not answer.done() and monotonic() < deadline:
            self._client.poll(0.02)
            if refusals := [error for error in self._errors if error.code() in hopeless]:
                raise failures.unreachable(connection, refusals[0].str())
        if not answer.done() or answer.exception():
            causes = [e.str() for e in self._errors if e.code() != KafkaError._ALL_BROKERS_DOWN]
            raise failures.unreachable(connection, causes[-1] if causes else "no answer")

    def _await(self, doing: str, answer: Any) -> Any:
        self._client.poll(0)  # Its queue of errors would otherwise grow without end.
        with _trying_to(doing):
            return answer.result()

    def describe(self, topic: str) -> Topic | None:
        answer = self._client.describe_topics(
            rd.TopicCollection([topic]),
            include_authorized_operations=True,
            request_timeout=tuning.ADMIN_SECONDS,
        )[topic]
        if _code(answer) == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return None
        found = self._await(f"look up topic '{topic}'", answer)
        rights = frozenset(right.name for right in found.authorized_operations or ())
        return Topic(sorted(partition.id for partition in found.partitions), rights or None)

    def size_limit(self, topic: str) -> int | None:
        resource = ConfigResource(ResourceType.TOPIC, topic)
        answers = self._client.describe_configs([resource], request_timeout=tuning.ADMIN_SECONDS)
        answer = answers[resource]
        limit = None if _code(answer) else answer.result().get("max.message.bytes")
        return int(limit.value) if limit else None

    def create(self, topic: str, partitions: int) -> None:
        wanted = [NewTopic(topic, partitions)]
        answer = self._client.create_topics(wanted, request_timeout=tuning.ADMIN_SECONDS)[topic]
        if _code(answer) != KafkaError.TOPIC_ALREADY_EXISTS:
            self._await(f"create topic '{topic}'", answer)

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        specs: Any = OffsetSpec
        named = {EARLIEST: specs.earliest(), LATEST: specs.latest()}
        spec = named.get(when) or specs.for_timestamp(when)
        answers = self._client.list_offsets(
            {TopicPartition(topic, partition): spec for partition in partitions},
            isolation_level=rd.IsolationLevel.READ_COMMITTED,
            request_timeout=tuning.ADMIN_SECONDS,
        )
        return {
            place.partition: self._await(f"look up the offsets of '{topic}'", answer).offset
            for place, answer in answers.items()
        }

    def close(self) -> None:
        self._client = None


def _code(answer: Any) -> int | None:
    error = answer.exception()
    return error.args[0].code() if error else None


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
        self._client = _build(rd.Consumer, connection, config)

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
        with _trying_to(f"read topic '{self._topic}'"):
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
            raise failures.Refusal(str(failures.failure("stay in the group", code, error.str())))
        elif self._group or error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise _failure(f"read topic '{self._topic}'", error)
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
                    raise _failure(f"rewind topic '{self._topic}'", error.args[0]) from None

    def committed(self, partitions: Collection[int]) -> dict[int, Mark]:
        if not partitions:
            return {}
        wanted = [TopicPartition(self._topic, partition) for partition in partitions]
        timeout = tuning.ADMIN_SECONDS if self._reading else 2
        try:
            places = _checked(self._client.committed(wanted, timeout))
        except KafkaException as error:
            if not self._reading:
                self.take(1, 0)  # A forbidden group only times out here; polling gives the cause.
            raise _failure("read the group's offsets", error.args[0]) from None
        return {p.partition: Mark(p.offset, p.metadata or "") for p in places if p.offset >= 0}

    def commit(self, marks: Mapping[int, Mark]) -> None:
        with _trying_to("commit"):
            _checked(self._client.commit(offsets=_places(self._topic, marks), asynchronous=False))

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


class Producer:
    def __init__(
        self,
        connection: ConnectionSettings,
        *,
        write_bytes: int,
        transactional_id: str | None,
        compression: str | None,
    ) -> None:
        errors = self._errors = list[KafkaError]()
        self._in_transaction = False
        config: dict[str, object] = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "compression.type": compression,
            "linger.ms": tuning.LINGER_MS,
            "batch.size": write_bytes,
            "message.max.bytes": tuning.RECORD_BYTES,
            # One batch is all that is ever queued.
            "queue.buffering.max.messages": 2**31 - 1,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
        }
        if transactional_id:
            config |= {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": tuning.TRANSACTION_MS,
                # Each transaction is first turned away while the one before it is being closed.
                "retry.backoff.ms": 10,
            }
        else:
            config["message.timeout.ms"] = tuning.WRITE_SECONDS * 1000
        config |= parse_overrides("--producer-config", connection.producer_config)
        self._client = _build(rd.Producer, connection, config)
        with _trying_to("start the producer"):
            if transactional_id:
                client, seconds = self._client, tuning.ADMIN_SECONDS
                within(seconds + 1, "start the producer", lambda: client.init_transactions(seconds))

    def store(
        self,
        topic: str,
        keys: Sequence[bytes | str | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
    ) -> None:
        produce = self._client.produce
        try:
            if headers is None:
                deque(map(produce, repeat(topic), values, keys), maxlen=0)
            else:
                for key, value, pairs in zip(keys, values, headers, strict=True):
                    produce(topic, value, key, headers=pairs)
            with _unwrapped():
                if self._client.flush(tuning.WRITE_SECONDS + 1):
                    raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))
        except KafkaException as error:
            with suppress(KafkaException), _unwrapped():
                self._client.poll(0)
            self._errors.append(error.args[0])
        if self._errors and self._in_transaction:
            # The records say only that they were purged. Any transactional call says why.
            try:
                self._client.begin_transaction()
            except KafkaException as error:
                self._errors.append(error.args[0])
        if self._errors:
            kinds = {error.code(): error for error in self._errors}.values()
            causes = [_failure(f"write to topic '{topic}'", error) for error in kinds]
            # One refused record makes its neighbours fail too, for lesser reasons.
            raise max(causes, key=lambda cause: isinstance(cause, failures.Refusal))

    def begin(self) -> None:
        with _trying_to("begin a transaction"):
            self._client.begin_transaction()
        self._in_transaction = True

    def commit(self, topic: str, marks: Mapping[int, Mark], membership: object) -> None:
        client = self._client

        def commit() -> None:
            client.send_offsets_to_transaction(_places(topic, marks), membership)
            client.commit_transaction()

        with _trying_to("commit"), _unwrapped():
            within(tuning.ADMIN_SECONDS, "commit", commit)
        self._in_transaction = False

    def close(self) -> None:
        client, self._client = self._client, None
        with suppress(KafkaException, failures.Setback), _unwrapped():
            client.purge()
            client.poll(0)
            if self._in_transaction:
                seconds = tuning.ABORT_SECONDS
                within(seconds, "abort", lambda: client.abort_transaction(seconds))
