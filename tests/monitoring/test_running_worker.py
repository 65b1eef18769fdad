"""Logs, health checks and `watch`, on a real worker and Apache Kafka."""

import json
import os
import pty
import signal
import subprocess
import sys

from motamot.monitoring.logs import LINES_A_WINDOW
from tests.monitoring.scraping import Scrape
from tests.service.workers import posts


def test_a_flood_of_bad_records_leaves_a_short_log_with_no_post_in_it(line):
    private = [b'{"text": "a private matter"}', b'{"text": "a private mat', b'{"private": 1}']
    line.create().send(private * 1000)
    log = line.drain("--log-level", "debug")
    entries = list(map(json.loads, log.splitlines()))
    letters = [entry for entry in entries if "reason" in entry]
    assert len(letters) == 2 * (LINES_A_WINDOW + 1)
    assert sum(1 + entry.get("similar_lines_left_out", 0) for entry in letters) == 2000
    assert "private" not in log


def test_a_spare_replica_is_ready_and_only_the_owner_reports_lag(line):
    line.create(1)
    workers = [line.start(), line.start()]
    for worker in workers:
        worker.logged("Labelling")

    def lags():
        scrapes = (Scrape(worker.url) for worker in workers)
        return sorted((s.by("partition_lag_records", "partition") for s in scrapes), key=len)

    workers[0].until(lambda: lags() == [{}, {"0": 0}], "one owner")
    assert [w.status(check) for w in workers for check in ("/healthz", "/readyz")] == [200] * 4


def groups(line):
    return {group.group_id for group in line.topics.admin.list_consumer_groups().result().valid}


def test_watch_shows_earlier_and_new_results_and_makes_no_group(line):
    line.create(2).send(posts(range(10)))
    worker = line.start()
    worker.until(line.caught_up, "the first posts")
    before = groups(line), worker.total("motamot_rebalances_total")

    watch = line.command("watch", "--refresh", "0.2", "--window", "900")
    watch.logged(f"{line.output} · 10 results")
    line.send(posts([777001]))
    watch.logged(r"11 results[\s\S]*777001")
    watch.stop()
    assert groups(line) <= before[0]
    assert worker.total("motamot_rebalances_total") == before[1]


def test_watch_names_a_topic_that_does_not_exist(line):
    assert f"'{line.output}' does not exist" in line.command("watch").fails()
    assert line.output not in line.topics.names()


def test_watch_gives_the_terminal_back_and_lets_no_post_drive_it(kafka, topics):
    topic = topics.create()
    result = {"id": "\x1b]0;title\x07", "model": "the-model"}
    fields = dict.fromkeys(("label", "strength", "confidence", "score"))
    topics.send(topic, [json.dumps(result | fields).encode()])
    ours, theirs = pty.openpty()
    options = "--bootstrap-servers", kafka.servers, "--output-topic", topic, "--window", "900"
    watch = subprocess.Popen(
        [sys.executable, "-m", "motamot", "watch", *options],
        stdin=theirs,
        stdout=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "24"},
    )
    os.close(theirs)
    shown = b""
    try:
        while b"title" not in shown:
            shown += os.read(ours, 65536)
        watch.send_signal(signal.SIGINT)
        while b"\x1b[?25h" not in shown or b"\x1b[?1049l" not in shown:
            shown += os.read(ours, 65536)
        assert watch.wait() == 0
    finally:
        watch.kill()
        os.close(ours)
    assert b"\x1b]" not in shown
    assert shown.rindex(b"\x1b[?7h") > shown.rindex(b"\x1b[?7l")
