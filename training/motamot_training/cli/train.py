"""`motamot train`."""

from pathlib import Path

import click

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.corpus import CorpusSettings
from motamot.model.bundle import folder_named
from motamot_export.bundling import make_bundle
from motamot_export.folder import check_destination, write_bundle
from motamot_training.cli.settings import TrainSettings, plan_for
from motamot_training.fit.plan import train
from motamot_training.progress import StderrProgress

_PATH = click.Path(path_type=Path)


@click.command("train")
@click.argument("files", nargs=-1, required=True, type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Where the bundle goes.")
@click.option(
    "--from",
    "base",
    metavar="BUNDLE",
    help="Fine-tune this bundle, and inherit its licence. `default` is the bundled model.",
)
@click.option("--checkpoint", type=_PATH, help="Also keep the model at full precision, here.")
@flags("settings", TrainSettings)
@flags("reading", CorpusSettings)
def command(
    files: tuple[Path, ...],
    out: Path,
    base: str | None,
    checkpoint: Path | None,
    settings: TrainSettings,
    reading: CorpusSettings,
) -> None:
    """Turn labelled FILES into a bundle, and print its version."""
    check_destination(out)
    if checkpoint and (checkpoint.exists() or checkpoint.resolve().is_relative_to(out.resolve())):
        raise SettingsError(f"--checkpoint {checkpoint} must be a new file, outside --out.")
    if checkpoint:
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
    plan = plan_for(files, out, None if base is None else folder_named(base), settings, reading)
    with StderrProgress() as progress:
        trained = train(plan, progress)
        if checkpoint:
            trained.save(checkpoint)
        bundle = make_bundle(trained)
        write_bundle(bundle, trained.provenance, out)
        progress.note(f"wrote {out}")
    click.echo(bundle.version)
