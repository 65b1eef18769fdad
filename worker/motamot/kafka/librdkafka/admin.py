"""Topics and offsets on librdkafka."""

import uuid
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from time import monotonic
from typing import Any

import confluent_kafka as rd
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from motamot.kafka import failures, tuning
from motamot.kafka.broker import EARLIEST, HIGH_WATERMARK, LATEST, Offsets, Topic, TopicPartition
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.librdkafka.common import build, failure

_NETWORK_SETTINGS = ("api.", "broker.", "client.", "sasl.", "socket.", "ssl.")


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        consumer, producer = connection.overrides()
        self._errors: deque[KafkaError] = deque(maxlen=20)
        config = {
            key: value
            for key, value in (producer | consumer).items()
            if key.startswith(_NETWORK_SETTINGS)
        }
        quiet = {"error_cb": self._errors.append, "log_level": 0}
        self._client = build(AdminClient, connection, config | quiet)
        cluster = self._connect(connection)
        self._cluster_id = cluster.cluster_id
        self.brokers = frozenset(f"{node.host}:{node.port}" for node in cluster.nodes)

    def _connect(self, connection: ConnectionSettings) -> Any:
        deadline = monotonic() + connection.connect_timeout
        answer = self._client.describe_cluster(request_timeout=connection.connect_timeout)
        while not answer.done() and monotonic() < deadline:
            self._client.poll(0.02)
            for error in self._errors:
                if error.code() == KafkaError._AUTHENTICATION:
                    raise failures.login_refused(connection)
                if error.code() == KafkaError._SSL:
                    raise failures.unreachable(connection, error.str())
        if not answer.done() or answer.exception():
            causes = [e.str() for e in self._errors if e.code() != KafkaError._ALL_BROKERS_DOWN]
            raise failures.unreachable(connection, causes[-1] if causes else "no answer")
        return answer.result()

    def _await(self, doing: str, answer: Any, *, harmless: int | None = None) -> Any:
        """None if the answer is the `harmless` error."""
        self._client.poll(0)  # Its queue of errors would otherwise grow without end.
        try:
            # Against a broker that is frozen, it does not keep its own timeout.
            return answer.result(tuning.ADMIN_SECONDS)
        except TimeoutError:
            raise failures.failure(doing, None, f"no answer in {tuning.ADMIN_SECONDS} s") from None
        except KafkaException as error:
            if error.args[0].code() == harmless:
                return None
            raise failure(doing, error.args[0]) from None

    def describe(self, topics: Collection[str]) -> dict[str, Topic]:
        answers = self._client.describe_topics(
            rd.TopicCollection(list(topics)), include_authorized_operations=True
        )
        described = {}
        for name, answer in answers.items():
            doing = f"look up topic '{name}'"
            if found := self._await(doing, answer, harmless=failures.UNKNOWN_TOPIC):
                high = found.topic_id.get_most_significant_bits() % 2**64
                low = found.topic_id.get_least_significant_bits() % 2**64
                described[name] = Topic(
                    sorted(TopicPartition(name, partition.id) for partition in found.partitions),
                    frozenset(right.name for right in found.authorized_operations or ()) or None,
                    f"{self._cluster_id}/{uuid.UUID(int=high << 64 | low)}" if high or low else "",
                )
        return described

    def config(self, topic: str) -> dict[str, str]:
        (answer,) = self._client.describe_configs(
            [ConfigResource(ResourceType.TOPIC, topic)]
        ).values()
        with suppress(failures.FatalBrokerError):
            entries = self._await(f"look up the settings of '{topic}'", answer)
            return {name: entry.value for name, entry in entries.items()}
        return {}

    def create(self, topic: str, partitions: int) -> None:
        answer = self._client.create_topics([NewTopic(topic, partitions)])[topic]
        self._await(f"create topic '{topic}'", answer, harmless=KafkaError.TOPIC_ALREADY_EXISTS)

    def offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        if not partitions:
            return {}
        specs: Any = OffsetSpec
        named = {EARLIEST: specs.earliest(), LATEST: specs.latest(), HIGH_WATERMARK: specs.latest()}
        spec = named.get(when) or specs.for_timestamp(when)
        answers = self._client.list_offsets(
            {rd.TopicPartition(*partition): spec for partition in partitions},
            isolation_level=rd.IsolationLevel(int(when != HIGH_WATERMARK)),
        )
        return {
            TopicPartition(key.topic, key.partition): self._await(
                f"look up the offsets of '{key.topic}'", answer
            ).offset
            for key, answer in answers.items()
        }

    def close(self) -> None:
        self._client = None
