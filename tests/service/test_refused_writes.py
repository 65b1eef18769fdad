"""Whatever a producer can write ends as a result or a dead letter."""

import json
import random

from tests.kafka.topics import Record
from tests.service.workers import posts

BROKER_LIMIT = 1_048_588


def test_an_output_that_takes_no_result_stops_the_worker_without_a_commit(line, delivery):
    worker = line.create().start("--delivery", delivery)
    worker.until(worker.owned, "a partition")
    line.topics.configure(line.output, "max.message.bytes", "100")
    line.send(posts(range(20)))
    error = worker.fails()
    assert line.output in error
    assert "max.message.bytes" in error
    assert line.committed() == {}


def test_a_batch_is_cut_to_fit_topics_with_small_limits(line):
    line.create(output={"max.message.bytes": "4000"}, dead={"max.message.bytes": "2000"})
    line.send([*posts(range(300)), *[b"broken"] * 50])
    line.drain()
    assert line.ids() == list(range(300))
    assert [letter.value for letter in line.letters()] == [b"broken"] * 50


def test_a_dead_letter_that_does_not_fit_becomes_a_pointer_which_replay_follows(line, delivery):
    line.create()
    just_under = Record(random.Random(0).randbytes(BROKER_LIMIT - 200), b"a", [("h", b"1")])
    compressed = Record(json.dumps({"text": "long " * 400_000}).encode(), b"b")
    line.send([just_under, b"small"])
    line.send([compressed, *posts([0])], {"compression.type": "gzip"})
    line.drain("--delivery", delivery)

    assert line.ids() == [0]
    letters = line.dead_letters()
    assert [(letter.position.offset, letter.original is None) for letter in letters] == [
        (0, True),
        (1, False),
        (2, True),
    ]
    copy = line.topics.create()
    line.command("replay", "--to-topic", copy).succeeds()
    assert [record[:3] for record in line.topics.read(copy)] == [
        just_under[:3],
        (b"small", None, None),
        compressed[:3],
    ]


def test_a_limit_that_is_lowered_while_running_makes_pointers_too(line, delivery):
    line.create()
    worker = line.start("--delivery", delivery)
    worker.until(worker.owned, "a partition")
    line.topics.configure(line.dead, "max.message.bytes", "2000")
    line.send([b"x" * 5000, *posts([0])])
    worker.until(line.caught_up, "the commit")

    assert line.ids() == [0]
    assert [letter.original for letter in line.dead_letters()] == [None]


def test_a_record_whose_results_do_not_fit_is_a_dead_letter_and_repeats_no_other(line, delivery):
    line.create(output={"max.message.bytes": "150000"})
    page = json.dumps({"data": [{"id": str(n), "text": "ok"} for n in range(100, 12_100)]}).encode()
    too_large = [
        posts([90])[0]._replace(headers=[("h", b"x" * 1_100_000)]),
        posts([91])[0]._replace(key=b"k" * 149_900),
        Record(json.dumps({"id": "92", "text": "good", "bio": "b" * 200_000}).encode()),
        Record(page, None, [("h", b"x" * 100_000)]),
    ]
    long_time = b'{"id":"4","text":"good","created_at":"2024-01-01T00:00:00.%s"}' % (b"1" * 10**6)
    mixed = [record for pair in zip(posts(range(4)), too_large, strict=True) for record in pair]
    line.send([*mixed, long_time], {"compression.type": "zstd"})
    worker = line.start("--delivery", delivery, "--keep", "bio")
    worker.until(lambda: worker.total("motamot_records_total") == 9, "all of them")

    letters = {letter.position.offset: letter.reason for letter in line.dead_letters()}
    # The time may be left out of the result, or be the end of it.
    timeless = [] if letters.pop(8, None) else [4]
    assert letters == dict.fromkeys([1, 3, 5, 7], "too_large")
    assert line.ids() == [0, 1, 2, 3, *timeless]
    assert worker.total("motamot_posts_total") == len(line.ids())
    assert worker.total("motamot_notices_total") == 0
    assert worker.megabytes() < 300


def test_a_compacted_dead_letter_topic_keeps_every_letter_and_replay_restores_the_keys(line):
    line.create(dead={"cleanup.policy": "compact"})
    bad = [Record(b"broken"), Record(b"one", b"same"), Record(b"two", b"same")]
    line.send([*bad, *posts([0])])
    line.drain()
    assert line.ids() == [0]
    assert len({letter.key for letter in line.letters()}) == 3
    copy = line.topics.create()
    line.command("replay", "--to-topic", copy).succeeds()
    assert [record[:3] for record in line.topics.read(copy)] == [record[:3] for record in bad]


def test_a_batch_that_cannot_be_unpacked_is_named_and_can_be_skipped(line):
    line.create().send(posts([0]))
    whole = {"message.max.bytes": 10**9, "batch.size": 10**9, "linger.ms": 10_000}
    line.send([b"x" * 10**7] * 11, {"compression.type": "zstd", **whole})
    line.send(posts([1]))
    error = line.start().fails()
    assert f"offset 1 of partition 0 of '{line.input}'" in error
    assert line.committed() == {0: 1}

    log = line.drain(*error.split()[-2:])
    assert "Skipped 11 offsets of partition 0" in log
    assert line.ids() == [0, 1]


def test_a_misspelt_topic_is_an_error_and_is_not_created(line):
    line.create()
    flags = ["--input-topic", "--output-topic", "--dead-letter-topic"]
    typo = line.group + ".typo"
    runs = [(flag, line.start(flag, typo)) for flag in flags]
    runs.append(("--route", line.start("--route", f"{typo}:complaint")))
    runs.append(("--input-topic", line.command("feed", "-", "--input-topic", typo)))
    runs.append(("--to-topic", line.command("replay", "--to-topic", typo)))
    for flag, process in runs:
        error = process.fails()
        assert f"topic '{typo}' does not exist" in error
        assert flag in error
    assert typo not in line.topics.names()
