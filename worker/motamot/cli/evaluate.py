"""`motamot evaluate`."""

from pathlib import Path

import click
import msgspec

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.corpus import CorpusSettings, read_corpus
from motamot.files.output import open_destination
from motamot.model.bundle import folder_named
from motamot.model.classifier import Classifier
from motamot.reports.evaluation import tables
from motamot.reports.evaluation.answers import Answers
from motamot.reports.evaluation.figures import evaluate
from motamot.reports.evaluation.report import report


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["default"],
    show_default=True,
    metavar="BUNDLE",
    help="A bundle's folder, or `default`. Give two to learn whether one is really better.",
)
@click.option("--by", multiple=True, metavar="COLUMN", help="Also score each value of a column.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--report", "page", type=Path, metavar="FILE.html", help="Write charts and mistakes there."
)
@flags("settings", CorpusSettings)
def command(
    files: tuple[Path, ...],
    models: tuple[str, ...],
    by: tuple[str, ...],
    as_json: bool,
    page: Path | None,
    settings: CorpusSettings,
) -> None:
    """Score a bundle on labelled posts, with 95% intervals. A declined post counts as wrong."""
    if len(models) > 2:
        raise SettingsError(f"--model was given {len(models)} times. Compare two at a time.")
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"--report {page}: the report is a web page. Name it FILE.html.")
    classifiers = [Classifier.load(folder_named(model)) for model in models]
    names = [classifier.version for classifier in classifiers]
    # Two runs of one recipe differ only in a checksum, so each also goes by what was typed.
    if len(models) == 2:
        typed = models if len(set(models)) == 2 else ("first", "second")
        names = [f"{model} ({version})" for model, version in zip(typed, names, strict=True)]
    corpus = read_corpus(files, settings, columns=by)
    corpus.report()
    answers = {
        name: Answers.of(corpus.labels, classifier.predict(corpus.texts))
        for name, classifier in zip(names, classifiers, strict=True)
    }
    evaluation = evaluate(answers, corpus.columns)
    if page:
        title = f"Evaluation on {', '.join(file.name for file in files)}"
        with open_destination(page, files) as file:
            file.write(report(title, evaluation, answers, corpus.ids, corpus.texts).encode())
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(evaluation)))
    else:
        click.echo(tables.text(evaluation))
