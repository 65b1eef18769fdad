"""The order of writing and committing, on which each guarantee rests."""

import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from motamot.kafka.batch import Batch
from motamot.kafka.broker import Producer
from motamot.kafka.cluster import Cluster
from motamot.kafka.failures import Rebalanced, RetriableError, TooLarge
from motamot.labeller import Labelled
from motamot.monitoring.monitor import Monitor
from motamot.service.dead_letters import Letter, Source, seal
from motamot.service.partition_reader import PartitionReader, PendingBatch
from motamot.service.settings import StreamSettings

log = logging.getLogger(__name__)

T = TypeVar("T")


class Delivery(ABC):
    transactional_id: str | None = None

    def __init__(
        self, cluster: Cluster, settings: StreamSettings, intake: PartitionReader, monitor: Monitor
    ) -> None:
        self._cluster, self._settings = cluster, settings
        self._intake, self._monitor = intake, monitor
        self._room = cluster.size_limit(settings.dead_letter_topic)
        self._size_limit = min(self._room, cluster.size_limit(settings.output_topic))
        self._producer: Producer | None = None

    @abstractmethod
    def publish(self, claim: PendingBatch, labelled: Labelled | None) -> bool:
        """Store all of a batch, and only then commit it. True if anything was committed.

        After a RetriableError, `close` this and rewind the intake.
        """

    def open(self) -> Producer:
        if self._producer is None:
            self._producer = self._cluster.producer(
                self._size_limit, transactional_id=self.transactional_id
            )
        return self._producer

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.close()

    def _begin(self) -> Producer:
        return self.open()

    def _store(self, batch: Batch, labelled: Labelled | None) -> Producer:
        producer = self._begin()
        if labelled and labelled.rejects:
            # These go first, so that trying again with pointers repeats no result.
            try:
                self._store_letters(producer, batch, labelled, self._room)
            except TooLarge:
                self.close()
                producer = self._begin()
                self._store_letters(producer, batch, labelled, room=0)
        if labelled and labelled.results:
            keys = _keys(_by_result(batch.keys, labelled), labelled.ids)
            headers = batch.headers
            carried = _by_result(headers, labelled) if any(headers) else None
            producer.store(self._settings.output_topic, keys, labelled.results, carried)
        return producer

    def _store_letters(
        self, producer: Producer, batch: Batch, labelled: Labelled, room: int
    ) -> None:
        letters = []
        for index, reason, detail in labelled.rejects:
            source = Source(batch.topic, *batch.position(index))
            letters.append(seal(Letter(*batch.contents(index)), source, reason, detail, room))
        keys, values, headers = zip(*letters, strict=True)
        producer.store(self._settings.dead_letter_topic, keys, values, headers)
        for index, reason, detail in labelled.rejects:
            place = batch.place(index)
            log.warning("Dead letter: %s", detail, extra={"reason": reason, "place": place})


class AtLeastOnce(Delivery):
    def publish(self, claim: PendingBatch, labelled: Labelled | None) -> bool:
        if labelled:
            self._store(claim.batch, labelled)
        try:
            return self._intake.commit(claim.marks)
        except RetriableError as setback:
            # The results are stored, so going back would only repeat them.
            log.warning("Retrying: %s", setback)
            self._monitor.commit_failed()
            self._intake.slow_down()
            return False


class ExactlyOnce(Delivery):
    def __init__(
        self, cluster: Cluster, settings: StreamSettings, intake: PartitionReader, monitor: Monitor
    ) -> None:
        super().__init__(cluster, settings, intake, monitor)
        # The group fences a replica that lost its partitions, so the id need only be unique. A
        # static member keeps its own, and on restart aborts what it left open without waiting.
        replica = settings.group_instance_id or uuid.uuid4().hex
        self.transactional_id = f"{settings.group_id}.{replica}"

    def publish(self, claim: PendingBatch, labelled: Labelled | None) -> bool:
        if not claim.marks:
            return False
        producer = self._store(claim.batch, labelled)
        try:
            membership = self._intake.consumer.membership()
            if not self._intake.consumer.is_member():
                raise Rebalanced("cannot commit: this replica has lost its place in the group.")
            producer.commit(claim.batch.topic, claim.marks, membership)
        except RetriableError:
            self._monitor.commit_failed()
            raise
        return True

    def _begin(self) -> Producer:
        producer = self.open()
        producer.begin()
        return producer


DELIVERIES: dict[str, type[Delivery]] = {"at-least-once": AtLeastOnce, "exactly-once": ExactlyOnce}


def _by_result(column: list[T], labelled: Labelled) -> list[T]:
    if labelled.origins == range(len(column)):
        return column
    return list(map(column.__getitem__, labelled.origins))


def _keys(keys: list[bytes | None], ids: list[str]) -> Sequence[bytes | str | None]:
    if None not in keys:
        return keys
    return [post if key is None else key for key, post in zip(keys, ids, strict=True)]
