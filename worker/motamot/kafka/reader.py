"""Reads a topic without joining a group, and so without disturbing one."""

import logging
import time
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import closing

from motamot.kafka.batch import Batch
from motamot.kafka.broker import EARLIEST, LATEST, Consumer, Offsets, Position, parse_start
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import RetriableError, Unreadable

log = logging.getLogger(__name__)

BATCH_SIZE = 2000
WAIT_SECONDS = 0.25
TIMEOUT_SECONDS = 60


def follow(
    connection: ConnectionSettings, topic: str, start_from: str = "latest"
) -> Generator[Batch, None, None]:
    """Yield batches for ever, and an empty one every WAIT_SECONDS while there is nothing."""
    start = parse_start(start_from)
    with Cluster(connection) as cluster, closing(cluster.consumer([topic])) as consumer:
        partitions = cluster.require(topic, "READ", "Check its name.").partitions
        consumer.assign(cluster.offsets(partitions, start))
        while True:
            try:
                batch = Batch.take(consumer, BATCH_SIZE, WAIT_SECONDS)
            except RetriableError as error:
                log.warning("Retrying: %s", error)
                time.sleep(WAIT_SECONDS)
            else:
                yield batch


def read_range(
    connection: ConnectionSettings, topic: str, since: int = EARLIEST, until: int | None = None
) -> Iterator[Batch]:
    """Each partition from its first record at `since` to just before its first at `until`, or to
    the end that it has now. Times are in milliseconds."""
    with Cluster(connection) as cluster:
        yield from read_topic(cluster, topic, since, LATEST if until is None else until)


def read_topic(cluster: Cluster, topic: str, since: int, until: int) -> Iterator[Batch]:
    partitions = cluster.require(topic, "READ", "Check its name.").partitions
    starts, stops = (cluster.offsets(partitions, when) for when in (since, until))
    with closing(cluster.consumer([topic])) as consumer:
        yield from (batch for batch, _ in read_between(consumer, starts, stops) if batch)


def read_between(
    consumer: Consumer, starts: Offsets, stops: Offsets, timeout: float = TIMEOUT_SECONDS
) -> Iterator[tuple[Batch, Offsets]]:
    """Yield batches, some empty, each with the offsets reached, until all are at their stops."""
    reached, moved = dict(starts), time.monotonic()
    unread = {partition: start for partition, start in starts.items() if start < stops[partition]}
    if unread:
        consumer.assign(unread)
    while partitions := [key for key in unread if reached[key] < stops[key]]:
        batch, before = Batch.take(consumer, BATCH_SIZE, WAIT_SECONDS), dict(reached)
        ends = [(partition, stop) for partition, _, stop in batch.ranges()]
        if any(end > stops[partition] for partition, end in ends):
            positions = enumerate(map(batch.position, range(len(batch))))
            batch = batch.select(n for n, at in positions if at.offset < stops[at.topic_partition])
        for partition, end in [*ends, *consumer.passed(partitions).items()]:
            reached[partition] = max(reached[partition], min(end, stops[partition]))
        yield batch, dict(reached)
        if ends or reached != before:
            moved = time.monotonic()
        elif time.monotonic() - moved > timeout:
            raise RetriableError(f"cannot read {partitions[0]}: nothing came in {timeout:g} s.")


def offset_after(cluster: Cluster, unreadable: Position) -> int:
    """The first offset past a batch that cannot be read. No client says where one ends."""
    partition = unreadable.topic_partition
    end = cluster.offsets([partition], LATEST)[partition]

    def is_past(offset: int) -> bool:
        with closing(cluster.consumer([partition.topic])) as consumer:
            try:
                for _ in read_between(consumer, {partition: offset}, {partition: offset + 1}):
                    pass
            except Unreadable as error:
                return error.position != unreadable
        return True

    return bisect_left(range(end), True, unreadable.offset + 1, key=is_past)
