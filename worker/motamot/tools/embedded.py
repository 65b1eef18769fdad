"""The broker that librdkafka keeps in memory for tests.

It speaks Kafka's protocol on loopback, but only pretends to keep its promises: it serves the demo.
"""

import logging
from collections.abc import Collection

import confluent_kafka as rd

from motamot.kafka.broker import EARLIEST, Admin, Offsets, Topic, TopicPartition
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ClientName, ConnectionSettings

TIMEOUT_SECONDS = 60


class EmbeddedAdmin:
    """It has no admin API, so this asks through the client that hosts it."""

    def __init__(self) -> None:
        hosting = {"test.mock.num.brokers": 1, "group.id": "host", "allow.auto.create.topics": True}
        quiet = {"logger": logging.getLogger("librdkafka"), "log_level": 3}
        self._host = rd.Consumer(hosting | quiet)
        self._topics: dict[str, Topic] = {}
        (broker,) = self._host.list_topics(timeout=TIMEOUT_SECONDS).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        self.brokers = frozenset([self.address])

    def describe(self, topics: Collection[str]) -> dict[str, Topic]:
        """Asking about a topic makes it."""
        for name in set(topics) - self._topics.keys():
            found = self._host.list_topics(name, timeout=TIMEOUT_SECONDS).topics[name]
            self._topics[name] = Topic([TopicPartition(name, n) for n in sorted(found.partitions)])
        return {name: self._topics[name] for name in topics}

    def config(self, topic: str) -> dict[str, str]:
        return {}

    def create(self, topic: str, partitions: int) -> None:
        self.describe([topic])

    def offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        ask, end = self._host.get_watermark_offsets, 0 if when == EARLIEST else 1
        return {key: ask(rd.TopicPartition(*key), TIMEOUT_SECONDS)[end] for key in partitions}

    def close(self) -> None:
        """The broker lives as long as this object does."""


class EmbeddedCluster(Cluster):
    def __init__(self, client: ClientName) -> None:
        self._embedded = EmbeddedAdmin()
        # kafka-python cannot work out the version of this broker by itself.
        version = ("api_version=(2, 3)",) if client == "kafka-python" else ()
        super().__init__(
            ConnectionSettings(
                bootstrap_servers=self._embedded.address,
                client=client,
                connect_timeout=TIMEOUT_SECONDS,
                consumer_config=version,
                producer_config=version,
            )
        )

    def _connect(self) -> Admin:
        return self._embedded
