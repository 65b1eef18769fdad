"""What comes out of the worker for what goes in."""

import json
import re
import time
from contextlib import closing

from kafka import KafkaProducer

from tests.kafka.topics import Record
from tests.kafka.waiting import wait_for
from tests.service.workers import posts, spread

POISON = {
    b"\xff\xfe not UTF-8": "invalid_utf8",
    b'{"text":5}': "bad_text",
    b'{"text":"cut o': "invalid_json",
    b"[" * 100_000: "too_deep",
    b'{"id":' + b"9" * 5000 + b',"text":"fine"}': "bad_id",
    rb'{"id":"\ud83d","text":"half a pair in the id"}': "bad_id",
    b"[]": "unknown_shape",
    b'{"words":"another shape"}': "unknown_shape",
    json.dumps({"text": "a" * 40_000}).encode(): "text_too_long",
}


def test_each_record_ends_as_a_result_a_dead_letter_or_a_notice(line, delivery):
    line.create()
    worker = line.start("--delivery", delivery)
    line.send([Record(value, b"k", [("null", None), ("h", b"1")]) for value in POISON])
    worker.until(line.caught_up, "a batch that is all bad")
    nulls = [Record(None, b"k"), Record(None), Record(b""), Record(b"\r\n")]
    half_pair = Record(rb'{"id":"1","text":"good \ud83d"}', headers=[("null", None)])
    line.send([*nulls, *posts([0]), half_pair, b"broken", *posts([2])])
    worker.until(lambda: worker.total("motamot_records_total") == len(POISON) + 8, "the rest")

    assert line.caught_up()
    assert line.ids() == [0, 1, 2]
    assert worker.total("motamot_notices_total") == len(nulls)
    *records, last = line.letters()
    *letters, last_letter = line.dead_letters()
    assert {letter.original.value: letter.reason for letter in letters} == POISON
    for offset, (record, letter) in enumerate(zip(records, letters, strict=True)):
        assert letter.position == (line.input, 0, offset)
        assert record.key == b"k"
        assert [(k, v or None) for k, v in record.headers[:2]] == [("null", None), ("h", b"1")]
    assert (last.key, last.value, last_letter.position.offset) == (None, b"broken", len(POISON) + 6)
    assert "another shape" not in worker.stop()
    totals = f"{len(POISON) + 8} records: 3 results, {len(POISON) + 1} dead letters and 4 notices"
    assert totals in worker.log.splitlines()[-1]


def test_a_header_name_that_is_not_utf_8_is_read_past(line):
    class RawName(str):
        def encode(self, *_):
            return b"\xff"

    line.create()
    with closing(KafkaProducer(bootstrap_servers=line.topics.servers)) as producer:
        for number, name in enumerate(["a", RawName("x"), "b"]):
            producer.send(line.input, posts([number])[0].value, headers=[(name, b"1")])
    line.drain()
    assert line.ids() == [0, 1, 2]
    assert [record.headers for record in line.topics.read(line.output)][::2] == [
        [("a", b"1")],
        [("b", b"1")],
    ]


def test_keys_and_headers_carry_over_and_the_time_is_that_of_publishing(line):
    line.create(3)
    page = b'{"data":[{"id":"2","text":"good"},{"id":"3","text":"bad"}]}'
    an_hour_ago = int(time.time() - 3600) * 1000
    line.send(
        [
            Record(b'{"delete":{"status":{"id_str":"9"}}}', b"gone", partition=1),
            Record(b'{"id":"1","text":"good"}', b"user", [("trace", b"a")], 1, -1, an_hour_ago),
            Record(page, None, [("__TypeId__", b"a.Page"), ("trace", b"b")], partition=1),
            Record(b'{"text":"it has no id"}', None, [("content-type", b"a/b")], partition=1),
        ]
    )
    line.drain()

    records = {json.loads(record.value)["id"]: record for record in line.topics.read(line.output)}
    place = f"{line.input}:1:3"
    assert {post: (record.key, record.headers) for post, record in records.items()} == {
        "1": (b"user", [("trace", b"a")]),
        "2": (b"2", [("trace", b"b")]),
        "3": (b"3", [("trace", b"b")]),
        place: (place.encode(), None),
    }
    assert records["1"].timestamp > an_hour_ago + 3_000_000


def test_input_may_be_compressed_in_any_way(line):
    line.create()
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        line.send(posts(range(number * 50, number * 50 + 50)), {"compression.type": codec})
    line.drain(
        "--producer-config", f"compression{'.' if line.client == 'librdkafka' else '_'}type=lz4"
    )
    assert line.ids() == list(range(200))


def test_aborted_input_is_not_labelled_and_is_not_reported_as_skipped(line, delivery):
    line.create()
    producer = line.topics.producer({"transactional.id": line.group + "-upstream"})
    producer.init_transactions()
    for number, end in enumerate(["commit", "abort", "commit", "abort"]):
        producer.begin_transaction()
        producer.produce(line.input, posts([number])[0].value)
        producer.flush()
        getattr(producer, f"{end}_transaction")()
    wait_for(lambda: line.topics.ends(line.input) == {0: 8}, "the last marker")

    log = line.drain("--delivery", delivery)
    assert line.ids() == [0, 2]
    assert line.committed() == {0: 8}
    assert "Skipped" not in log


def test_a_restart_goes_on_from_the_commit(line, delivery):
    line.create(3)
    line.send(spread(range(30), 3))
    line.drain("--delivery", delivery, "--batch-size", "7")
    line.send(spread(range(30, 40), 3))
    line.drain("--delivery", delivery, "--start-from", "latest")
    assert line.ids() == list(range(40))


def test_a_new_group_keeps_its_start_even_if_it_stops_before_the_first_record(line):
    line.create(2)
    line.send(spread(range(4), 2))
    line.drain("--start-from", "latest")
    line.send(spread(range(4, 8), 2))
    line.drain("--start-from", "latest")
    assert line.ids() == [4, 5, 6, 7]


def test_start_from_holds_for_a_topic_that_is_new_to_an_active_group(line, delivery):
    line.create(2).send(spread(range(4), 2))
    elsewhere = line.start("--input-topic", line.topics.create())
    elsewhere.until(elsewhere.owned, "a partition")
    worker = line.start("--start-from", "latest", "--delivery", delivery)
    worker.until(line.caught_up, "its start to be committed")
    line.send(spread(range(4, 8), 2))
    worker.until(line.caught_up, "the new posts")
    assert line.ids() == [4, 5, 6, 7]


def test_a_field_that_no_post_has_is_logged(line):
    line.create().send(posts(range(2000)))
    log = line.drain("--id-field", "idd", "--keep", "txet")
    assert re.search("warning.*idd", log)
    assert re.search("warning.*txet", log)


def test_a_new_group_can_start_from_a_time(line):
    line.create(2, input={"retention.ms": "-1"})
    noon = 1_777_615_200_000
    times = {0: (0, noon - 1), 1: (0, noon), 2: (0, noon + 1), 3: (1, noon - 1)}
    line.send([posts([n], p)[0]._replace(timestamp=time) for n, (p, time) in times.items()])
    line.drain("--start-from", "2026-05-01T12:00:00+06:00")
    assert line.ids() == [1, 2]


def test_topics_are_created_on_request(line):
    line.drain("--create-topics", "--partitions", "2")
    for topic in (line.input, line.output, line.dead):
        assert line.topics.partitions(topic) == [0, 1]
