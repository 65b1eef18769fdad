"""Several input topics, and topics that change under a running worker."""

import signal

import pytest

from tests.kafka.topics import Record
from tests.service.saboteur import HOLDING, release
from tests.service.workers import posts, spread

LAG = "motamot_partition_lag_records"


def lags(worker):
    return {(s.labels["topic"], int(s.labels["partition"])): s.value for s in worker.samples(LAG)}


def test_several_topics_keep_their_own_offsets_lag_and_dead_letters(line, delivery):
    second, third = line.create().topics.create(), line.topics.create()
    # Offsets that run on from one topic to the next must not be taken for one range.
    line.send([*posts(range(3)), b"first"])
    line.topics.send(second, [*posts(range(100, 104)), *posts(range(3, 6)), Record(b"second")])
    line.topics.delete_records(second, {0: 4})
    flags = "--input-topic", f"{line.input},{second}", "--input-topic", third
    worker = line.start(*flags, "--delivery", delivery)
    worker.until(lambda: line.caught_up() and line.caught_up(second), "both topics")
    assert line.ids() == list(range(6))
    assert {letter.position for letter in line.dead_letters()} == {
        (line.input, 0, 3),
        (second, 0, 7),
    }
    assert line.topics.commits(line.group, third) == {0: 0}
    idle = {(topic, 0): 0 for topic in (line.input, second, third)}
    worker.until(lambda: lags(worker) == idle, "the lag of each")
    assert worker.total("motamot_dead_letters_total", topic=second) == 1
    worker.stop()

    alone = line.command("replay").succeeds()
    assert f"Replayed 1 to {line.input}" in alone
    assert f"Left 1 waiting: 1 from {second}" in alone
    both = line.command("replay", *flags).succeeds()
    assert f"Replayed 0 to {line.input}" in both
    assert "Left" not in both
    assert [record.value for record in line.topics.read(line.input)[3:]] == [b"first"] * 2
    assert [record.value for record in line.topics.read(second)[3:]] == [b"second"] * 2


def make_again(line, partitions=1):
    line.topics.delete(line.input)
    line.topics.create(partitions, name=line.input)


def test_an_input_that_is_made_again_is_read_from_its_start(line, delivery):
    line.create().send(posts(range(100)))
    worker = line.start("--delivery", delivery)
    worker.until(line.caught_up, "the first topic")
    worker.process.send_signal(signal.SIGSTOP)
    make_again(line)
    line.send(posts(range(100, 400)))
    worker.process.send_signal(signal.SIGCONT)
    worker.until(line.caught_up, "the second topic")
    make_again(line, partitions=2)
    line.send(spread(range(400, 1200), 2))
    worker.until(line.caught_up, "the third topic")

    assert line.ids() == list(range(1200))
    assert worker.total("motamot_recreated_topics_total") == 2
    assert "was deleted and made again" in worker.log


def test_a_commit_that_lands_on_the_new_topic_skips_none_of_it(line):
    line.create().send(posts(range(100)))
    late = line.start(fault="hold_before_committing")
    late.logged(HOLDING)
    make_again(line)
    line.send(posts(range(100, 400)))
    late.process.send_signal(signal.SIGTERM)
    late.logged("Stopping")
    release(line.folder)
    late.succeeds()
    line.drain()
    assert line.ids() == list(range(400))


@pytest.mark.parametrize("deleted", ["input", "output"])
def test_a_deleted_topic_is_named_and_is_not_made_again(line, deleted):
    topic = getattr(line.create(), deleted)
    line.send(posts([0]))
    worker = line.start("--retry-deadline", "10")
    worker.until(line.caught_up, "the first post")
    line.topics.delete(topic)
    if deleted == "output":
        line.send(posts([1]))
    worker.until(lambda: worker.status("/readyz") == 503, "/readyz")
    error = worker.fails()
    assert f"topic '{topic}' no longer exists" in error
    assert not [wrong for wrong in ("stuck", "does not answer") if wrong in error]
    assert topic not in line.topics.names()


def test_lag_counts_records_behind_an_open_transaction_and_a_new_partition_is_found(line):
    upstream = line.create().topics.producer({"transactional.id": line.group + "-upstream"})
    upstream.init_transactions()
    upstream.begin_transaction()
    upstream.produce(line.input, posts([0])[0].value)
    upstream.flush()
    line.send(posts(range(1, 50)))
    worker = line.start()
    worker.until(lambda: lags(worker) == {(line.input, 0): 50}, "the lag")

    line.topics.add_partitions(line.input, 2)
    line.send(posts([50], partition=1))
    worker.until(lambda: line.ids() == [50], "the new partition")
    upstream.commit_transaction()
    worker.until(line.caught_up, "the rest")
    assert line.ids() == list(range(51))
