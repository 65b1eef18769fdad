"""kafka-python."""

import ast
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import kafka
from kafka import OffsetAndMetadata, TopicPartition, errors
from kafka.admin import ConfigResource
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import MemberState

from worker.errors import MotamotError, SettingsError
from worker.stream import failures
from worker.stream.broker import Fields, Group, Headers, Listener, Mark, Record, Topic
from worker.stream.clients import tuning
from worker.stream.clients.partitioning import LONGEST_KEY, partitions_of
from worker.stream.clients.patience import within
from worker.stream.connection import ConnectionSettings
from worker.stream.overrides import parse_overrides

_WORTH_AN_ARRAY = 16
_HEARTBEAT_LOG = logging.getLogger("kafka.coordinator.heartbeat")


def _overrides(flag: str, pairs: tuple[str, ...], kind: Any) -> dict[str, object]:
    overrides: dict[str, object] = {}
    for key, text in parse_overrides(flag, pairs).items():
        if key not in kind.DEFAULT_CONFIG:
            raise SettingsError(
                f"{flag}: kafka-python has no setting {key}. Its names are like client_id; "
                "those with dots are for --client librdkafka."
            )
        default = kind.DEFAULT_CONFIG[key]
        value: object = text
        if not (isinstance(default, str) or key.startswith(("client_", "sasl_"))):
            with suppress(ValueError, SyntaxError):
                value = ast.literal_eval(text.capitalize())
        if isinstance(default, int | float) and not isinstance(value, int | float):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise SettingsError(f"{flag}: {key} takes {wanted}.")
        overrides[key] = value
    return overrides


def _consumer_overrides(connection: ConnectionSettings) -> dict[str, object]:
    return _overrides("--consumer-config", connection.consumer_config, kafka.KafkaConsumer)


def _producer_overrides(connection: ConnectionSettings) -> dict[str, object]:
    return _overrides("--producer-config", connection.producer_config, kafka.KafkaProducer)


def _build(kind: Any, connection: ConnectionSettings, config: Mapping[str, object]) -> Any:
    shared: dict[str, object] = {
        "bootstrap_servers": connection.servers,
        "bootstrap_timeout_ms": round(connection.connect_timeout * 1000),
        "client_id": tuning.CLIENT_ID,
        "security_protocol": connection.protocol,
        "reconnect_backoff_max_ms": tuning.RECONNECT_MS,
    }
    if connection.uses_tls:
        shared["ssl_context"] = connection.tls_context()
        shared["ssl_check_hostname"] = connection.tls_verify == "full"
    if connection.sasl_username:
        shared["sasl_mechanism"] = connection.sasl_mechanism
        shared["sasl_plain_username"] = connection.sasl_username
        shared["sasl_plain_password"] = connection.sasl_password
    shared |= config
    if connection.protocol.startswith("SASL") and "sasl_mechanism" not in shared:
        raise SettingsError(f"{connection.protocol} needs --sasl-username.")
    try:
        return kind(**shared)
    except (errors.KafkaConfigurationError, TypeError, ValueError) as error:
        raise SettingsError(f"kafka-python refuses a setting: {error}") from None


def _failure(doing: str, error: Exception) -> MotamotError:
    refused = isinstance(error, errors.CommitFailedError)
    code = failures.ILLEGAL_GENERATION if refused else getattr(error, "errno", None)
    unheard = isinstance(error, errors.NodeNotReadyError)
    return failures.failure(doing, code, "no broker can be reached" if unheard else str(error))


@contextmanager
def _trying_to(doing: str) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        raise _failure(doing, error) from None


def _places(topic: str, marks: Mapping[int, Mark]) -> dict[TopicPartition, OffsetAndMetadata]:
    return {TopicPartition(topic, key): OffsetAndMetadata(*mark) for key, mark in marks.items()}


