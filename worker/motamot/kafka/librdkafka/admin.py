"""Topics and offsets on librdkafka."""

from collections import deque
from collections.abc import Collection
from time import monotonic
from typing import Any

import confluent_kafka as rd
from confluent_kafka import KafkaError, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from motamot.kafka import failures, tuning
from motamot.kafka.broker import EARLIEST, LATEST, Topic
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.librdkafka.common import build, trying_to
from motamot.kafka.overrides import parse_overrides

_NETWORK_SETTINGS = ("api.", "broker.", "client.", "sasl.", "socket.", "ssl.")


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        overrides = parse_overrides("--producer-config", connection.producer_config)
        overrides |= parse_overrides("--consumer-config", connection.consumer_config)
        self._errors: deque[KafkaError] = deque(maxlen=20)
        config = {
            key: value for key, value in overrides.items() if key.startswith(_NETWORK_SETTINGS)
        }
        quiet = {"error_cb": self._errors.append, "log_level": 0}
        self._client = build(AdminClient, connection, config | quiet)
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
        with trying_to(doing):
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
