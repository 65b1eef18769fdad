"""`motamot feed`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.errors import MotamotError, SettingsError
from motamot.files.records import Records, read_records
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.settings import MonitorSettings
from motamot.printable import printable
from motamot.records.settings import FileSettings, RegistrySettings
from motamot.service.watchdog import Watchdog
from motamot.tools.feed import Feeder, FeedSettings, avro_encoder, read_as_avro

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
@flags("registry", RegistrySettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
def command(
    paths: tuple[Path, ...],
    feed: FeedSettings,
    files: FileSettings,
    registry: RegistrySettings,
    connection: ConnectionSettings,
) -> None:
    """Send the posts of any file that `label` reads to the input topic; - is standard input.

    JSON records go unchanged, broken ones too; a table's rows become JSON. Each key is a post's id.
    """
    if feed.loop and STDIN in paths:
        raise SettingsError("--loop cannot read standard input twice. Give a file.")
    secrets = connection.secrets() + registry.secrets()
    configure_logs(MonitorSettings(log_format="text"), secrets=secrets)
    watchdog = Watchdog(stop_status=0 if feed.loop else 1)
    with watchdog, Cluster(connection) as cluster:
        (topic,), problems = feed.input_topics, 0
        create = feed.partitions if feed.create_topics else None
        cluster.require(topic, "WRITE", "Check --input-topic, or pass --create-topics.", create)
        encoder = avro_encoder(registry, topic) if feed.output_format == "avro" else None

        def read() -> Iterator[Records]:
            return read_as_avro(paths, files, encoder) if encoder else read_records(paths, files)

        size_limit = cluster.limits(topic).size
        with closing(cluster.producer(size_limit)) as producer:
            feeder = Feeder(producer, feed, size_limit)
            for chunk in read():
                for problem in chunk.problems + feeder.send(chunk.records):
                    click.echo(printable(problem), err=True)
                    problems += 1
            if feed.loop and not feeder.sent:
                raise MotamotError("there is no record to send.")
            while feed.loop:
                for chunk in read():
                    feeder.send(chunk.records)
    left_out = f", and left out {problems:,}" if problems else ""
    click.echo(f"Sent {feeder.sent:,} records to {topic}{left_out}.", err=True)
    if problems:
        sys.exit(1)
