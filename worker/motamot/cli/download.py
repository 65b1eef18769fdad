"""`motamot download`."""

import shlex
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from motamot.errors import BundleError, SettingsError
from motamot.model.bundle import accurate_folder
from motamot.model.classifier import Classifier, lacks_extra
from motamot.printable import printable


@click.command("download")
@click.argument("model", type=click.Choice(["accurate"]), metavar="accurate")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Build it in this folder, for an image or a machine with no network. "
    "By default it goes into your cache, where `--model accurate` finds it.",
)
def command(model: str, out: Path | None) -> None:
    """Fetch the accurate model's pretrained weights from Hugging Face, and build its bundle.

    This downloads 2.3 GB, once, into Hugging Face's cache, and verifies it.
    """
    folder, classifier = out or accurate_folder(), None
    if out is None:
        with suppress(BundleError):
            classifier = Classifier.load(folder)
    verb = "Already built" if classifier else "Built"
    classifier = classifier or _build(folder, ours=out is None)
    click.echo(f"{verb} {classifier.version} in {printable(str(folder))}")
    click.echo(f"Licence: {classifier.manifest.licence}")
    name = printable(shlex.quote(str(out.absolute()))) if out else model
    click.echo(f"Use it with --model {name}")


def _build(folder: Path, *, ours: bool) -> Classifier:
    try:
        from motamot.model.transformer.accurate import build_accurate
    except ModuleNotFoundError as error:
        raise SettingsError(lacks_extra("building the accurate model", error)) from None

    if ours:
        # Whatever is in the cache under this name could not be loaded.
        shutil.rmtree(folder, ignore_errors=True)
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task("Layers")

    def report(done: int, total: int) -> None:
        progress.update(task, completed=done, total=total)
        # Not before, or it would draw over the bars of the downloads.
        progress.start()

    try:
        return build_accurate(folder, partial(click.echo, err=True), report)
    finally:
        progress.stop()
