"""`motamot feed`."""

import sys
from contextlib import closing
from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.errors import MotamotError, SettingsError
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.printable import printable
from motamot.records.settings import FileSettings
from motamot.service.watchdog import Watchdog
from motamot.tools.feed import Feeder, FeedSettings

STDIN = Path("-")


@click.command("feed")
@click.argument(
    "paths",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@flags("feed", FeedSettings, variables=True)
@flags("files", FileSettings)
@flags("connection", ConnectionSettings, variables=True)
def command(
    paths: tuple[Path, ...], feed: FeedSettings, files: FileSettings, connection: ConnectionSettings
) -> None:
    """Send the posts of any file that `label` reads to the input topic; - is standard input.

    JSON records go unchanged, broken ones too; a table's rows become JSON. Each key is a post's id.
    """
    from motamot.files.records import read_records

    if feed.loop and STDIN in paths:
        raise SettingsError("--loop cannot read standard input twice. Give a file.")
    watchdog = Watchdog(stop_status=0 if feed.loop else 1)
    with watchdog, Cluster(connection) as cluster:
        topic, problems = feed.input_topic, 0
        create = feed.partitions if feed.create_topics else None
        cluster.require(topic, "WRITE", "Check --input-topic, or pass --create-topics.", create)
        with closing(cluster.producer(cluster.size_limit(topic))) as producer:
            feeder = Feeder(producer, feed)
            for chunk in read_records(paths, files):
                for problem in chunk.problems:
                    click.echo(printable(problem), err=True)
                problems += len(chunk.problems)
                feeder.send(chunk.records)
            if feed.loop and not feeder.sent:
                raise MotamotError("there is no record to send.")
            while feed.loop:
                for chunk in read_records(paths, files):
                    feeder.send(chunk.records)
    click.echo(f"Sent {feeder.sent:,} records to {topic}.", err=True)
    if problems:
        sys.exit(1)
