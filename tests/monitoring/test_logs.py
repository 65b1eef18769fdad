import io
import json
import logging
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.monitoring.logs import (
    LINES_A_WINDOW,
    FloodLimitedHandler,
    JsonFormatter,
    TextFormatter,
    configure_logs,
)
from motamot.monitoring.settings import MonitorSettings
from tests.kafka.waiting import wait_for

log = logging.getLogger("motamot.example")


class Stderr(io.StringIO):
    terminal = False

    def isatty(self):
        return self.terminal

    def lines(self):
        return list(map(json.loads, self.getvalue().splitlines()))


@pytest.fixture
def configure(monkeypatch):
    root = logging.getLogger()
    level = root.level

    def configure(*, terminal=False, secrets=(), **options):
        stderr = Stderr()
        stderr.terminal = terminal
        monkeypatch.setattr(sys, "stderr", stderr)
        monkeypatch.setattr(root, "handlers", [])
        configure_logs(MonitorSettings(**options), secrets=secrets)
        return stderr

    yield configure
    root.setLevel(level)
    logging.getLogger("motamot").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def dead_letter(reason):
    log.warning("Dead letter", extra={"reason": reason})


def test_a_pipe_gets_json(configure):
    stderr = configure()
    log.info("Owns %d partitions", 3, extra={"topic": "মত", "count": 3})
    (line,) = stderr.lines()
    assert line.pop("time").endswith("Z")
    assert line == {
        "level": "info",
        "logger": "motamot.example",
        "message": "Owns 3 partitions",
        "topic": "মত",
        "count": 3,
    }


def test_a_terminal_gets_text_with_the_fields_that_the_message_lacks(configure):
    stderr = configure(terminal=True)
    log.warning("Serving v1", extra={"model": "v1", "place": "raw:0:7"})
    assert stderr.getvalue()[8:] == " warning Serving v1  place=raw:0:7\n"


def test_the_format_and_level_can_be_chosen(configure):
    stderr = configure(terminal=True, log_format="json", log_level="error")
    log.warning("dropped")
    logging.getLogger("kafka").warning("dropped")
    log.error("kept")
    assert [line["message"] for line in stderr.lines()] == ["kept"]


def test_the_clients_cannot_log_posts_even_at_debug(configure):
    stderr = configure(log_level="debug")
    client = logging.getLogger("kafka.protocol.parser")
    client.debug("Received %s", "a private post")
    client.info("Received %s", "a private post")
    client.error("Unable to decode buffer: %r", b"a private post")
    log.debug("ours")
    messages = [line["message"] for line in stderr.lines()]
    assert messages == ["Unable to decode buffer: '<14 bytes>'", "ours"]


@pytest.mark.parametrize("terminal", [False, True])
def test_secrets_are_masked_in_messages_fields_and_tracebacks(configure, terminal):
    secret = 'hunter"2'
    stderr = configure(terminal=terminal, secrets=[None, "", secret])
    try:
        raise ValueError(secret)
    except ValueError:
        log.exception("Sent %s", secret, extra={"sent": f"{secret}!"})
        logging.getLogger("librdkafka").exception("Refused")
    assert "hunter" not in stderr.getvalue()
    assert stderr.getvalue().count("***") == 4
    assert stderr.getvalue().count("Traceback") == 1
    assert "Refused (ValueError: ***)" in stderr.getvalue()


def test_a_flood_is_cut_short_and_counted_without_hiding_another_reason(configure):
    stderr = configure()
    for _ in range(5000):
        dead_letter("invalid_json")
    dead_letter("too_deep")
    log.warning("Something else")
    assert len(stderr.lines()) == LINES_A_WINDOW + 2
    logging.getLogger().handlers[0].close()
    assert stderr.lines()[-1]["similar_lines_left_out"] + 1 == 5000 - LINES_A_WINDOW


def test_a_flood_is_counted_when_its_window_ends_and_lines_flow_again():
    stderr = Stderr()
    handler = FloodLimitedHandler(stderr, window=0.05)
    handler.setFormatter(JsonFormatter())
    record = logging.makeLogRecord({"msg": "again", "levelname": "INFO", "relativeCreated": 0})
    handler.acquire()
    for _ in range(LINES_A_WINDOW + 4):
        handler.handle(record)
    handler.release()
    wait_for(lambda: "similar_lines_left_out" in stderr.getvalue(), "the count")
    assert stderr.lines()[-1]["similar_lines_left_out"] == 3
    record.relativeCreated = 60
    handler.handle(record)
    assert len(stderr.lines()) == LINES_A_WINDOW + 2


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0x2100) | st.just("\ud800")))
def test_any_text_makes_one_inert_line(text):
    record = logging.makeLogRecord({"msg": "%s", "args": (text,), "name": "motamot", "at": text})
    line = TextFormatter().format(record)
    assert not {"Cc", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, line))
    assert json.loads(JsonFormatter().format(record).encode("ascii"))["message"] == text
