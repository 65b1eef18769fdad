"""Nothing is committed past a record that was not stored."""

import json
import random

from tests.kafka.topics import Record
from tests.service.test_run import opened
from tests.service.workers import posts

BROKER_LIMIT = 1_048_588


def test_a_result_that_does_not_fit_stops_the_worker_without_a_commit(line, delivery):
    line.create(output={"max.message.bytes": "100"})
    line.send(posts(range(20)))
    error = line.start("--delivery", delivery).fails()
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
    letters = [opened(letter) for letter in line.letters()]
    assert [(letter.source.offset, letter.original is None) for letter in letters] == [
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
    assert [opened(letter).original for letter in line.letters()] == [None]


def test_a_misspelt_topic_is_an_error_and_is_not_created(line):
    line.create()
    flags = ["--input-topic", "--output-topic", "--dead-letter-topic"]
    typo = line.group + ".typo"
    runs = [(flag, line.start(flag, typo)) for flag in flags]
    runs.append(("--input-topic", line.command("feed", "-", "--input-topic", typo)))
    runs.append(("--to-topic", line.command("replay", "--to-topic", typo)))
    for flag, process in runs:
        error = process.fails()
        assert f"topic '{typo}' does not exist" in error
        assert flag in error
    assert typo not in line.topics.names()
