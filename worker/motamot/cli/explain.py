"""`motamot explain`."""

from pathlib import Path

import click
import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from motamot.model.classifier import Classifier
from motamot.model.explanation import Explanation, explain
from motamot.printable import printable
from motamot.subjects.excerpts import Excerpt
from motamot.subjects.mentions import Subjects

_COLOURS = {"negative": "red", "positive": "green"}


@click.command("explain")
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--model",
    default="default",
    metavar="default|accurate|DIR",
    help="A bundled model, or a bundle's folder.",
)
@click.option(
    "--subjects",
    type=click.Path(path_type=Path),
    help="A subjects file: also show each subject's label, and the words that gave it.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def command(text: tuple[str, ...], model: str, subjects: Path | None, as_json: bool) -> None:
    """Show the tokens and tags of TEXT, and what each did to the label and the score.

    A token's effect is the result with it, less the result without it.
    """
    followed = Subjects.load(subjects) if subjects else None
    classifier, post = Classifier.load(model), " ".join(text)
    explanation = explain(classifier, post)
    labels = followed.classify(classifier, [post])[0] if followed else {}
    if as_json:
        extra = {"subject_labels": labels} if followed else {}
        click.echo(msgspec.json.encode(msgspec.structs.asdict(explanation) | extra))
        return
    result = explanation.prediction
    if result.label is None:
        click.echo(f"declined: {result.reason}")
    else:
        grade = ", ".join(filter(None, (result.label, result.strength)))
        grade += ", complaint" * result.complaint
        click.echo(f"{grade} (confidence {result.confidence:.2f}, score {result.score:+.2f})")
    excerpts = dict(followed.excerpts(post)) if followed else {}
    for name, label in labels.items():
        click.echo(printable(f"{name}: {label}{_source(excerpts.get(name))}"))
    if explanation.tokens:
        Console().print(_table(explanation))


def _source(excerpt: Excerpt | None) -> str:
    if excerpt is None:
        return ""
    return f' ({"set against" if excerpt.opposite else "its words:"} "{excerpt.text}")'


def _table(explanation: Explanation) -> Table:
    # The token stands last, since terminals disagree on how wide Bengali is.
    table = Table("on label", "on score", "tag", "read as", "token", box=None, pad_edge=False)
    for token in explanation.tokens:
        table.add_row(
            f"{token.on_label:+.3f}",
            f"{token.on_score:+.2f}",
            Text(token.tag or "", _COLOURS.get(token.tag or "", "")),
            token.read_as + ", negated" * token.negated,
            Text(token.token),
        )
    return table
