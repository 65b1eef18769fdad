"""Output that never makes its caller wait, for a pipe that nobody is reading."""

import atexit
import io
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import TextIO

MOST_BYTES_BEHIND = 2**20
CLOSE_SECONDS = 2.0


class BackgroundWriter(io.TextIOBase):
    """Writes to a stream's file on a thread of its own, and drops text while it is far behind."""

    def __init__(self, stream: TextIO) -> None:
        self._file, self._encoding = stream.fileno(), stream.encoding
        self.on_drop: Callable[[], None] = lambda: None
        self._accepted = self._written = 0
        self._queue: SimpleQueue[bytes | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._drain, name="writer", daemon=True)
        self._thread.start()

    def write(self, text: str) -> int:
        # `str.encode` refuses bytes, which is how click tells a text stream from a binary one.
        data = str.encode(text, self._encoding, "backslashreplace")
        if self._accepted - self._written > MOST_BYTES_BEHIND:
            self.on_drop()
        else:
            self._accepted += len(data)
            self._queue.put(data)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file

    def isatty(self) -> bool:
        return os.isatty(self._file)

    def close(self) -> None:
        """Waits a moment for what is left."""
        self._queue.put(None)
        self._thread.join(CLOSE_SECONDS)

    def __del__(self) -> None:
        """The base class would close it, and so wait again as the interpreter ends."""

    def _drain(self) -> None:
        while (data := self._queue.get()) is not None:
            rest = memoryview(data)
            # Not through the stream, whose lock the interpreter takes as it ends.
            with suppress(OSError):
                while rest:
                    rest = rest[os.write(self._file, rest) :]
            self._written += len(data)


def unblock_stderr() -> BackgroundWriter:
    """For the rest of the process, so that logs and the last error cannot hold up its end."""
    sys.stderr = writer = BackgroundWriter(sys.stderr)
    atexit.register(writer.close)
    atexit.register(logging.shutdown)  # It runs first, and may have last lines to write.
    return writer
