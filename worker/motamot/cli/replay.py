"""`motamot replay`."""

from collections import Counter
from contextlib import ExitStack

import click

from motamot.cli.flags import flags
from motamot.errors import MotamotError
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.settings import MonitorSettings
from motamot.printable import printable
from motamot.service.watchdog import Watchdog
from motamot.tools.replay import Replay, ReplaySettings

GRACE_SECONDS = 10


@click.command("replay")
@flags("settings", ReplaySettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
def command(settings: ReplaySettings, connection: ConnectionSettings) -> None:
    """Return dead letters to the input topic that each came from, as they first arrived.

    Each goes once, however often this is run. One that fails again becomes a new dead letter.
    """
    configure_logs(MonitorSettings(log_format="text"), secrets=connection.secrets())
    watchdog = Watchdog(deadline=settings.retry_deadline, grace=GRACE_SECONDS, stop_status=1)
    with watchdog, Cluster(connection) as cluster, ExitStack() as stack:
        replays = [
            Replay(cluster, settings, topic, watchdog, stack) for topic in settings.destinations
        ]
        with watchdog.graceful():
            try:
                for replay in replays:
                    replay.run()
            finally:
                _print(replays)
            if gone := [position for replay in replays for position in replay.totals.gone]:
                places = printable(", ".join(map(str, gone[:10])))
                raise MotamotError(
                    f"{len(gone):,} pointers name records that no longer exist, such as {places}."
                )


def _print(replays: list[Replay]) -> None:
    for replay in replays:
        sent = replay.totals.replayed
        click.echo(
            f"Replayed {sent.total():,} to {replay.destination}{_by_reason(sent)}.", err=True
        )
    if waiting := sum((replay.totals.waiting for replay in replays), Counter[str]()):
        click.echo(f"Left {waiting.total():,} waiting{_by_reason(waiting)}.", err=True)


def _by_reason(counts: Counter[str]) -> str:
    listed = ", ".join(f"{count:,} {reason[:300]}" for reason, count in counts.most_common(20))
    return printable(f": {listed}") if counts else ""