class _Complaints(logging.Handler):
    """Keeps the client's reasons for not connecting, which it logs but does not raise."""

    cause = "no answer"

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            # The last attempt is cut short by our own timeout, which explains nothing.
            late = isinstance(argument, errors.KafkaTimeoutError | errors.RequestTimedOutError)
            if isinstance(argument, Exception) and not late:
                self.cause = str(argument)


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        overrides = _producer_overrides(connection) | _consumer_overrides(connection)
        known = kafka.KafkaAdminClient.DEFAULT_CONFIG
        config = {key: value for key, value in overrides.items() if key in known}
        config["request_timeout_ms"] = tuning.ADMIN_SECONDS * 1000
        log, complaints = logging.getLogger("kafka"), _Complaints(logging.WARNING)
        log.addHandler(complaints)
        log.propagate = False
        try:
            self._client = _build(kafka.KafkaAdminClient, connection, config)
        except errors.KafkaTimeoutError:
            raise failures.unreachable(connection, complaints.cause) from None
        except (errors.KafkaError, OSError) as error:
            raise failures.unreachable(connection, str(error)) from None
        finally:
            log.propagate = True
            log.removeHandler(complaints)

    def describe(self, topic: str) -> Topic | None:
        with _trying_to(f"look up topic '{topic}'"):
            (found,) = self._client.describe_topics([topic])
            if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                return None
            if found["error_code"]:
                raise errors.for_code(found["error_code"])()
        partitions = sorted(partition["partition_index"] for partition in found["partitions"])
        return Topic(partitions, frozenset(found.get("authorized_operations") or ()) or None)

    def size_limit(self, topic: str) -> int | None:
        resource = ConfigResource("topic", topic, ["max.message.bytes"])
        try:
            configs = self._client.describe_configs([resource], config_filter="all")
        except (errors.KafkaError, OSError):
            return None
        limit = configs["topic"][topic].get("max.message.bytes")
        return int(limit["value"]) if limit else None

    def create(self, topic: str, partitions: int) -> None:
        with _trying_to(f"create topic '{topic}'"), suppress(errors.TopicAlreadyExistsError):
            self._client.create_topics({topic: {"num_partitions": partitions}})

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        wanted = {TopicPartition(topic, partition): when for partition in partitions}
        with _trying_to(f"look up the offsets of '{topic}'"):
            found = self._client.list_partition_offsets(wanted, "read_committed")
        return {place.partition: answer.offset for place, answer in found.items()}

    def close(self) -> None:
        self._client.close()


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
        with _trying_to("start the consumer"):
            config |= _consumer_overrides(connection)
            self._client = _build(kafka.KafkaConsumer, connection, config)
        self._fencing = _Fencing(group.instance_id if group else None)
        _HEARTBEAT_LOG.addHandler(self._fencing)

    def subscribe(self, listener: Listener) -> None:
        self._client.subscribe([self._topic], listener=_Relay(listener, self._assignor))
        # A leader shares out the partitions that it knows of, which would at first be none.
        with _trying_to(f"look up topic '{self._topic}'"):
            self._client.partitions_for_topic(self._topic)

    def assign(self, offsets: Mapping[int, int]) -> None:
        self._client.assign([TopicPartition(self._topic, partition) for partition in offsets])
        self.seek(offsets)

    def take(self, count: int, timeout: float) -> list[Record]:
        with _trying_to(f"read topic '{self._topic}'"):
            if self._fencing.happened:
                raise errors.FencedInstanceIdError
            try:
                return list(chain.from_iterable(self._client.poll(timeout * 1000, count).values()))
            except errors.CorruptRecordError as error:
                # Polling again would spin for ever on the same record.
                raise failures.Refusal(
                    f"kafka-python cannot read a record of '{self._topic}': it is damaged, or the "
                    "name of a header is not UTF-8. --client librdkafka reads past such a name."
                ) from error

    def passed(self, partitions: Collection[int]) -> dict[int, int]:
        with _trying_to(f"read topic '{self._topic}'"):
            found = {
                partition: self._client.position(TopicPartition(self._topic, partition), 0)
                for partition in partitions
            }
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def seek(self, offsets: Mapping[int, int]) -> None:
        for partition, offset in offsets.items():
            self._client.seek(TopicPartition(self._topic, partition), offset)

    def committed(self, partitions: Collection[int]) -> dict[int, Mark]:
        marks = {}
        with _trying_to("read the group's offsets"):
            for partition in partitions:
                place = TopicPartition(self._topic, partition)
                if found := self._client.committed(place, True, tuning.ADMIN_SECONDS * 1000):
                    # confluent-kafka stores a note with the NUL that ends it in C.
                    marks[partition] = Mark(found.offset, (found.metadata or "").rstrip("\0"))
        return marks

    def commit(self, marks: Mapping[int, Mark]) -> None:
        with _trying_to("commit"):
            self._client.commit(_places(self._topic, marks))

    def is_member(self) -> bool:
        return bool(self._client.group_metadata().state == MemberState.STABLE)

    def membership(self) -> object:
        return self._client.group_metadata()

    def close(self) -> None:
        _HEARTBEAT_LOG.removeHandler(self._fencing)
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=2000)


