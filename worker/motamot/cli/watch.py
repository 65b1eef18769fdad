"""`motamot watch`."""

import signal
from contextlib import suppress

import click

from motamot.cli.flags import flags
from motamot.kafka.connection import ConnectionSettings
from motamot.tools.watch import WatchSettings, watch


@click.command("watch")
@flags("settings", WatchSettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
def command(settings: WatchSettings, connection: ConnectionSettings) -> None:
    """Follow the output topic: its rate, its labels and strengths, and its latest results.

    It joins no consumer group and commits nothing. Ctrl-C ends it.
    """
    # Either signal must give the terminal its screen and cursor back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        watch(connection, settings)
