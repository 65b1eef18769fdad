"""`motamot suggest`."""

from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.errors import MotamotError
from motamot.files.corpus import read_texts
from motamot.files.output import output_suffix, write_table
from motamot.model.classifier import Classifier
from motamot.records.settings import FileSettings
from motamot.tools.suggest import suggest


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.option(
    "-o",
    "--output",
    required=True,
    type=Path,
    metavar="FILE",
    help="The spreadsheet to write: .xlsx or .csv.",
)
@click.option(
    "--count",
    default=300,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="How many posts to pick.",
)
@click.option(
    "--model",
    default="default",
    show_default=True,
    metavar="BUNDLE",
    help="The model that the labels will fine-tune: `default`, `accurate` or a folder.",
)
@click.option(
    "--exclude",
    multiple=True,
    type=Path,
    metavar="FILE",
    help="Posts that have their labels already.",
)
@flags("reading", FileSettings)
def command(
    files: tuple[Path, ...],
    output: Path,
    count: int,
    model: str,
    exclude: tuple[Path, ...],
    reading: FileSettings,
) -> None:
    """Pick the posts most worth labelling. Fill in `label`, and give the file to `train`."""
    output_suffix(output)
    if output.exists():
        raise MotamotError(f"{output} exists, and may hold somebody's labels. Give -o a new name.")
    classifier = Classifier.load(model)
    done = set(read_texts(exclude)) if exclude else set()
    texts = [text for text in read_texts(files, reading) if text not in done]
    picked = [texts[index] for index in suggest(classifier, texts, count)]
    if not picked:
        raise MotamotError("there is no post left that the model can read, and so none to suggest.")
    # The model's guess is left out: people who see one tend to keep it.
    write_table(output, ["text", "label"], ([text, None] for text in picked), files)
    click.echo(
        f"wrote {len(picked):,} of {len(texts):,} posts to {output}. Label them negative, neutral "
        f"or positive, then run: motamot train {output} --from {model} --out DIR",
        err=True,
    )
