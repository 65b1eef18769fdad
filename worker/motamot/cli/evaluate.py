"""`motamot evaluate`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from motamot.cli.flags import flags
from motamot.errors import MotamotError, SettingsError
from motamot.files.corpus import Corpus, CorpusSettings, NoLabels, read_columns, read_corpus
from motamot.files.output import open_destination
from motamot.model.classifier import Classifier
from motamot.printable import printable
from motamot.reports.evaluation import agreement_tables, tables
from motamot.reports.evaluation.agreement import agreement
from motamot.reports.evaluation.answers import Answers, complaint_marks
from motamot.reports.evaluation.figures import evaluate
from motamot.reports.evaluation.page import evaluation_page
from motamot.reports.page import SUFFIXES


class _Findings(NamedTuple):
    figures: msgspec.Struct
    text: str
    page: Callable[[], bytes]


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["default"],
    show_default=True,
    metavar="MODEL",
    help="`default`, `accurate` or a bundle's folder. Give two to compare them.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    metavar="N",
    help="Threads for a model's transformer, if it has one.",
)
@click.option("--by", multiple=True, metavar="COLUMN", help="Also score each value of a column.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--report", "page", type=Path, metavar="FILE.html", help="Write charts and examples there."
)
@flags("settings", CorpusSettings)
def command(
    files: tuple[Path, ...],
    models: tuple[str, ...],
    threads: int,
    by: tuple[str, ...],
    as_json: bool,
    page: Path | None,
    settings: CorpusSettings,
) -> None:
    """Score a model on labelled posts, with 95% intervals. A declined post counts as wrong.

    Given two models, it says whether one is really better or, if the posts have no labels, how and
    where they differ.
    """
    if len(models) > 2:
        raise SettingsError(f"--model was given {len(models)} times. Compare two at a time.")
    if page and page.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"--report {page}: the report is a web page. Name it FILE.html.")
    classifiers = _load(models, threads)
    names = ", ".join(file.name for file in files)
    try:
        corpus = read_corpus(files, settings, columns=by, optional=("complaint",))
    except NoLabels:
        if len(models) == 1 or settings.label_field or settings.label_map:
            raise
        columns = read_columns(files, by, settings)
        found = _differences(f"Two models on {names}", classifiers, columns, by)
    else:
        found = _scores(f"Evaluation on {names}", classifiers, corpus, by)
    if page:
        with open_destination(page, files) as file:
            file.write(found.page())
    click.echo(msgspec.json.format(msgspec.json.encode(found.figures)) if as_json else found.text)


def _load(models: Sequence[str], threads: int) -> dict[str, Classifier]:
    loaded = [Classifier.load(model, threads=threads) for model in models]
    if len(loaded) == 1:
        return {loaded[0].version: loaded[0]}
    # Two runs of one recipe differ only in a checksum, so each also goes by what was typed.
    typed = models if len(set(models)) == 2 else ("first", "second")
    return {f"{name} ({each.version})": each for name, each in zip(typed, loaded, strict=True)}


def _scores(
    title: str, classifiers: Mapping[str, Classifier], corpus: Corpus, by: Sequence[str]
) -> _Findings:
    corpus.report()
    try:
        complaints = complaint_marks(corpus.columns.get("complaint", ()))
    except ValueError as error:
        click.echo(printable(f"warning: complaints are not scored: {error}"), err=True)
        complaints = None
    answers = {
        name: Answers.of(corpus.labels, classifier.predict(corpus.texts), complaints)
        for name, classifier in classifiers.items()
    }
    figures = evaluate(answers, {name: corpus.columns[name] for name in by})
    page = partial(evaluation_page, title, figures, answers, corpus.ids, corpus.texts)
    return _Findings(figures, tables.text(figures), page)


def _differences(
    title: str,
    classifiers: Mapping[str, Classifier],
    columns: Mapping[str, Sequence[str]],
    by: Sequence[str],
) -> _Findings:
    if not (texts := columns["text"]):
        raise MotamotError(
            "found no posts. Those with no labels must come from a file, not a pipe."
        )
    predictions = {name: classifier.predict(texts) for name, classifier in classifiers.items()}
    figures = agreement(predictions, texts, {name: columns[name] for name in by})
    page = partial(agreement_tables.html, title, figures)
    return _Findings(figures, agreement_tables.text(figures), page)
