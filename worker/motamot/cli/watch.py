"""`motamot watch`."""

import os
import signal
import sys
import threading
from contextlib import suppress

import click

from motamot.cli.flags import flags
from motamot.kafka.connection import ConnectionSettings
from motamot.tools.watch import WatchSettings, watch

LEAVING_SECONDS = 2


@click.command("watch")
@flags("settings", WatchSettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
def command(settings: WatchSettings, connection: ConnectionSettings) -> None:
    """Follow the output topic: its rate, its labels and strengths, and its latest results.

    It joins no consumer group and commits nothing. Ctrl-C ends it.
    """
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _leave)
    with suppress(KeyboardInterrupt):
        watch(connection, settings)
    # Here, while the timer can still run, and not as the interpreter shuts down.
    sys.stdout.flush()


def _leave(*_: object) -> None:
    """Unwind, to give the terminal its screen and cursor back. That blocks if nobody reads it."""
    timer = threading.Timer(LEAVING_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt
