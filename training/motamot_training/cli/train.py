"""`motamot train`."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.corpus import CorpusSettings
from motamot.model.bundle import folder_named
from motamot.model.folder import check_destination
from motamot_export.bundling import make_bundle, write_bundle
from motamot_training.cli.settings import TrainSettings, plan_for
from motamot_training.data.dataset import prepare
from motamot_training.fit.plan import train
from motamot_training.progress import StderrProgress

if TYPE_CHECKING:
    from motamot_training.distil.teacher_cache import TeacherCache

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
    with StderrProgress() as progress, tempfile.TemporaryDirectory() as scratch:
        if plan.base and plan.base.bundle.manifest.second_opinion:
            progress.note(f"only the CNN of {base} is fine-tuned; its second opinion is left out")
        dataset = prepare(plan.dataset, plan.seed, progress.note, fine_tuning=bool(plan.base))
        plan, source = replace(plan, dataset=dataset), None

        def tune(model: str) -> "TeacherCache":
            from motamot_training.distil.own_teacher import tune_teacher

            cache, most = settings.teacher_cache or Path(scratch), settings.teacher_posts
            return tune_teacher(
                model, dataset, most_posts=most, seed=plan.seed, cache=cache, progress=progress
            )

        if settings.second_opinion:
            from motamot_training.fit.second_opinion import source_for, write_with_second_opinion

            source = source_for(settings.second_opinion, dataset, lambda name: tune(name).adapters)
        if settings.teacher:
            teacher = tune(settings.teacher)
            vectors = None if plan.base else partial(teacher.word_vectors, seed=plan.seed)
            plan = replace(plan, teacher=teacher.read, word_vectors=vectors)
        trained = train(plan, progress)
        if checkpoint:
            trained.save(checkpoint)
        bundle, cnn = make_bundle(trained), Path(scratch, "cnn") if source else out
        write_bundle(bundle, trained.provenance, cnn)
        version = bundle.version
        if source:
            version = write_with_second_opinion(cnn, source, dataset, out, progress)
        progress.note(f"wrote {out}")
    click.echo(version)
