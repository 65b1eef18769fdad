"""`motamot replay`."""

from collections import Counter
from contextlib import ExitStack

import click

from motamot.cli.flags import flags
from motamot.errors import MotamotError
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.printable import printable
from motamot.service.watchdog import Watchdog
from motamot.tools.replay import Replay, ReplaySettings, Report

GRACE_SECONDS = 10


@click.command("replay")
@flags("settings", ReplaySettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
def command(settings: ReplaySettings, connection: ConnectionSettings) -> None:
    """Return dead letters to the input topic, as they first arrived.

    Each goes once, however often this is run. One that fails again becomes a new dead letter.
    """
    watchdog = Watchdog(deadline=settings.retry_deadline, grace=GRACE_SECONDS, stop_status=1)
    with watchdog, Cluster(connection) as cluster, ExitStack() as stack:
        replay = Replay(cluster, settings, watchdog, stack)
        with watchdog.graceful():
            try:
                replay.run()
            finally:
                _print(replay.report, settings.destination)
            if gone := replay.report.gone:
                places = printable(", ".join(map(str, gone[:10])))
                raise MotamotError(
                    f"{len(gone):,} pointers name records that no longer exist, such as {places}."
                )


def _print(report: Report, destination: str) -> None:
    total = report.replayed.total()
    click.echo(f"Replayed {total:,} to {destination}{_by_reason(report.replayed)}.", err=True)
    if report.waiting:
        click.echo(
            f"Left {report.waiting.total():,} waiting{_by_reason(report.waiting)}.", err=True
        )


def _by_reason(counts: Counter[str]) -> str:
    listed = ", ".join(f"{count:,} {reason[:60]}" for reason, count in counts.most_common(20))
    return printable(f": {listed}") if counts else ""