class Producer:
    def __init__(
        self,
        connection: ConnectionSettings,
        *,
        write_bytes: int,
        transactional_id: str | None,
        compression: str | None,
    ) -> None:
        self._in_transaction = False
        config: dict[str, object] = {
            "enable_idempotence": True,
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "compression_type": compression,
            "linger_ms": tuning.LINGER_MS,
            "batch_size": write_bytes,
            "max_request_size": tuning.RECORD_BYTES,
            "max_block_ms": tuning.ADMIN_SECONDS * 1000,
        }
        if transactional_id:
            config |= {
                "transactional_id": transactional_id,
                "transaction_timeout_ms": tuning.TRANSACTION_MS,
                # Each transaction is first turned away while the one before it is being closed.
                "retry_backoff_ms": 10,
            }
        with _trying_to("start the producer"):
            config |= _producer_overrides(connection)
            self._client = _build(kafka.KafkaProducer, connection, config)
            if transactional_id:
                try:
                    if self._client.config["api_version"] < (2, 5):
                        raise failures.Refusal("transactions need Kafka 2.5 or later to be safe.")
                    self._client.init_transactions()
                except (errors.KafkaError, failures.Refusal):
                    self.close()
                    raise

    def store(
        self,
        topic: str,
        keys: Sequence[bytes | str | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
    ) -> None:
        encoded = [key.encode() if isinstance(key, str) else key for key in keys]
        filled = repeat(None) if headers is None else map(_without_nulls, headers)
        sent: list[Any] = []
        with _trying_to(f"write to topic '{topic}'"):
            try:
                partitions = self._partitions(topic, encoded)
                sent.extend(
                    map(self._client.send, repeat(topic), values, encoded, filled, partitions)
                )
            finally:
                # If sending stopped, the true cause is that of an earlier record.
                self._confirm(sent)

    def _partitions(self, topic: str, keys: list[Any]) -> Iterable[int | None]:
        """None leaves the choice to the client, which comes to the same one."""
        if len(keys) < _WORTH_AN_ARRAY or None in keys or max(map(len, keys)) > LONGEST_KEY:
            return repeat(None)
        return partitions_of(keys, len(self._client.partitions_for(topic)))

    def _confirm(self, sent: list[Any]) -> None:
        # It raises this when it has split a write, whose parts are still on their way.
        with suppress(errors.UnknownError):
            self._client.flush(tuning.WRITE_SECONDS)
        if not all(map(attrgetter("value"), sent)):
            for future in sent:
                future.get(tuning.WRITE_SECONDS)

    def begin(self) -> None:
        with _trying_to("begin a transaction"):
            self._client.begin_transaction()
        self._in_transaction = True

    def commit(self, topic: str, marks: Mapping[int, Mark], membership: object) -> None:
        def commit() -> None:
            self._client.send_offsets_to_transaction(_places(topic, marks), membership)
            self._client.commit_transaction()

        with _trying_to("commit"):
            within(tuning.ADMIN_SECONDS, "commit", commit)
        self._in_transaction = False

    def close(self) -> None:
        if self._in_transaction:
            with suppress(errors.KafkaError, failures.Setback):
                within(tuning.ABORT_SECONDS, "abort", self._client.abort_transaction)
        # Closing begins with a flush, and would go no further if that timed out.
        self._client.flush = lambda _: None
        self._client.close(timeout=0)


def _without_nulls(headers: Headers | None) -> Headers | None:
    """It reads a header that has no value, but will not write one."""
    return headers and [(name, value or b"") for name, value in headers]
