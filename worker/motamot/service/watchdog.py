"""Enforces the retry deadline and the shutdown grace, by ending the process.

Some client calls can be neither timed out nor interrupted, so nothing gentler would always work.
Ending it at any moment is safe: whatever is not committed is read again.
"""

import logging
import math
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import NoReturn, Self

from motamot.errors import MotamotError

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
LEAVING_SECONDS = 5.0
MOST_CAUSES = 4
_TICK_SECONDS = 0.5
_DISMISSED = 0


class Watchdog:
    """Enter it on the main thread. A stop signal ends the process at once, with `stop_status`,
    unless it comes during `graceful()`."""

    def __init__(
        self,
        *,
        deadline: float = math.inf,
        grace: float = 0,
        stop_status: int = 0,
        leaving: float = LEAVING_SECONDS,
    ) -> None:
        self.stopping = False
        self._leaving = leaving
        self._deadline, self._grace, self._stop_status = deadline, grace, stop_status
        self._faults: dict[str, tuple[float, str]] = {}
        self._graceful = False
        self._end_by = math.inf
        self._ending: tuple[int, str] = (
            1,
            "error: stopped before the work in hand was committed. It will be read again.",
        )

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # Python runs a handler only once the main thread is back from the client. The byte
            # that it writes to this socket arrives at once.
            signals, wakeup = map(stack.enter_context, socket.socketpair())
            wakeup.setblocking(False)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup.fileno()))
            for number in STOP_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
            thread = threading.Thread(target=self._watch, args=[signals], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(wakeup.send, bytes([_DISMISSED]))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start_deadline(self, about: str, cause: str, since: float | None = None) -> None:
        """Start the deadline for `about`, unless it is running; the latest `cause` is kept."""
        since, _ = self._faults.get(about) or (since or monotonic(), cause)
        self._faults[about] = since, cause

    def clear_deadline(self, *about: str) -> None:
        for each in about:
            self._faults.pop(each, None)

    def lasting(self, seconds: float, *about: str) -> str | None:
        """The cause of the first of these whose deadline has been running that long."""
        faults = filter(None, map(self._faults.get, about))
        return next((cause for since, cause in faults if monotonic() - since >= seconds), None)

    @contextmanager
    def graceful(self) -> Iterator[None]:
        """Here a stop signal only sets `stopping`. Closing down after it gets `leaving` seconds."""
        self._graceful = True
        try:
            yield
        except MotamotError as error:
            self._leave(error.exit_status, f"error: {error}")
            raise
        except Exception as error:
            self._leave(1, f"error: {error!r}")
            raise
        self._leave(0, "")

    def _leave(self, status: int, message: str) -> None:
        self._ending = status, message
        self._end_by = min(self._end_by, monotonic() + self._leaving)
        self._deadline = math.inf

    def _watch(self, signals: socket.socket) -> None:
        while True:
            signals.settimeout(min(max(self._end_by - monotonic(), 0.001), _TICK_SECONDS))
            with suppress(TimeoutError):
                (number,) = signals.recv(1)
                if number == _DISMISSED:
                    return
                if number in STOP_SIGNALS:
                    self._stop(signal.Signals(number))
            if monotonic() >= self._end_by:
                _end(*self._ending)
            faults = sorted(self._faults.copy().values(), reverse=True)
            if faults and monotonic() - faults[-1][0] > self._deadline:
                causes = " ".join([cause for _, cause in faults][-MOST_CAUSES:])
                _end(1, f"error: gave up after {self._deadline:g} s: {causes}")

    def _stop(self, received: signal.Signals) -> None:
        if not self._graceful:
            _end(self._stop_status, "error: interrupted." if self._stop_status else "")
        if self.stopping and received == signal.SIGINT:
            _end(*self._ending)
        self.stopping = True
        self._end_by = min(self._end_by, monotonic() + self._grace)
        log.info("Stopping on %s, within %g s", received.name, self._grace)


def _end(status: int, message: str) -> NoReturn:
    def say() -> None:
        if message:
            sys.stderr.write(message + "\n")
        sys.stderr.close()

    # On a thread, since standard error may be a full pipe, or locked by a thread that is stuck.
    try:
        thread = threading.Thread(target=say, daemon=True)
        thread.start()
        thread.join(_TICK_SECONDS)
    finally:
        os._exit(status)
