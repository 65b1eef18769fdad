"""Follows a pointer back to the record that was too large to copy."""

from motamot.kafka.batch import Batch, RawRecord
from motamot.kafka.broker import EARLIEST, LATEST, Consumer, Position
from motamot.kafka.cluster import Cluster
from motamot.kafka.reader import read_between
from motamot.service.dead_letters import DeadLetter, checksum


class Originals:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._consumers: dict[str, Consumer] = {}
        # Pointers come in the order of their originals, so one fetch often serves several.
        self._at_hand: dict[Position, tuple[Batch, int]] = {}

    def find(self, pointer: DeadLetter) -> RawRecord | None:
        """None if its topic no longer holds it."""
        if pointer.position not in self._at_hand:
            self._fetch(pointer.position)
        if pointer.position not in self._at_hand:
            return None
        batch, index = self._at_hand[pointer.position]
        original = batch.raw(index)
        return original if checksum(original) == pointer.checksum else None

    def close(self) -> None:
        for consumer in self._consumers.values():
            consumer.close()

    def _fetch(self, position: Position) -> None:
        topic, partition, offset = position.topic, position.topic_partition, position.offset
        cluster, self._at_hand = self._cluster, {}
        found = cluster.describe(topic)
        if found is None or partition not in found.partitions:
            return
        first, end = (cluster.offsets([partition], when) for when in (EARLIEST, LATEST))
        if not first[partition] <= offset < end[partition]:
            return
        if topic not in self._consumers:
            self._consumers[topic] = cluster.consumer([topic])
        for batch, reached in read_between(self._consumers[topic], {partition: offset}, end):
            self._at_hand |= {batch.position(at): (batch, at) for at in range(len(batch))}
            if reached[partition] > offset:
                return
