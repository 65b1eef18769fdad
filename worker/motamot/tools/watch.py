"""Keeps a view of the output topic on the terminal."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from rich.console import Console, RenderableType
from rich.live import Live

from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.reader import follow
from motamot.monitoring.logs import TextFormatter
from motamot.options import option
from motamot.records.conditions import parse_condition
from motamot.service.settings import OUTPUT_TOPIC, check_name, check_range
from motamot.tools.result_window import ResultWindow
from motamot.tools.view import draw

WARNING_SECONDS = 30
WRAP_OFF, WRAP_ON = "\x1b[?7l", "\x1b[?7h"


@dataclass(frozen=True, kw_only=True)
class WatchSettings:
    output_topic: str = option(OUTPUT_TOPIC, "The topic of results.", metavar="TOPIC")
    only: tuple[str, ...] = option(
        (),
        "Only the results that match, such as label=negative,subject=Nagad. "
        "If repeated, those that match any.",
        metavar="CONDITION",
    )
    schema_registry: str | None = option(
        None,
        "Accepted, and never asked: Avro results are read with their own schema.",
        metavar="URL",
    )
    window: float = option(120.0, "How far back the view goes.", metavar="SECONDS")
    refresh: float = option(1.0, "Time between one view and the next.", metavar="SECONDS")

    def __post_init__(self) -> None:
        check_name("--output-topic", self.output_topic)
        check_range("--window", self.window, 1, 366 * 86_400)
        check_range("--refresh", self.refresh, 0.1, 86_400)


class _LastWarning(logging.Handler):
    """Holds a line for the view, since one written to stderr would be drawn over at once."""

    _last: logging.LogRecord | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self._last = record

    def recent(self, now: float) -> str:
        last = self._last
        return self.format(last) if last and now - last.created < WARNING_SECONDS else ""


def watch(connection: ConnectionSettings, settings: WatchSettings) -> None:
    """Runs until interrupted."""
    warning = _LastWarning()
    warning.setFormatter(TextFormatter(connection.secrets()))
    logging.basicConfig(handlers=[warning], level=logging.WARNING)
    window = ResultWindow(settings.window, list(map(parse_condition, settings.only)))
    console, topic = Console(), settings.output_topic
    title = f"{topic}, only {' or '.join(settings.only)}" if settings.only else topic
    start = datetime.fromtimestamp(time.time() - settings.window, UTC).isoformat()
    due = 0.0
    with closing(follow(connection, topic, start)) as batches, _screen(console) as show:
        for batch in batches:
            now = time.time()
            published = (milliseconds / 1000 for milliseconds in batch.timestamps())
            window.add(zip(published, batch.values, strict=True), now)
            if time.monotonic() >= due:
                due = time.monotonic() + settings.refresh
                show(draw(window, title, now, console.size, warning.recent(now)))


@contextmanager
def _screen(console: Console) -> Iterator[Callable[[RenderableType], None]]:
    """Each view replaces the last on a terminal, and follows it anywhere else."""
    if not console.is_interactive:
        yield lambda view: console.print(view, "")
        return
    with Live("Connecting...", console=console, screen=True, auto_refresh=False) as live:
        # A terminal may draw Bengali wider than rich reckons, and a wrapped line scrolls the view.
        console.file.write(WRAP_OFF)
        try:
            live.refresh()
            yield lambda view: live.update(view, refresh=True)
        finally:
            console.file.write(WRAP_ON)
