"""`motamot label`."""

import sys
from contextlib import closing
from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.records.settings import FileSettings, ResultSettings

_BATCH_POSTS = 2_000


@click.command("label")
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="A .jsonl or .json file of results; or a .csv, .tsv, .xlsx or .parquet table with the "
    "input's columns and the results'.",
)
@click.option(
    "--model",
    default="default",
    metavar="default|accurate|DIR",
    help="A bundled model, or a bundle's folder.",
)
@click.option(
    "--threads",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    metavar="N",
    help="How many cores the accurate model may use.",
)
@click.option(
    "--only",
    multiple=True,
    metavar="CONDITIONS",
    help="Write only the results that match, such as 'label=negative,subject=Nagad'. If it is "
    "repeated, any may match.",
)
@flags("reading", FileSettings)
@flags("extras", ResultSettings)
def command(
    files: tuple[Path, ...],
    output: Path | None,
    model: str,
    threads: int,
    only: tuple[str, ...],
    reading: FileSettings,
    extras: ResultSettings,
) -> None:
    """Label FILES, or standard input, and print the results as JSON Lines.

    Reads JSON Lines, JSON arrays, CSV, TSV, Excel, Parquet and one post a line, compressed or not.
    Rows that cannot be read are reported, the rest are labelled, and the exit status is 1.
    """
    from motamot import Classifier
    from motamot.files.output import stoppable
    from motamot.files.progress import ProgressBar
    from motamot.files.reader import read_files
    from motamot.files.results import open_results
    from motamot.files.source import STDIN
    from motamot.labeller import predict
    from motamot.printable import printable
    from motamot.records.conditions import parse_condition
    from motamot.subjects.mentions import Subjects

    def say(line: str) -> None:
        print(printable(line), file=sys.stderr)

    paths = files or (STDIN,)
    subjects = Subjects.load(extras.subjects) if extras.subjects else None
    conditions = [parse_condition(text, subjects.names if subjects else ()) for text in only]
    bad = notices = matched = 0
    bar = ProgressBar(shown=bool(output) or not sys.stdout.isatty())
    results_file = open_results(
        output, paths, subjects=bool(subjects), time=bool(reading.time_field)
    )
    with stoppable(), results_file as writer, closing(bar):
        classifier = Classifier.load(model, threads=threads)
        if not files and sys.stdin.isatty():
            say("Type one post a line, and Ctrl-D to end.")
        for chunk in read_files(
            paths, reading, keep=extras.keep, with_objects=writer.needs_objects
        ):
            for posts in chunk.posts.slices(classifier.batch_limit or _BATCH_POSTS):
                results = predict(classifier, subjects, posts).results
                matches = {index for each in conditions for index in each.select(results)}
                wanted = sorted(matches) if only else None
                writer.write(chunk, posts, results, wanted)
                matched += len(wanted or ())
                bar.advance(chunk, len(results))
            for problem in chunk.problems():
                say(problem)
            bad += len(chunk.posts.rejects)
            notices += sum(notice.reason != "keep_alive" for notice in chunk.posts.notices)
    if left_out := sorted(writer.left_out):
        say(f"warning: left out {', '.join(left_out)}, which the first rows do not have")
    if output or bad or notices:
        counts = [f"{bar.posts:,} labelled", *([f"{matched:,} matched"] if only else [])]
        others = {"skipped as notices": notices, "could not be read": bad}
        say(", ".join(counts + [f"{n:,} {what}" for what, n in others.items() if n]))
    if bad:
        sys.exit(1)
