"""Gives a bundle a transformer's second opinion, and sets on dev posts how it is used."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from motamot.model.bands import Grader
from motamot.model.bundle import CARD, read_bundle
from motamot.model.cascade import Opinions, blended, unsure
from motamot.model.transformer.build import BuildSettings, add_second_opinion
from motamot.model.transformer.hub import fetch
from motamot.model.transformer.sources import Adapted, Finished, TransformerSource
from motamot_export.bundling import drift_baseline
from motamot_training.data.dataset import Dataset
from motamot_training.fit.cascade import fit_cascade
from motamot_training.fit.train_loop import DevSet
from motamot_training.progress import Progress

KEPT_GAIN = 0.97


def source_for(model: str, dataset: Dataset, tune: Callable[[str], Path]) -> TransformerSource:
    """A sentiment classifier as it is, or else a pretrained model with the adapters of `tune`."""
    folder = fetch(model)
    kinds = json.loads((folder / "config.json").read_bytes()).get("architectures") or ()
    if any(kind.endswith("ForSequenceClassification") for kind in kinds):
        return Finished(folder, sample=dataset.train.texts)
    return Adapted(folder, tune(model))


def fit_second_opinion(
    bundle: Path,
    source: TransformerSource,
    settings: BuildSettings,
    dataset: Dataset,
    progress: Progress,
    kept_gain: float = KEPT_GAIN,
) -> BuildSettings:
    """`settings`, with the blend and the drift baseline that the dataset's dev posts give."""
    with tempfile.TemporaryDirectory() as scratch:
        report = progress.task("building the second opinion")
        trial = add_second_opinion(bundle, source, settings, Path(scratch, "trial"), report=report)
        manifest, dev = trial.manifest, DevSet.of(dataset, trial.manifest.labels)
        progress.note(f"the transformer reads {len(dev.texts):,} dev posts")
        assert trial.transformer
        first, opinions = trial.read_first(dev.texts), trial.transformer.read(dev.texts)
    complaints = dataset.dev.known_extras()[:, 1]
    blend = fit_cascade(manifest, first, opinions, dev, complaints, kept_gain)
    (asked,) = unsure(first, blend).nonzero()
    given = Opinions._make(None if each is None else each[asked] for each in opinions)
    both = blended(first, given, asked, manifest.labels, manifest.bands, blend)
    before, after = ((each.probabilities.argmax(1) == dev.numbers).mean() for each in (first, both))
    progress.note(
        f"the transformer is asked about {len(asked) / len(dev.texts):.0%} of the dev posts, and "
        f"takes their accuracy from {before:.3f} to {after:.3f}"
        + ("" if after > before else ": no gain. The bundle would serve as well without it")
    )
    predictions = Grader(manifest.labels, manifest.bands).grade(both)
    return replace(settings, blend=blend, reference=drift_baseline(predictions, manifest.labels))


def write_with_second_opinion(
    bundle: Path, source: TransformerSource, dataset: Dataset, out: Path, progress: Progress
) -> str:
    """The version of the bundle that it wrote."""
    manifest = read_bundle(bundle).manifest
    card = (
        "## How it was made" + (bundle / CARD).read_text("utf-8").partition("## How it was made")[2]
    )
    settings = BuildSettings(name=manifest.name, licence=manifest.licence, card=card)
    settings = fit_second_opinion(bundle, source, settings, dataset, progress)
    return add_second_opinion(bundle, source, settings, out).version
