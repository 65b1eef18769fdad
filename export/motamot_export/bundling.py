"""From a checkpoint to a bundle that has been checked against it."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch
from scipy.special import expit

from motamot.errors import MotamotError
from motamot.model.bundle import Bundle, checksum, contents
from motamot.model.classifier import Classifier
from motamot.model.folder import staged, write_files
from motamot.model.manifest import FORMAT_VERSION, DriftBaseline, Manifest
from motamot.model.predictions import GRADES, NO_TEXT, Label, Predictions
from motamot.text.pipeline import TEXT_VERSION, slices
from motamot_export.card import model_card
from motamot_export.checkpoint import Checkpoint, Provenance
from motamot_export.graph import build_graph
from motamot_export.linear import Floats

# How far the graph's 8-bit weights may move a result from torch's and scikit-learn's:
# on average, and for any one post. A score's unit is one strength band. Lone words share much of
# their rounding, so the average varies from one model to the next, and needs room.
TOLERANCES = {"probability": (0.02, 0.1), "score": (0.05, 0.2)}
_HEADROOM = 1.25
_WORDS_CHECKED = 4000

# Model-written, so that a bundle never carries its trainer's posts. Between them they pass
# through every step of the text pipeline.
SAMPLES = (
    "খাবারটা খুব ভালো ছিল, কিন্তু সার্ভিস ভাল\u09c7\u09be লাগেনি।",
    "হঠাত্\u200d নেটওয\u09bcার্ক চলে গেল 😡😡😡 #বিরক্ত",
    "phone ta onek valo, kintu battery valo na :(",
    "@example I don’t think it's BAD &amp; the staff were sooo kind &lt;3 https://example.org/a",
    "The meeting moved to 10:30 on Tuesday",
    "Le train est encore en retard ce matin",
    "आज मौसम बहुत अच्छा है",
    "👍🏽",
    "",
)


def make_bundle(checkpoint: Checkpoint) -> Bundle:
    """Raises MotamotError if the graph strays from the checkpoint by more than TOLERANCES."""
    lists, dev = checkpoint.pipeline.lists, checkpoint.dev_texts
    # Lone words reach the extremes that a small dev set would miss.
    texts = [*dev, *SAMPLES, *lists.vocabulary[:_WORDS_CHECKED], *lists.lexicon]
    probabilities, margins, complaints = checkpoint.outputs(texts)
    bands = checkpoint.bands or checkpoint.dev_bands()
    graph = build_graph(
        checkpoint.network, checkpoint.svm, checkpoint.gate, _ceilings(checkpoint, texts)
    )
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        text_version=TEXT_VERSION,
        name=checkpoint.provenance.name,
        licence=checkpoint.provenance.licence,
        labels=checkpoint.labels,
        text=checkpoint.pipeline.settings,
        bands=bands,
        reference=DriftBaseline(0, 0, 0, {}),
        checksums={name: checksum(data) for name, data in contents(graph, lists).items()},
        probes=(),
    )
    draft = Bundle(manifest, graph, lists)
    classifier = Classifier(draft)
    readings = classifier.read(texts)
    _require_close("probability", "torch", np.abs(readings.probabilities - probabilities).max(1))
    _require_close("probability", "torch", np.abs(expit(readings.complaint) - complaints))
    scores = (margins - bands.mean) / bands.sd
    _require_close("score", "scikit-learn", np.abs(readings.score - scores))
    measured = {
        "reference": drift_baseline(classifier.predict(dev), checkpoint.labels),
        "probes": classifier.sample_results(SAMPLES),
    }
    return replace(draft, manifest=msgspec.structs.replace(manifest, **measured))


def _require_close(what: str, original: str, gaps: Floats) -> None:
    on_average, at_most = TOLERANCES[what]
    if not (gaps.mean() <= on_average and gaps.max() <= at_most):
        raise MotamotError(
            f"the exported {what} differs from {original}'s by {gaps.mean():.4f} on average and "
            f"{gaps.max():.4f} at most; the tolerance is {on_average} and {at_most}. "
            "No bundle was written. Train again, with more posts or another --seed."
        )


def _ceilings(checkpoint: Checkpoint, texts: list[str]) -> Floats:
    network = checkpoint.network
    with torch.no_grad():
        pooled = [
            network.pool(network.look_up(encoded), encoded).amax(0).numpy()
            for encoded in map(checkpoint.pipeline.encode, slices(texts))
        ]
    ceilings: Floats = np.max(pooled, axis=0) * _HEADROOM
    return ceilings


def drift_baseline(predictions: Predictions, labels: tuple[Label, ...]) -> DriftBaseline:
    labelled = predictions.grade < NO_TEXT
    given = [GRADES[grade].label for grade in predictions.grade[labelled]]
    count = max(1, len(given))
    return DriftBaseline(
        confidence=round(float(predictions.confidence[labelled].sum()) / count, 4),
        unknown_word_rate=round(predictions.unknown_words / max(1, predictions.words), 4),
        declined_rate=round(1 - float(labelled.mean()), 4),
        label_mix={label: round(given.count(label) / count, 4) for label in labels},
    )


def write_bundle(bundle: Bundle, provenance: Provenance, out: Path) -> None:
    """Write beside `out`, load what was written, and only then rename it into place."""
    with staged(out) as folder:
        write_files(folder, bundle, model_card(bundle, provenance))
        Classifier.load(folder)
