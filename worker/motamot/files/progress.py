"""A progress bar on a terminal, for runs that last long enough to want one."""

import sys
from time import monotonic
from typing import TYPE_CHECKING

from motamot.files.reader import Chunk
from motamot.printable import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_WORTH_SHOWING_POSTS = 2_000
_REFRESH_SECONDS = 0.1


class ProgressBar:
    def __init__(self, *, shown: bool) -> None:
        self.posts = 0
        self._shown = shown and sys.stderr.isatty()
        self._bar: Progress | None = None
        self._drawn = 0.0

    def advance(self, chunk: Chunk) -> None:
        self.posts += len(chunk.posts.ids)
        due = monotonic() - self._drawn > _REFRESH_SECONDS
        if self._shown and due and self.posts >= _WORTH_SHOWING_POSTS:
            self._bar = self._bar or _start()
            self._drawn = monotonic()
            self._bar.update(
                self._bar.task_ids[0],
                description=f"{printable(chunk.file)}: {self.posts:,} posts",
                total=None if chunk.share_read is None else 1,
                completed=chunk.share_read or 0,
                refresh=True,
            )

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _start() -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=None)
    bar.start()
    return bar
