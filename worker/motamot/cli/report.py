"""`motamot report`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import click
from rich.console import Console

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.output import open_destination, output_suffix, stoppable
from motamot.files.source import STDIN
from motamot.files.writers import TABLE_WRITERS
from motamot.kafka.connection import ConnectionSettings
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.settings import MonitorSettings
from motamot.printable import printable
from motamot.reports.page import SUFFIXES
from motamot.reports.sentiment.page import report_page
from motamot.reports.sentiment.reading import ResultBatch, from_files, from_topic
from motamot.reports.sentiment.report import Report, build_report
from motamot.reports.sentiment.settings import ReportSettings
from motamot.reports.sentiment.store import Store, open_store
from motamot.reports.sentiment.table import write_counts
from motamot.reports.table import counted, listed
from motamot.service.settings import check_name

PROBLEMS_SHOWN = 5


@click.command("report")
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--topic", metavar="TOPIC", help="Read results from this topic, and not from files.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    default=["report.html"],
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="An .html page, or a .csv, .tsv, .xlsx or .parquet table of the counts. May be repeated.",
)
@flags("settings", ReportSettings)
@flags("connection", ConnectionSettings, variables=True)
def command(
    files: tuple[Path, ...],
    topic: str | None,
    outputs: tuple[Path, ...],
    settings: ReportSettings,
    connection: ConnectionSettings,
) -> None:
    """Report on the results in FILES, standard input or a topic: each subject's volume and
    sentiment over time, its spikes, and its strongest complaints.

    Records that are not results are reported, the rest are counted, and the exit status is 1.
    """
    if topic and files:
        raise SettingsError("give files or --topic, not both.")
    if topic:
        check_name("--topic", topic)
        configure_logs(MonitorSettings(log_format="text"), secrets=connection.secrets())
        batches = from_topic(connection, topic, settings.bounds[0])
    elif files or not sys.stdin.isatty():
        files = files or (STDIN,)
        batches = from_files(files)
    else:
        raise SettingsError("give a file of results from `motamot label`, or --topic.")
    with stoppable(), open_store(settings) as store, ExitStack() as stack:
        # Opened first, so that a wrong name is found before the results are read.
        destinations = [
            (
                output_suffix(path, [*SUFFIXES, *TABLE_WRITERS]),
                stack.enter_context(open_destination(path, files)),
            )
            for path in dict.fromkeys(outputs)
        ]
        _read(batches, store)
        report = build_report(store, settings)
        for suffix, file in destinations:
            if suffix in SUFFIXES:
                file.write(report_page(report, store))
            else:
                write_counts(report, file, suffix)
    for line in (*report.notes, *_advice(report, store), _summary(report, outputs)):
        _say(line)
    if store.remarks["unreadable"]:
        sys.exit(1)


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _read(batches: Iterable[ResultBatch], store: Store) -> None:
    read = 0
    with Console(stderr=True).status("Reading") as status:
        for batch in batches:
            for problem in batch.problems[: max(PROBLEMS_SHOWN - store.remarks["unreadable"], 0)]:
                _say(problem)
            store.remarks["unreadable"] += len(batch.problems)
            store.add(batch.results, batch.published)
            read += len(batch.results)
            status.update(f"Read {read:,} results")


def _advice(report: Report, store: Store) -> Iterable[str]:
    """For whoever runs the command. The page is for others, and names no option."""
    if not report.periods:
        yield "No post has a time, so there are no charts. Label with --time-field to name it."
    if store.remarks["stray"]:
        yield "To chart the posts that are dated far from the rest, pass --since and --until."
    if not store.subjects_seen:
        yield "No result names a subject. For a section on each, label with --subjects."
    if report.whole.total("negative") and not store.has_texts:
        yield "No text was kept, so posts go by their ids. To quote them, label with --keep text."


def _summary(report: Report, outputs: Iterable[Path]) -> str:
    counts = [
        counted(report.whole.total("posts"), "post"),
        counted(len(report.subjects), "subject"),
        counted(len(report.distinct_spikes()), "spike"),
    ]
    return f"Wrote {listed(map(str, outputs))}: {listed(counts)}."
