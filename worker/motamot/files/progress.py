"""A progress bar on a terminal, for runs that last long enough to want one."""

import sys
from time import monotonic
from typing import Any

from motamot.files.reader import Chunk
from motamot.printable import printable

_WORTH_SHOWING_POSTS, _WORTH_SHOWING_SECONDS = 2_000, 2
_REFRESH_SECONDS = 0.1


class ProgressBar:
    def __init__(self, *, shown: bool) -> None:
        self.posts = 0
        self._shown = shown and sys.stderr.isatty()
        self._bar: Any = None
        self._started, self._drawn = monotonic(), 0.0
        self._chunk: Chunk | None = None
        self._share_before, self._posts_before = 0.0, 0

    def advance(self, chunk: Chunk, posts: int) -> None:
        """Some more of the chunk's posts are done."""
        if chunk is not (last := self._chunk):
            self._share_before = (last and last.file == chunk.file and last.share_read) or 0
            self._chunk, self._posts_before = chunk, self.posts
        self.posts += posts
        now = monotonic()
        long = self.posts >= _WORTH_SHOWING_POSTS or now - self._started > _WORTH_SHOWING_SECONDS
        if self._shown and long and now - self._drawn > _REFRESH_SECONDS:
            self._bar, self._drawn = self._bar or _start(), now
            done = (self.posts - self._posts_before) / (len(chunk.posts.ids) or 1)
            self._bar.update(
                self._bar.task_ids[0],
                description=f"{printable(chunk.file)}: {self.posts:,} posts",
                total=None if chunk.share_read is None else 1,
                completed=self._share_before * (1 - done) + (chunk.share_read or 0) * done,
                refresh=True,
            )

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _start() -> Any:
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
