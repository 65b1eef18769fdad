"""`motamot demo`."""

import sys
from dataclasses import dataclass
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from motamot.cli.flags import flags
from motamot.errors import MotamotError
from motamot.kafka.connection import ClientName
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.monitor import Monitor
from motamot.monitoring.settings import MonitorSettings
from motamot.options import option
from motamot.printable import printable
from motamot.records.settings import FileSettings
from motamot.service.settings import StreamSettings
from motamot.tools.demo import EXAMPLES, Outcome, label_on_broker, read_sample
from motamot.tools.embedded import EmbeddedCluster
from motamot.tools.view import COLOURS

SHOWN_CHARACTERS = 280


@dataclass(frozen=True, kw_only=True)
class DemoSettings:
    client: ClientName = option("librdkafka", "The Kafka client.")
    model: str = option(
        "default", "A bundled model, or a bundle's folder.", metavar="default|accurate|DIR"
    )
    wait: bool = option(False, "Keep serving the metrics until Enter is pressed.")


@click.command("demo")
@click.argument(
    "file",
    required=False,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@flags("demo", DemoSettings)
@flags("files", FileSettings)
def command(file: Path | None, demo: DemoSettings, files: FileSettings) -> None:
    """Run the real worker on an embedded, in-memory broker, and show what it publishes.

    It is fed the first 1,000 records of FILE, or else a few model-written examples.
    """
    monitoring = MonitorSettings(metrics_port=0, log_format="text", log_level="error")
    configure_logs(monitoring)
    sample = read_sample(file or EXAMPLES, files)
    for problem in sample.problems:
        click.echo(printable(problem), err=True)
    if not sample.values:
        raise MotamotError(f"{file} holds no post{'' if sample.is_whole else ' under 1 MB'}.")
    settings = StreamSettings(model=demo.model, stop_at_end=True, session_timeout=6)
    cluster = EmbeddedCluster(demo.client)
    with Monitor(monitoring) as monitor:
        count = f"{'' if sample.is_whole else 'the first '}{len(sample.values):,} records"
        click.echo(
            f"Broker   {cluster.connection.bootstrap_servers}, in memory\n"
            f"Worker   {settings.input_topics[0]} -> {settings.output_topic}, on {demo.client}\n"
            f"Metrics  {monitor.url}/metrics (--wait keeps them up)\n"
            f"Feeding  {count} of {file or 'model-written examples'}\n",
            err=True,
        )
        rows = label_on_broker(sample.values, cluster, settings, monitor)
        Console(width=None if sys.stdout.isatty() else 400).print(_table(rows))
        if demo.wait:
            click.echo("\nPress Enter to stop.", err=True)
            sys.stdin.readline()
    if sample.problems:
        sys.exit(1)


def _table(rows: list[Outcome]) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 2, 0, 0))
    table.add_column("result", no_wrap=True)
    table.add_column("conf.", no_wrap=True, justify="right")
    table.add_column("score", no_wrap=True, justify="right")
    # Last, since terminals disagree on the width of Bengali and would shift whatever follows it.
    table.add_column("post", overflow="fold")
    for text, outcome in rows:
        post = Text(printable(text[:SHOWN_CHARACTERS]) + "…" * (len(text) > SHOWN_CHARACTERS))
        if isinstance(outcome, str):
            table.add_row(Text(outcome), "", "", post, style="dim")
            continue
        verdict = " ".join(filter(None, (outcome.label, outcome.strength, outcome.reason)))
        table.add_row(
            Text(verdict, style=COLOURS[outcome.label]),
            "" if outcome.confidence is None else f"{outcome.confidence:.2f}",
            "" if outcome.score is None else f"{outcome.score:+.2f}",
            post,
        )
    return table
