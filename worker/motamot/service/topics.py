"""The worker's topics: checked at start, and watched for what a client would not notice.

A client goes on at its old offsets in a topic that was deleted and made again, and goes on calling
brokers that have all moved.
"""

import logging
import time

from motamot.kafka.broker import CommittedOffset, TopicPartition
from motamot.kafka.cluster import Cluster
from motamot.kafka.failures import RetriableError
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.service.settings import StreamSettings

log = logging.getLogger(__name__)

# No topic is deleted, made again, filled and fetched from in less time than this.
FRESH_SECONDS = 0.02


class Topics:
    """Building it raises FatalBrokerError for a topic that is missing or forbidden."""

    def __init__(self, cluster: Cluster, settings: StreamSettings, monitor: Monitor) -> None:
        self.inputs = settings.input_topics
        self.changes = 0
        """Rises when the clients must be replaced."""
        self.missing: list[str] = []
        self._cluster, self._monitor = cluster, monitor
        create = settings.partitions if settings.create_topics else None
        self._found = {
            topic: cluster.require(
                topic,
                "READ" if topic in self.inputs else "WRITE",
                f"Check {flag}, or pass --create-topics.",
                create,
            )
            for flag, topic in settings.topics_by_flag()
        }
        self._brokers = cluster.ask(lambda admin: admin.brokers)
        self._confirmed = 0.0

    def partitions(self, topic: str) -> list[TopicPartition]:
        return self._found[topic].partitions

    def exists(self, partition: TopicPartition) -> bool:
        return partition.topic not in self.missing and partition in self.partitions(partition.topic)

    def require(self, topic: str) -> None:
        if topic in self.missing:
            raise RetriableError(f"topic '{topic}' no longer exists.")

    def stamp(self, partition: TopicPartition, offset: int) -> CommittedOffset:
        """With the topic's id, so that a late commit cannot skip the start of a new topic."""
        return CommittedOffset(offset, self._found[partition.topic].id)

    def is_current(self, partition: TopicPartition, commit: CommittedOffset) -> bool:
        """Offsets that were mirrored from another cluster count, as do those with no stamp."""
        ours, stamp = self._found[partition.topic].id, commit.metadata
        cluster, slash, _ = ours.partition("/")
        return stamp.startswith(ours) or not stamp.startswith(cluster + slash)

    def confirm(self) -> None:
        """Call after a fetch. If `changes` stands, its records are from the topics we know."""
        if (now := time.monotonic()) > self._confirmed + FRESH_SECONDS:
            self.refresh()
            self._confirmed = now

    def refresh(self) -> None:
        with self._cluster.admin() as admin:
            found = admin.describe(self._found)
            remade = [name for name, topic in found.items() if topic.id != self._found[name].id]
            moved = self._brokers.isdisjoint(admin.brokers)
            self.changes += bool(remade or moved)
            self._found, self._brokers = self._found | found, admin.brokers
            self.missing = [name for name in self._found if name not in found]
        if moved:
            log.warning("The brokers have moved to %s", ", ".join(sorted(self._brokers)))
        for name in remade:
            if name in self.inputs:
                self._monitor.count(catalogue.RECREATED_TOPICS)
                log.error(
                    "Topic '%s' was deleted and made again. Reading the new one from its start",
                    name,
                    extra={"topic": name},
                )
