"""Quix Streams and fastText. Arguments: servers, group, input, output, model."""

import sys

import fasttext
from quixstreams import Application

from benchmarks.peers.clients import LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER
from benchmarks.peers.records import Result, decode, encode, text_of


def main(servers: str, group: str, source: str, target: str, model: str) -> None:
    # The binding's own method, which spares the wrapper's NumPy array for each post.
    predict = fasttext.load_model(model).f.predict

    def label(value: bytes) -> bytes:
        tweet = decode(value)
        ((confidence, name),) = predict(text_of(tweet) + "\n", 1, 0.0, "strict")
        return encode(Result(tweet.id_str or tweet.id, name[9:], confidence))

    app = Application(
        servers,
        consumer_group=group,
        auto_offset_reset="earliest",
        commit_interval=0.25,
        consumer_poll_timeout=0.1,
        consumer_extra_config=LIBRDKAFKA_CONSUMER,
        producer_extra_config=LIBRDKAFKA_PRODUCER,
        auto_create_topics=False,
        broker_availability_timeout=0,
        loglevel="ERROR",
    )
    posts = app.dataframe(app.topic(source, value_deserializer="bytes"))
    posts.apply(label).to_topic(app.topic(target, value_serializer="bytes"))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
