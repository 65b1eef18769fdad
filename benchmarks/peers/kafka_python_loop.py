"""A kafka-python loop. Arguments: servers, group, input, output and the papers' models.

With the models it labels one post at a time. Without them it only copies records.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer

from benchmarks.peers.clients import KAFKA_PYTHON_CONSUMER, KAFKA_PYTHON_PRODUCER
from benchmarks.peers.records import Result, decode, encode, text_of


def labeller(path: str) -> Callable[[bytes], bytes]:
    from benchmarks.peers.paper_models import PaperModels

    models = PaperModels.load(Path(path))

    def label(value: bytes) -> bytes:
        tweet = decode(value)
        return encode(Result(tweet.id_str or tweet.id, *models.predict(text_of(tweet))))

    return label


def main(servers: str, group: str, source: str, target: str, models: str | None = None) -> None:
    label = labeller(models) if models else None
    consumer = KafkaConsumer(
        source, bootstrap_servers=servers, group_id=group, **KAFKA_PYTHON_CONSUMER
    )
    producer = KafkaProducer(bootstrap_servers=servers, **KAFKA_PYTHON_PRODUCER)
    while True:
        sent = [
            producer.send(target, label(record.value) if label else record.value, record.key)
            for records in consumer.poll(1_000).values()
            for record in records
        ]
        if sent:
            producer.flush()
            if not all(future.succeeded() for future in sent):
                sys.exit("a record was not delivered")
            consumer.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
