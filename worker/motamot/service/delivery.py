"""The order of writing and committing, on which each guarantee rests."""

import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from motamot.kafka.broker import Commits, Producer
from motamot.kafka.cluster import Cluster
from motamot.kafka.failures import InvalidRecord, Rebalanced, RetriableError, TooLarge
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.service.partition_reader import PartitionReader
from motamot.service.settings import StreamSettings
from motamot.service.topics import Topics
from motamot.service.writes import Destinations, Write

log = logging.getLogger(__name__)


@dataclass
class Delivery(ABC):
    cluster: Cluster
    settings: StreamSettings
    topics: Topics
    destinations: Destinations
    reader: PartitionReader
    monitor: Monitor
    _producer: Producer | None = None

    @abstractmethod
    def publish(self, writes: Sequence[Write], commits: Commits) -> bool:
        """Store all of a batch, and only then commit it. True if anything was committed.

        After a RetriableError, `close` this and put the batch back.
        """

    @cached_property
    def transactional_id(self) -> str | None:
        return None

    def open(self) -> Producer:
        if self._producer is None:
            self._producer = self.cluster.producer(
                self.destinations.size_limit, transactional_id=self.transactional_id
            )
        return self._producer

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.close()

    def _store(self, writes: Sequence[Write]) -> None:
        for write in writes:
            self.topics.require(write.topic)
        for write in writes:
            for part in write.split():
                try:
                    self.open().store(part.topic, part.keys, part.values, part.headers)
                except (TooLarge, InvalidRecord) as error:
                    raise self.destinations.refused(part, error) from None


class AtLeastOnce(Delivery):
    def publish(self, writes: Sequence[Write], commits: Commits) -> bool:
        self._store(writes)
        try:
            return self.reader.commit(commits)
        except RetriableError as error:
            # The results are stored, so going back would only repeat them.
            log.warning("Retrying: %s", error)
            self.monitor.count(catalogue.COMMIT_FAILURES)
            self.reader.slow_down()
            return False


class ExactlyOnce(Delivery):
    @cached_property
    def transactional_id(self) -> str:
        # The group fences a replica that lost its partitions, so the id need only be unique. A
        # static member keeps its own, and on restart aborts what it left open without waiting.
        return f"{self.settings.group_id}.{self.settings.group_instance_id or uuid.uuid4().hex}"

    def publish(self, writes: Sequence[Write], commits: Commits) -> bool:
        if not commits:
            return False
        producer, consumer = self.open(), self.reader.consumer
        producer.begin()
        self._store(writes)
        try:
            membership = consumer.membership()
            if not consumer.is_member():
                raise Rebalanced("cannot commit: this replica has lost its place in the group.")
            producer.commit(commits, membership)
        except RetriableError:
            self.monitor.count(catalogue.COMMIT_FAILURES)
            raise
        return True


DELIVERIES: dict[str, type[Delivery]] = {"at-least-once": AtLeastOnce, "exactly-once": ExactlyOnce}
