"""Rebuilds both bundled models. Each stage keeps its work in the cache, and is not done twice."""

import shutil
from collections.abc import Callable
from pathlib import Path

import click
import msgspec

from motamot.model.bundle import ACCURATE_PARTS, ADAPTERS, BUILD_SETTINGS, DEFAULT_BUNDLE
from motamot.model.transformer.accurate import AccurateSettings
from motamot.model.transformer.hub import fetch_pinned
from motamot.model.transformer.sources import Adapted
from motamot_export.bundling import make_bundle, write_bundle
from motamot_export.checkpoint import Checkpoint
from motamot_training.bundled import card
from motamot_training.bundled.corpora import Corpora
from motamot_training.bundled.plan import calibrated, dev_posts, final_plan, first_plan
from motamot_training.bundled.teacher import train_teacher
from motamot_training.data.dataset import Dataset, LabelledPosts
from motamot_training.fit.plan import Plan, train
from motamot_training.fit.second_opinion import fit_second_opinion
from motamot_training.progress import Progress, StderrProgress

# Of what asking the transformer about every post would gain. The rest would cost as much again.
KEPT_GAIN = 0.9


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/model",
    help="Keeps each stage's work. Delete a stage's file to have it done again.",
)
def main(data: Path, cache: Path) -> None:
    """Rebuild the bundled models from the corpora in DATA."""
    corpora = Corpora(data)
    with StderrProgress() as progress:
        adapters = train_teacher(corpora, cache, progress)
        first = _trained(lambda: first_plan(corpora), cache / "first.npz", progress)
        final = _trained(
            lambda: final_plan(corpora, first, progress), cache / "final.npz", progress
        )
        bundle = make_bundle(calibrated(final, corpora))
        write_bundle(bundle, card.PROVENANCE, DEFAULT_BUNDLE)
        _write_accurate(adapters, corpora, progress)
    click.echo(bundle.version)


def _trained(plan: Callable[[], Plan], path: Path, progress: Progress) -> Checkpoint:
    if not path.exists():
        train(plan(), progress).save(path)
    return Checkpoint.load(path)


def _write_accurate(adapters: Path, corpora: Corpora, progress: Progress) -> None:
    path = ACCURATE_PARTS / BUILD_SETTINGS
    settings = msgspec.json.decode(path.read_bytes(), type=AccurateSettings)
    settings = msgspec.structs.replace(
        settings, licence=card.ACCURATE_LICENCE, card=card.ACCURATE_CARD
    )
    source = Adapted(fetch_pinned(settings.base, progress.note), adapters)
    dev = Dataset(train=LabelledPosts(), dev=dev_posts(corpora))
    fitted = fit_second_opinion(DEFAULT_BUNDLE, source, settings, dev, progress, KEPT_GAIN)
    shutil.copyfile(adapters, ACCURATE_PARTS / ADAPTERS)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(fitted)) + b"\n")


main()
