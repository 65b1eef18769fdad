from contextlib import closing

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from tests.kafka.topics import Record

BROKEN = Record(b'{"text":"cut o', b"k", [("trace", b"1")])
OTHER_SHAPE = Record(b'{"words":"good","id":"7"}')


def test_letters_go_back_once_each_by_reason_and_the_rest_wait(line):
    line.create()
    line.send([BROKEN, OTHER_SHAPE, BROKEN, OTHER_SHAPE])
    line.drain()
    line.topics.send(line.dead, [b"someone else's record"])
    copy = line.topics.create()

    def replay(*flags):
        return line.command("replay", "--to-topic", copy, *flags).succeeds()

    report = replay("--reason", "unknown_shape")
    assert f"Replayed 2 to {copy}: 2 unknown_shape." in report
    assert "Left 3 waiting: 2 invalid_json, 1 not a dead letter" in report
    assert f"Replayed 2 to {copy}: 2 invalid_json." in replay()
    assert f"Replayed 0 to {copy}." in replay()
    expected = [OTHER_SHAPE, OTHER_SHAPE, BROKEN, BROKEN]
    assert [record[:3] for record in line.topics.read(copy)] == [record[:3] for record in expected]


def test_progress_of_format_1_from_kafka_python_is_kept_by_either_client(line):
    line.create().send([BROKEN, OTHER_SHAPE])
    line.drain()
    progress = OffsetAndMetadata(0, '{"version":1,"replayed":{"unknown_shape":2}}')
    group = f"{line.group}.replay.{line.input}"
    with closing(KafkaConsumer(bootstrap_servers=line.topics.servers, group_id=group)) as old:
        old.commit({TopicPartition(line.dead, 0): progress})
    assert f"Replayed 1 to {line.input}: 1 invalid_json." in line.command("replay").succeeds()


def test_replay_ends_even_though_a_running_worker_rejects_its_letters_again(line):
    line.create()
    line.send([BROKEN, OTHER_SHAPE])
    line.drain()
    worker = line.start("--text-field", "words")
    worker.until(worker.owned, "a partition")

    assert "Replayed 2 " in line.command("replay").succeeds()
    worker.until(line.caught_up, "the replayed records")
    assert line.ids() == [7]
    *_, again = letters = line.dead_letters()
    assert len(letters) == 3
    assert (again.position.offset, again.original.headers) == (2, BROKEN.headers)


def test_a_pointer_to_a_deleted_record_is_reported_and_stops_nothing(line):
    line.create(dead={"max.message.bytes": "2000"})
    line.send([b"x" * 5000, b"y" * 5000])
    line.drain()
    line.topics.delete_records(line.input, {0: 1})

    assert f"{line.input}:0:0" in line.command("replay", "--to-topic", line.output).fails()
    assert [record.value for record in line.topics.read(line.output)] == [b"y" * 5000]
