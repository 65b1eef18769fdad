"""Follows a pointer back to the record that was too large to copy."""

from motamot.kafka.batch import Batch
from motamot.kafka.broker import EARLIEST, LATEST, Consumer
from motamot.kafka.cluster import Cluster
from motamot.kafka.reader import read_between
from motamot.service.dead_letters import Letter, Opened, Source


class Originals:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._consumers: dict[str, Consumer] = {}
        # Pointers come in the order of their originals, so one fetch often serves several.
        self._at_hand: dict[Source, tuple[Batch, int]] = {}

    def find(self, pointer: Opened) -> Letter | None:
        """None if its topic no longer holds it."""
        if pointer.source not in self._at_hand:
            self._fetch(pointer.source)
        if pointer.source not in self._at_hand:
            return None
        batch, index = self._at_hand[pointer.source]
        original = Letter(*batch.contents(index))
        return original if original.checksum() == pointer.checksum else None

    def close(self) -> None:
        for consumer in self._consumers.values():
            consumer.close()

    def _fetch(self, source: Source) -> None:
        topic, partition, offset = source
        cluster, self._at_hand = self._cluster, {}
        found = cluster.patiently(lambda: cluster.admin.describe(topic))
        if found is None or partition not in found.partitions:
            return
        first, end = (cluster.offsets(topic, [partition], when) for when in (EARLIEST, LATEST))
        if not first[partition] <= offset < end[partition]:
            return
        if topic not in self._consumers:
            self._consumers[topic] = cluster.consumer(topic)
        span = {partition: offset}, {partition: offset + 1}
        for batch, _ in read_between(self._consumers[topic], topic, *span):
            for index in range(len(batch)):
                self._at_hand[Source(topic, *batch.position(index))] = batch, index
