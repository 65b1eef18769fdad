"""`motamot`, misbehaving: python -m tests.service.saboteur FAULT[,FAULT] FOLDER ARGUMENT..."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from motamot.cli.main import main
from motamot.kafka.failures import RetriableError
from motamot.labeller import Labeller
from motamot.model.classifier import Classifier
from motamot.service.delivery import AtLeastOnce, Delivery
from motamot.service.partition_reader import PartitionReader
from tests.kafka.waiting import wait_for

HOLDING = "Holding a batch"
SLOW_LIMIT, SLOW_SECONDS = 5, 0.05


def _hold(folder):
    if not (folder / "release").exists():
        print(HOLDING, flush=True)
        wait_for((folder / "release").exists, "the test to release the batch", timeout=280)


def release(folder):
    (folder / "release").touch()


def lose_the_broker_while_joining(_):
    import kafka

    look_up = kafka.KafkaConsumer.partitions_for_topic

    def once(*_):
        kafka.KafkaConsumer.partitions_for_topic = look_up
        raise kafka.errors.KafkaConnectionError("reset by peer")

    kafka.KafkaConsumer.partitions_for_topic = once


def hold_before_storing(folder):
    decode = Labeller.decode

    def held(*arguments):
        _hold(folder)
        return decode(*arguments)

    Labeller.decode = held


def hold_before_committing(folder):
    store = Delivery._store

    def held(delivery, writes):
        store(delivery, writes)
        if writes:
            _hold(folder)

    Delivery._store = held


def commit_too_early(_):
    """Commits each batch as soon as it is read, as a client's auto-commit would."""
    poll = PartitionReader.poll

    def hasty(reader, limit):
        pending = poll(reader, limit)
        with suppress(RetriableError):
            reader.commit(pending.commits)
        return pending

    def publish(delivery, writes, commits):
        delivery._store(writes)
        return bool(commits)

    PartitionReader.poll, AtLeastOnce.publish = hasty, publish


def slow_model(_):
    """A bundle named `slow` takes as long as a transformer would, and says what it is given."""
    build, label = Classifier.__init__, Labeller.label_posts

    def limited(classifier, *arguments, **options):
        build(classifier, *arguments, **options)
        classifier.batch_limit = SLOW_LIMIT if classifier.manifest.name == "slow" else None

    def slowly(labeller, classifier, posts):
        if classifier.batch_limit:
            print(f"Taking {len(posts.ids)} posts", flush=True)
            time.sleep(len(posts.ids) * SLOW_SECONDS)
        return label(labeller, classifier, posts)

    Classifier.__init__, Labeller.label_posts = limited, slowly


if __name__ == "__main__":
    faults, folder = sys.argv.pop(1), Path(sys.argv.pop(1))
    for fault in faults.split(","):
        globals()[fault](folder)
    main()
