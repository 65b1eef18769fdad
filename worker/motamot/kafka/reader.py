"""Reads a topic without joining a group, and so without disturbing one."""

import logging
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing

from motamot.kafka.batch import Batch
from motamot.kafka.broker import Consumer
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import RetriableError
from motamot.kafka.start import parse_start

log = logging.getLogger(__name__)

BATCH_SIZE = 2000
WAIT_SECONDS = 0.25


def follow(
    connection: ConnectionSettings, topic: str, start_from: str = "latest"
) -> Generator[Batch, None, None]:
    """Yield batches for ever, and an empty one every WAIT_SECONDS while there is nothing."""
    start = parse_start(start_from)
    with Cluster(connection) as cluster, closing(cluster.consumer(topic)) as consumer:
        partitions = cluster.require(topic, "READ", "Check its name.")
        consumer.assign(cluster.offsets(topic, partitions, start))
        while True:
            try:
                batch = Batch.take(consumer, topic, BATCH_SIZE, WAIT_SECONDS)
            except RetriableError as setback:
                log.warning("Retrying: %s", setback)
                time.sleep(WAIT_SECONDS)
            else:
                yield batch


def read_between(
    consumer: Consumer, topic: str, starts: Mapping[int, int], stops: Mapping[int, int]
) -> Iterator[tuple[Batch, dict[int, int]]]:
    """Yield batches, each with the offsets reached, until every partition is at its stop.

    A batch may be empty, and may hold records past a stop.
    """
    reached = dict(starts)

    def unread() -> list[int]:
        return [partition for partition, stop in stops.items() if reached[partition] < stop]

    if unread():
        consumer.assign({partition: starts[partition] for partition in unread()})
    while partitions := unread():
        batch = Batch.take(consumer, topic, BATCH_SIZE, WAIT_SECONDS)
        ends = [(run.partition, run.stop) for run in batch.runs()]
        for partition, end in [*ends, *consumer.passed(partitions).items()]:
            reached[partition] = max(reached[partition], min(end, stops[partition]))
        yield batch, dict(reached)
