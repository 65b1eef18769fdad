import json
import re
from types import SimpleNamespace

import pytest

from motamot.tools import feed


def test_rows_become_json_and_json_goes_unchanged(line, tmp_path):
    table, lines = tmp_path / "posts.csv", tmp_path / "posts.jsonl"
    table.write_text("id,Text\n1,খুব ভালো\n", encoding="utf-8")
    records = [b'{"data": {"id": "2", "text": "fine"}}', b'{"text":"cut o']
    lines.write_bytes(b"\n".join(records))
    log = line.command("feed", table, lines, "--create-topics", "--partitions", "1").succeeds()

    assert f"Sent 3 records to {line.input}." in log
    row, *rest = line.topics.read(line.input)
    assert (row.key, json.loads(row.value)) == (b"1", {"id": "1", "text": "খুব ভালো"})
    assert [record[:2] for record in rest] == [(records[0], b"2"), (records[1], None)]


def test_a_record_too_large_for_the_topic_is_named_and_the_rest_are_counted(line, tmp_path):
    line.create(input={"max.message.bytes": "2000"})
    (tmp_path / "posts.txt").write_text("good\n" + "long " * 1000 + "\nbad\nfine\n")
    feeder = line.command("feed", tmp_path / "posts.txt")
    assert feeder.wait() == 1
    assert "record 2 is not sent" in feeder.log
    assert f"Sent 3 records to {line.input}, and left out 1." in feeder.log
    assert line.topics.ends(line.input) == {0: 3}


def test_a_loop_goes_round_until_it_is_stopped(line, tmp_path):
    (tmp_path / "posts.txt").write_text("good\nbad\n")
    feeder = line.create().command("feed", tmp_path / "posts.txt", "--loop", "--rate", "100")
    feeder.until(lambda: line.topics.ends(line.input)[0] > 6, "several rounds")
    feeder.stop()


def test_a_rate_spreads_records_evenly(monkeypatch):
    clock, sent = [0.0], []
    time = SimpleNamespace(monotonic=lambda: clock[-1], sleep=lambda s: clock.append(clock[-1] + s))
    monkeypatch.setattr(feed, "time", time)
    producer = SimpleNamespace(
        store=lambda _, keys, __: sent.append((round(clock[-1], 2), len(keys)))
    )
    feeder = feed.Feeder(producer, feed.FeedSettings(rate=100), size_limit=1000)
    feeder.send([(None, b"x")] * 12)
    feeder.send([(None, b"x")])
    assert sent == [(0, 5), (0.05, 5), (0.1, 2), (0.12, 1)]


@pytest.mark.parametrize("client", ["librdkafka"])
@pytest.mark.parametrize("command", [("feed", "examples/posts.jsonl"), ("replay",)], ids=" ".join)
def test_a_clients_warning_has_its_time_level_and_source(line, command):
    ignored = "--producer-config", "fetch.min.bytes=2"
    log = line.create().command(*command, *ignored).succeeds()
    assert re.search(r"^\d\d:\d\d:\d\d warning librdkafka: .*fetch\.min\.bytes", log, re.MULTILINE)
