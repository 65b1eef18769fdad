"""The broker that librdkafka keeps in memory for tests.

It speaks Kafka's protocol on loopback, but only pretends to keep its promises: it serves the demo.
"""

import logging
from collections.abc import Collection
from typing import Self

from confluent_kafka import Consumer, TopicPartition

from motamot.kafka.broker import EARLIEST, Topic
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ClientName, ConnectionSettings

TIMEOUT_SECONDS = 60


class EmbeddedAdmin:
    """It has no admin API, so this asks through the client that hosts it."""

    def __init__(self) -> None:
        hosting = {"test.mock.num.brokers": 1, "group.id": "host", "allow.auto.create.topics": True}
        quiet = {"logger": logging.getLogger("librdkafka"), "log_level": 3}
        self._host = Consumer(hosting | quiet)
        (broker,) = self._host.list_topics(timeout=TIMEOUT_SECONDS).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def describe(self, topic: str) -> Topic:
        """Asking about a topic makes it."""
        found = self._host.list_topics(topic, timeout=TIMEOUT_SECONDS).topics[topic]
        return Topic(sorted(found.partitions), rights=None)

    def size_limit(self, topic: str) -> None:
        return None

    def create(self, topic: str, partitions: int) -> None:
        self.describe(topic)

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        places = (TopicPartition(topic, partition) for partition in partitions)
        bounds = {p.partition: self._host.get_watermark_offsets(p, TIMEOUT_SECONDS) for p in places}
        return {key: first if when == EARLIEST else end for key, (first, end) in bounds.items()}

    def close(self) -> None:
        """The broker lives as long as this object does."""


class EmbeddedCluster(Cluster):
    def __init__(self, client: ClientName) -> None:
        self.admin = admin = EmbeddedAdmin()
        # kafka-python cannot work out the version of this broker by itself.
        version = ("api_version=(2, 3)",) if client == "kafka-python" else ()
        super().__init__(
            ConnectionSettings(
                bootstrap_servers=admin.address,
                client=client,
                connect_timeout=TIMEOUT_SECONDS,
                consumer_config=version,
                producer_config=version,
            )
        )

    def __enter__(self) -> Self:
        return self
