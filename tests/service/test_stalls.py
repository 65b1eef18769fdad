"""Telling a partition that is stuck from one that waits its turn, and ending whatever happens."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from motamot.kafka.broker import TopicPartition
from motamot.service.lag_poller import LagPoller
from motamot.service.watchdog import Watchdog
from tests.kafka.broker import free_port
from tests.kafka.waiting import wait_for
from tests.monitoring.scraping import get

WAITING, OTHER = TopicPartition("raw", 0), TopicPartition("raw", 1)


@pytest.mark.parametrize(
    ("other_is_behind_by", "cause"),
    [(500, None), (0, "partition 0 of 'raw' is stuck at offset 7.")],
)
def test_a_partition_is_stuck_only_if_no_backlog_is_being_worked(other_is_behind_by, cause):
    watchdog = Watchdog()
    poller = LagPoller(None, SimpleNamespace(inputs=["raw"]), "out", SimpleNamespace(), watchdog)
    for position in range(0, 500, 100):
        poller._readable_ends = {WAITING: 1000, OTHER: position + other_is_behind_by}
        poller.track({WAITING: 7, OTHER: position})
        poller.note_turn([])
        poller._watch_for_stalls()
    assert watchdog.lasting(0, "stall") == cause


@pytest.fixture
def full_pipe():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while os.write(writing, b"x" * 4096):
            pass
    os.set_blocking(writing, True)
    yield writing
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize(
    ("flags", "status"),
    [([], 0), (["--retry-deadline", "1"], 1), (["--input-topic", "absent"], 1)],
    ids=["SIGTERM", "deadline", "error"],
)
def test_a_log_that_nobody_reads_holds_up_no_exit(kafka, topics, full_pipe, flags, status):
    port, names = free_port(), ("--output-topic", "--dead-letter-topic")
    # The deadline runs out on a broker that is not there.
    servers = f"127.0.0.1:{free_port()}" if "--retry-deadline" in flags else kafka.servers
    command = [sys.executable, "-m", "motamot", "run", "--bootstrap-servers", servers]
    command += ["--connect-timeout", "3600", "--metrics-port", str(port), "--group-id", str(port)]
    command += [part for name in names for part in (name, topics.create())]
    worker = subprocess.Popen(
        command + (flags or ["--input-topic", topics.create()]), stderr=full_pipe
    )

    def ready():
        with suppress(OSError):
            return get(f"http://127.0.0.1:{port}/readyz")[0] == 200

    try:
        if not flags:
            wait_for(ready, "the worker")
            worker.send_signal(signal.SIGTERM)
        assert worker.wait(120) == status
    finally:
        worker.kill()
