"""Runs a contender on a core of its own, and measures it from outside. Linux only."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
MOTAMOT = (sys.executable, "-m", "motamot")
CORES = sorted(os.sched_getaffinity(0))
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("MOTAMOT_")},
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "MOTAMOT_NO_CACHE": "1",
}


def leave_the_last_core_free() -> None:
    """For this process and the broker that it starts."""
    os.sched_setaffinity(0, CORES[:-1] or CORES)


class Process:
    def __init__(self, command: Sequence[object], stdin: bytes = b"") -> None:
        self._command = list(map(str, command))
        self._output, self._errors, given = (tempfile.TemporaryFile() for _ in range(3))  # noqa: SIM115
        with given:
            given.write(stdin)
            given.seek(0)
            self._process = subprocess.Popen(
                ["taskset", "-c", str(CORES[-1]), *self._command],
                stdin=given,
                stdout=self._output,
                stderr=self._errors,
                cwd=ROOT,
                env=_ENVIRONMENT,
            )

    def cpu_seconds(self) -> float:
        """Of all its threads, user and system. This is the clock that clock_getcpuclockid names."""
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def check_alive(self) -> None:
        if self._process.poll() is not None:
            raise self._failure()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def wait(self) -> tuple[float, bytes]:
        """Its CPU seconds and its output."""
        _, status, usage = os.wait4(self._process.pid, 0)
        self._process.returncode = os.waitstatus_to_exitcode(status)
        if status:
            raise self._failure()
        self._output.seek(0)
        return usage.ru_utime + usage.ru_stime, self._output.read()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()
        self._errors.close()

    def _failure(self) -> RuntimeError:
        self._errors.seek(0)
        errors = self._errors.read().decode(errors="replace")[-3000:]
        return RuntimeError(f"{' '.join(self._command)} stopped:\n{errors}")


class Finished(NamedTuple):
    cpu_seconds: float
    output: bytes


def run(*command: object, stdin: bytes = b"") -> Finished:
    process = Process(command, stdin=stdin)
    try:
        return Finished(*process.wait())
    finally:
        process.close()
