from pathlib import Path

import click

from motamot.model.bundle import DEFAULT_BUNDLE
from motamot_export.bundling import make_bundle
from motamot_export.folder import write_bundle
from motamot_training.bundled.plan import bundled_plan
from motamot_training.fit.plan import train
from motamot_training.progress import StderrProgress

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=_FOLDER, default=DEFAULT_BUNDLE, help="Where the bundle goes.")
@click.option("--cache", type=_FOLDER, default="build/teachers", help="Keeps the teachers' work.")
def main(data: Path, out: Path, cache: Path) -> None:
    """Rebuild the bundled model from the corpora in DATA."""
    with StderrProgress() as progress:
        checkpoint = train(bundled_plan(data, cache), progress)
    bundle = make_bundle(checkpoint)
    write_bundle(bundle, checkpoint.provenance, out)
    click.echo(bundle.version)


main()
