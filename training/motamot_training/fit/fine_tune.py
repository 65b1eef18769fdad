"""A bundle opened for fine-tuning: what the new model starts from, and what it keeps."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from motamot.model.bundle import read_bundle
from motamot.model.classifier import Classifier
from motamot.model.manifest import Bands
from motamot.model.predictions import Label
from motamot.text.pipeline import Pipeline, slices
from motamot.text.token_table import UNKNOWN
from motamot_export.checkpoint import Checkpoint
from motamot_export.linear import Gate
from motamot_export.network import Network
from motamot_export.restore import read_models
from motamot_training.distil.distillation import Reader
from motamot_training.fit.recipes import Recipe
from motamot_training.fit.strength import STRONG_SHARE
from motamot_training.fit.student import vocabulary_pieces
from motamot_training.progress import Progress

# Fine-tuning takes smaller steps, so that a few posts adjust the model and do not replace it.
DENSE_RATE = 6e-4
VECTOR_RATE = 3e-3
# Past this share of declined posts, the user's language is one that the base was not made for.
MOST_DECLINED = 0.1
_MOST_POSTS_COMPARED = 20_000


class BaseModel:
    def __init__(self, folder: Path) -> None:
        self.bundle = read_bundle(folder)
        self._classifier = Classifier(self.bundle)
        self._network, self.svm, self._gate = read_models(self.bundle.graph)

    def adapt(self, recipe: Recipe) -> Recipe:
        """The recipe with the bundle's own shape and text settings, which its weights need."""
        return replace(
            recipe,
            shape=self._network.shape,
            text=self.bundle.manifest.text,
            learning_rate=DENSE_RATE,
            vector_learning_rate=VECTOR_RATE,
        )

    def network(self, labels: tuple[Label, ...]) -> Network:
        """With an output for each of `labels`; one that the bundle lacks starts from nothing."""
        theirs = self.bundle.manifest.labels
        choice = torch.tensor([[float(ours == label) for label in theirs] for ours in labels])
        return self._network.relabelled(choice)

    def reader(self, labels: tuple[Label, ...]) -> Reader:
        network = self.network(labels)
        return lambda texts: network.read(self._classifier.pipeline, texts)

    def gate_for(self, pipeline: Pipeline, texts: Sequence[str], progress: Progress) -> Gate:
        """The base's gate. A new word is no more foreign than it was as an unknown one."""
        gate, declined = self._gate, self._declined(texts)
        if declined > MOST_DECLINED:
            progress.note(
                f"the base declines {declined:.0%} of your posts as another language, so its "
                "language gate is left out. Give --decline to fit one of your own."
            )
            return Gate.open(pipeline.size, pipeline.settings.piece_bits)
        buckets, spelled = (part[len(gate.words) :] for part in vocabulary_pieces(pipeline))
        new = (gate.words[UNKNOWN] + gate.pieces[buckets].sum(1)) * spelled
        return replace(gate, words=np.concatenate([gate.words, new.clip(max=0)]))

    def bands_for(self, tuned: Checkpoint, texts: Sequence[str]) -> Bands:
        """Such that as many of the user's posts are strong as were under the base."""
        texts, bands = texts[:_MOST_POSTS_COMPARED], self.bundle.manifest.bands
        before = np.concatenate([self._read(part)[0] for part in slices(texts)])
        after = tuned.outputs(texts).margins - bands.mean
        old, new = (np.quantile(np.abs(each), 1 - STRONG_SHARE / 2) for each in (before, after))
        # A base that knew nothing of these posts gave them all small scores: that is no yardstick.
        return Bands(bands.mean, float(np.clip(new / max(old, 1.5), bands.sd, None)))

    def _declined(self, texts: Sequence[str]) -> float:
        return float(np.mean(np.concatenate([self._read(part)[1] for part in slices(texts)])))

    def _read(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The CNN's scores, and which posts the gate declines."""
        encoded = self._classifier.pipeline.encode(texts)
        readings = self._classifier.read_encoded(encoded)
        return readings.score, readings.foreign & ~encoded.foreign
