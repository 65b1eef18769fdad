"""A kafka-python loop that only copies records. Arguments: servers, group, input and output."""

import sys

from kafka import KafkaConsumer, KafkaProducer

from benchmarks.peers.clients import KAFKA_PYTHON_CONSUMER, KAFKA_PYTHON_PRODUCER
from motamot.kafka.partitioning import partitions_of


def main(servers: str, group: str, source: str, target: str) -> None:
    consumer = KafkaConsumer(
        source, bootstrap_servers=servers, group_id=group, **KAFKA_PYTHON_CONSUMER
    )
    producer = KafkaProducer(bootstrap_servers=servers, **KAFKA_PYTHON_PRODUCER)
    count = len(producer.partitions_for(target))
    while True:
        if records := [record for each in consumer.poll(1_000).values() for record in each]:
            partitions = partitions_of([record.key for record in records], count)
            sent = [
                producer.send(target, record.value, record.key, partition=partition)
                for record, partition in zip(records, partitions, strict=True)
            ]
            producer.flush()
            if not all(future.succeeded() for future in sent):
                sys.exit("a record was not delivered")
            consumer.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
