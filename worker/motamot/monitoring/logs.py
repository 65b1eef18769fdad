"""The log: text on a terminal and JSON elsewhere, with no floods, post text or secrets."""

import json
import logging
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TextIO

from motamot.monitoring.settings import MonitorSettings
from motamot.printable import printable

LINES_A_WINDOW = 10
WINDOW_SECONDS = 60.0

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure_logs(settings: MonitorSettings, *, secrets: Iterable[str | None] = ()) -> None:
    """Send every logger's lines to stderr, with each of `secrets` masked.

    Whatever a call passes as `extra` becomes fields of its line.
    """
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    handler = FloodLimitedHandler(sys.stderr)
    handler.setFormatter((TextFormatter if as_text else JsonFormatter)(secrets))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Below warning, the Kafka clients log their settings and the contents of records.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("motamot").setLevel(level)
    logging.captureWarnings(True)


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "motamot"


class _Formatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str | None] = ()) -> None:
        super().__init__()
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    def _message(self, record: logging.LogRecord) -> str:
        if isinstance(record.args, tuple):
            # kafka-python logs a response that it cannot decode, with the posts in it.
            record.args = tuple(
                f"<{len(arg)} bytes>" if isinstance(arg, bytes | bytearray | memoryview) else arg
                for arg in record.args
            )
        message = record.getMessage()
        if record.exc_info and not _is_ours(record):
            # A client recovers from what it logs, or raises it; where in its code is no help.
            _, error, _ = record.exc_info
            message += f" ({type(error).__name__}: {error})"
        return self._masked(message)

    def _fields(self, record: logging.LogRecord) -> dict[str, object]:
        return {
            name: value if isinstance(value, int | float | None) else self._masked(str(value))
            for name, value in vars(record).items()
            if name not in _STANDARD_FIELDS
        }

    def _traceback(self, record: logging.LogRecord) -> str:
        if not record.exc_info or not _is_ours(record):
            return ""
        return self._masked(self.formatException(record.exc_info))

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


class JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        line = {
            "time": time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
            **self._fields(record),
        }
        if traceback := self._traceback(record):
            line["traceback"] = traceback
        return json.dumps(line)


class TextFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = self._message(record)
        source = "" if _is_ours(record) else f"{record.name}: "
        fields = "".join(
            f"  {name}={value}"
            for name, value in self._fields(record).items()
            if str(value) not in message or not isinstance(value, str)
        )
        time = self.formatTime(record, "%H:%M:%S")
        line = f"{time} {record.levelname.lower():<7} {source}{message}{fields}"
        return "\n".join(map(printable, [line, *self._traceback(record).splitlines()]))


@dataclass
class _Window:
    opened: float
    lines: int = 0
    last_held: logging.LogRecord | None = None


class FloodLimitedHandler(logging.StreamHandler[TextIO]):
    """Writes the first lines of each kind in a window, then one that counts the rest.

    A kind is a logging call and its `reason` field, so that a flood cannot hide a rare line.
    """

    def __init__(self, stream: TextIO, *, window: float = WINDOW_SECONDS) -> None:
        super().__init__(stream)
        self._seconds = window
        self._windows: dict[object, _Window] = {}

    def emit(self, record: logging.LogRecord) -> None:
        kind = record.name, record.levelno, record.lineno, getattr(record, "reason", None)
        now = record.relativeCreated / 1000
        window = self._windows.get(kind)
        if window is None or not 0 <= now - window.opened < self._seconds:
            window = self._windows[kind] = _Window(now)
        window.lines += 1
        if window.lines <= LINES_A_WINDOW:
            super().emit(record)
            return
        window.last_held = record
        if window.lines == LINES_A_WINDOW + 1:
            timer = threading.Timer(window.opened + self._seconds - now, self._report, [window])
            timer.daemon = True
            timer.start()

    def close(self) -> None:
        for window in list(self._windows.values()):
            self._report(window)
        super().close()

    def _report(self, window: _Window) -> None:
        self.acquire()
        try:
            if record := window.last_held:
                window.last_held = None
                record.similar_lines_left_out = window.lines - LINES_A_WINDOW - 1
                super().emit(record)
        finally:
            self.release()
