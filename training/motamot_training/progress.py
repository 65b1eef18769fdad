"""How training tells what it is doing."""

import sys
import time
from collections.abc import Callable

from rich.console import Console
from rich.progress import Progress as Bars

Report = Callable[[int, int], None]
_SECONDS_BETWEEN_LINES = 30


class Progress:
    """Says nothing."""

    def note(self, message: str) -> None:
        pass

    def task(self, name: str) -> Report:
        """Start a long step; the result takes how much of it is done, and of what total."""
        return lambda done, total: None


class StderrProgress(Progress):
    """Bars on a terminal, and an occasional line elsewhere."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = Bars(console=self._console, transient=True, disable=not sys.stderr.isatty())

    def __enter__(self) -> "StderrProgress":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def note(self, message: str) -> None:
        self._console.print(message)

    def task(self, name: str) -> Report:
        task, last_line = self._bars.add_task(name, total=None), time.monotonic()

        def report(done: int, total: int) -> None:
            nonlocal last_line
            self._bars.update(task, completed=done, total=total, visible=done < total)
            if self._bars.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                self.note(f"{name}: {done / total:.0%}")

        return report
