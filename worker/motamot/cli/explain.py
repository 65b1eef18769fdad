"""`motamot explain`."""

from pathlib import Path

import click
import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from motamot.model.classifier import Classifier
from motamot.model.explanation import Explanation, explain

_COLOURS = {"negative": "red", "positive": "green"}


@click.command("explain")
@click.argument("text", nargs=-1, required=True)
@click.option("--model", type=click.Path(path_type=Path), help="A bundle; by default, ours.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def command(text: tuple[str, ...], model: Path | None, as_json: bool) -> None:
    """Show the tokens and tags of TEXT, and what each did to the label and the score.

    A token's effect is the result with it, less the result without it.
    """
    explanation = explain(Classifier.load(model), " ".join(text))
    if as_json:
        click.echo(msgspec.json.encode(explanation))
        return
    result = explanation.prediction
    if result.label is None:
        click.echo(f"declined: {result.reason}")
    else:
        grade = ", ".join(filter(None, (result.label, result.strength)))
        click.echo(f"{grade} (confidence {result.confidence:.2f}, score {result.score:+.2f})")
    if explanation.tokens:
        Console().print(_table(explanation))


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
