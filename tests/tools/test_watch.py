import fcntl
import json
import os
import pty
import select
import subprocess
import sys

import pytest

from tests.kafka.waiting import wait_for


@pytest.mark.parametrize("open_output", [pty.openpty, os.pipe])
def test_sigterm_ends_it_while_nobody_reads_its_output(kafka, topics, open_output):
    topic = topics.create()
    fields = dict.fromkeys(("label", "strength", "confidence", "score"))
    topics.send(topic, [json.dumps(fields | {"id": "ভালো " * 50, "model": "m"}).encode()] * 100)
    unread, output = open_output()
    if open_output is os.pipe:
        fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, 4096)
    options = "--bootstrap-servers", kafka.servers, "--output-topic", topic, "--refresh", "0.1"
    watch = subprocess.Popen(
        [sys.executable, "-m", "motamot", "watch", *options, "--window", "900"],
        stdout=output,
        stderr=output,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "300", "LINES": "100"},
    )
    try:
        wait_for(lambda: not select.select([], [output], [], 0)[1], "the output to fill")
        watch.terminate()
        assert watch.wait(60) == 0
    finally:
        watch.kill()
        os.close(unread)
        os.close(output)


def test_a_wrong_condition_is_refused(line):
    assert "no label 'angry'" in line.command("watch", "--only", "label=angry").fails(2)
