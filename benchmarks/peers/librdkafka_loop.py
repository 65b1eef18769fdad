"""A batched confluent-kafka loop. Arguments: servers, group, input, output and a model.

The model is fastText's .bin file, or a transformer's name. Without one it only copies records.
"""

import sys
from collections.abc import Callable

from confluent_kafka import Consumer, KafkaException, Producer

from benchmarks.peers.clients import BATCH, LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER
from benchmarks.peers.records import Result, decode, encode, text_of

# With posts sorted by length, this was the quickest of 4, 8, 16 and 32 on dev posts.
PIPELINE_BATCH = 8


def with_fasttext(model: str) -> Callable[[list[bytes]], list[bytes]]:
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


def with_transformer(model: str) -> Callable[[list[bytes]], list[bytes]]:
    """Its head is untrained, which costs what a trained one does."""
    from transformers import pipeline

    classify = pipeline("text-classification", model, model_kwargs={"num_labels": 3})
    # As many subwords as Motamot's transformer reads.
    cut = {"truncation": True, "max_length": 96}

    def label(values: list[bytes]) -> list[bytes]:
        tweets = list(map(decode, values))
        texts = [tweet.text for tweet in tweets]
        lengths = list(map(len, classify.tokenizer(texts, **cut)["input_ids"]))
        order = sorted(range(len(texts)), key=lengths.__getitem__)
        answers = classify([texts[index] for index in order], batch_size=PIPELINE_BATCH, **cut)
        return [
            encode(Result(tweets[index].id, answer["label"], answer["score"]))
            for index, answer in sorted(zip(order, answers, strict=True))
        ]

    return label


def fail(error: object, _: object) -> None:
    raise KafkaException(error)


def main(servers: str, group: str, source: str, target: str, model: str | None = None) -> None:
    slow = model and not model.endswith(".bin")
    label = model and (with_transformer if slow else with_fasttext)(model)
    offsets = {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    reports = {"on_delivery": fail, "delivery.report.only.error": True}
    consumer = Consumer({"bootstrap.servers": servers, **LIBRDKAFKA_CONSUMER, **offsets})
    producer = Producer({"bootstrap.servers": servers, **LIBRDKAFKA_PRODUCER, **reports})
    consumer.subscribe([source])
    while True:
        if (first := consumer.poll(1)) is None:
            continue
        # A transformer gains by having the whole backlog to sort, and waiting takes no CPU time.
        messages = [first, *consumer.consume(BATCH - 1, 1 if slow else 0)]
        values = [message.value() for message in messages]
        for message, value in zip(messages, label(values) if label else values, strict=True):
            producer.produce(target, value, message.key())
        producer.flush()
        consumer.commit(asynchronous=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
