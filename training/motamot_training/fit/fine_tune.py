"""A bundle opened for fine-tuning."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from motamot.model.bundle import Bundle, read_bundle
from motamot.model.predictions import Label
from motamot_export.graph import read_network
from motamot_export.network import Network
from motamot_training.fit.recipes import Recipe

# Fine-tuning takes smaller steps, so that a few posts adjust the model and do not replace it.
DENSE_STEP = 0.15
VECTOR_STEP = 0.75


@dataclass(frozen=True)
class Base:
    bundle: Bundle

    @classmethod
    def open(cls, path: Path) -> "Base":
        return cls(read_bundle(path))

    def adapt(self, recipe: Recipe) -> Recipe:
        """The recipe with the bundle's own shape and text settings, which its weights need."""
        return replace(
            recipe,
            shape=read_network(self.bundle.graph).shape,
            text=self.bundle.manifest.text,
            learning_rate=recipe.learning_rate * DENSE_STEP,
            vector_learning_rate=recipe.vector_learning_rate * VECTOR_STEP,
        )

    def network(self, labels: tuple[Label, ...]) -> Network:
        """With an output for each of `labels`; one that the bundle lacks starts from nothing."""
        network, theirs = read_network(self.bundle.graph), self.bundle.manifest.labels
        old, network.output = network.output, torch.nn.Linear(network.shape.hidden, len(labels))
        choice = torch.tensor([[float(ours == label) for label in theirs] for ours in labels])
        network.output.load_state_dict({"weight": choice @ old.weight, "bias": choice @ old.bias})
        return network
