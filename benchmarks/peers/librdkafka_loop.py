"""A batched confluent-kafka loop. Arguments: servers, group, input, output and a fastText model.

Without a model it only copies records.
"""

import sys
from collections.abc import Callable

from confluent_kafka import Consumer, KafkaException, Producer

from benchmarks.peers.clients import BATCH, LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER
from benchmarks.peers.records import Result, decode, encode, text_of


def labeller(model: str) -> Callable[[list[bytes]], list[bytes]]:
    import fasttext

    predict = fasttext.load_model(model).f.predict

    def label(values: list[bytes]) -> list[bytes]:
        tweets = list(map(decode, values))
        # Quicker than fastText's call for a batch, which makes a NumPy array for each post.
        answers = [predict(text_of(tweet) + "\n", 1, 0.0, "strict")[0] for tweet in tweets]
        return [
            encode(Result(tweet.id_str or tweet.id, name[9:], confidence))
            for tweet, (confidence, name) in zip(tweets, answers, strict=True)
        ]

    return label


def fail(error: object, _: object) -> None:
    raise KafkaException(error)


def main(servers: str, group: str, source: str, target: str, model: str | None = None) -> None:
    label = labeller(model) if model else None
    offsets = {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    reports = {"on_delivery": fail, "delivery.report.only.error": True}
    consumer = Consumer({"bootstrap.servers": servers, **LIBRDKAFKA_CONSUMER, **offsets})
    producer = Producer({"bootstrap.servers": servers, **LIBRDKAFKA_PRODUCER, **reports})
    consumer.subscribe([source])
    while True:
        if (first := consumer.poll(1)) is None:
            continue
        messages = [first, *consumer.consume(BATCH - 1, 0)]
        values = [message.value() for message in messages]
        for message, value in zip(messages, label(values) if label else values, strict=True):
            producer.produce(target, value, message.key())
        producer.flush()
        consumer.commit(asynchronous=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
