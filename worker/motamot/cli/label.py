"""`motamot label`."""

import gc
import sys
from contextlib import closing
from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.records.settings import FileSettings, ResultSettings


@click.command("label")
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="A .jsonl or .json file of results; or a .csv, .tsv, .xlsx or .parquet table with the "
    "input's columns and ours.",
)
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="A bundle's folder.  [default: the bundled one]",
)
@click.option(
    "--only",
    metavar="CONDITIONS",
    help="Write only the results that match, such as 'label=negative,subject=Nagad'.",
)
@flags("reading", FileSettings)
@flags("extras", ResultSettings)
def command(
    files: tuple[Path, ...],
    output: Path | None,
    model: Path | None,
    only: str | None,
    reading: FileSettings,
    extras: ResultSettings,
) -> None:
    """Label FILES, or standard input, and print the results as JSON Lines.

    Reads JSON Lines, JSON arrays, CSV, TSV, Excel, Parquet and one post a line, compressed or not.
    Rows that cannot be read are reported, the rest are labelled, and the exit status is 1.
    """
    from motamot import Classifier
    from motamot.files.progress import ProgressBar
    from motamot.files.reader import read_files
    from motamot.files.results import open_results
    from motamot.files.source import STDIN
    from motamot.labeller import predict
    from motamot.printable import printable
    from motamot.records.conditions import parse_condition
    from motamot.subjects.mentions import load_subjects

    def say(line: str) -> None:
        print(printable(line), file=sys.stderr)

    paths = files or (STDIN,)
    subjects = load_subjects(extras.subjects) if extras.subjects else None
    condition = None if only is None else parse_condition(only, subjects.names if subjects else ())
    bad = notices = matched = 0
    bar = ProgressBar(shown=bool(output) or not sys.stdout.isatty())
    results_file = open_results(
        output, paths, subjects=bool(subjects), time=bool(reading.time_field)
    )
    with results_file as writer, closing(bar):
        classifier = Classifier.load(model)
        # A block's rows are thousands of lists, none of them in a cycle.
        gc.set_threshold(200_000)
        if not files and sys.stdin.isatty():
            say("Type one post a line, and Ctrl-D to end.")
        for chunk in read_files(paths, reading, keep=extras.keep, with_fields=writer.needs_fields):
            results = predict(classifier, subjects, chunk.posts).results
            wanted = condition and condition.select(results)
            writer.write(chunk, results, wanted)
            for problem in chunk.problems():
                say(problem)
            matched += len(wanted or ())
            bad += len(chunk.posts.rejects)
            notices += sum(notice.reason != "keep_alive" for notice in chunk.posts.notices)
            bar.advance(chunk)
    if left_out := sorted(writer.left_out):
        say(f"warning: left out {', '.join(left_out)}, which the first rows do not have")
    if output or bad or notices:
        counts = [f"{bar.posts:,} labelled", *([f"{matched:,} matched"] if condition else [])]
        others = {"skipped as notices": notices, "could not be read": bad}
        say(", ".join(counts + [f"{n:,} {what}" for what, n in others.items() if n]))
    if bad:
        sys.exit(1)
