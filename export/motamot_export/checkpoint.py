"""A trained model at full precision, and its file: NumPy arrays and JSON in a zip, no pickle."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from scipy import sparse
from scipy.special import expit, softmax

from motamot.atomic import replacing
from motamot.errors import MotamotError
from motamot.model.manifest import Bands
from motamot.model.predictions import Label
from motamot.text.pipeline import TEXT_VERSION, Pipeline, TextSettings, slices
from motamot.text.token_table import WordLists
from motamot_export.linear import Floats, Gate, Svm, term_matrix
from motamot_export.network import Network, Shape

CHECKPOINT_VERSION = 2


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    """What the bundle's card says of where the model came from."""

    name: str
    licence: str
    notes: tuple[str, ...] = ()


class _Versions(msgspec.Struct, frozen=True):
    checkpoint_version: int
    text_version: int


class _Header(_Versions, frozen=True):
    provenance: Provenance
    labels: tuple[Label, ...]
    shape: Shape
    text: TextSettings
    lists: WordLists
    dev_texts: list[str]
    dev_labels: list[int]
    bands: Bands | None = None


class FloatOutputs(NamedTuple):
    probabilities: Floats
    margins: Floats
    complaints: Floats
    """The chance that each post is one."""


@dataclass(frozen=True)
class Checkpoint:
    provenance: Provenance
    labels: tuple[Label, ...]
    pipeline: Pipeline
    network: Network
    svm: Svm
    gate: Gate
    dev_texts: list[str]
    """Posts that nothing was fitted on: export checks the graph and sets the bands on them."""
    dev_labels: list[int]
    bands: Bands | None = None
    """Without them, they are `dev_bands`."""

    def outputs(self, texts: Sequence[str]) -> FloatOutputs:
        """As torch and scikit-learn give them."""
        network, outputs = self.network, self.network.read(self.pipeline, texts)
        parts = [term_matrix(self.pipeline.encode(p), self.pipeline.size) for p in slices(texts)]
        return FloatOutputs(
            softmax(outputs[:, : network.labels], axis=1),
            self.svm.margins(sparse.vstack(parts, "csr"), network.polarity(outputs)),
            expit(outputs[:, -1]) * network.shape.extras,
        )

    def dev_bands(self) -> Bands:
        """The SVM paper's: the mean and spread of the margins, both sides weighted equally."""
        margins, labels = self.outputs(self.dev_texts).margins, np.array(self.dev_labels)
        sides = [margins[labels == side] for side in (0, len(self.labels) - 1)]
        mean = np.mean([side.mean() for side in sides])
        variance = np.mean([np.mean((side - mean) ** 2) for side in sides])
        return Bands(float(mean), float(max(np.sqrt(variance), 1e-3)))

    def save(self, path: Path) -> None:
        header = _Header(
            CHECKPOINT_VERSION,
            TEXT_VERSION,
            self.provenance,
            self.labels,
            self.network.shape,
            self.pipeline.settings,
            self.pipeline.lists,
            [text.encode(errors="replace").decode() for text in self.dev_texts],
            self.dev_labels,
            self.bands,
        )
        groups: dict[str, dict[str, Any]] = {
            "network": {name: value.numpy() for name, value in self.network.state_dict().items()},
            "svm": self.svm.arrays(),
            "gate": vars(self.gate),
            "header": {"json": np.frombuffer(msgspec.json.encode(header), np.uint8)},
        }
        arrays = {f"{g}/{name}": value for g in groups for name, value in groups[g].items()}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as file:
                return cls._from_arrays(dict(file), path)
        except (zipfile.BadZipFile, msgspec.DecodeError, KeyError, ValueError) as error:
            raise MotamotError(
                f"{path} is damaged, or is not a checkpoint ({error}). "
                "`motamot train --checkpoint FILE` writes one."
            ) from None

    @classmethod
    def _from_arrays(cls, arrays: dict[str, Any], path: Path) -> "Checkpoint":
        def group(name: str) -> dict[str, Any]:
            prefix = name + "/"
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        json = arrays["header/json"].tobytes()
        versions = msgspec.json.decode(json, type=_Versions)
        if versions.checkpoint_version > CHECKPOINT_VERSION or versions.text_version > TEXT_VERSION:
            raise MotamotError(f"checkpoint {path} is newer than this release. Upgrade motamot.")
        header = msgspec.json.decode(json, type=_Header)
        pipeline = Pipeline(header.text, header.lists)
        network = Network(
            header.shape,
            words=pipeline.size,
            piece_bits=header.text.piece_bits,
            labels=len(header.labels),
        )
        network.load_state_dict({k: torch.from_numpy(v) for k, v in group("network").items()})
        return cls(
            header.provenance,
            header.labels,
            pipeline,
            network,
            Svm.from_arrays(group("svm")),
            Gate(**group("gate")),
            header.dev_texts,
            header.dev_labels,
            header.bands,
        )
