"""`motamot export`."""

from pathlib import Path

import click

from motamot_export.bundling import make_bundle, write_bundle
from motamot_export.checkpoint import Checkpoint


@click.command("export")
@click.argument("checkpoint", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where the bundle goes.",
)
def command(checkpoint: Path, out: Path) -> None:
    """Turn a CHECKPOINT from `train --checkpoint` into a bundle, and print its version."""
    trained = Checkpoint.load(checkpoint)
    bundle = make_bundle(trained)
    write_bundle(bundle, trained.provenance, out)
    click.echo(bundle.version)
