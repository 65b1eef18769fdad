"""What a second opinion is built from: a model with our adapters, or a finished classifier."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.model.bundle import checksum, origin
from motamot.model.onnx_writer import GraphWriter
from motamot.model.predictions import Label
from motamot.model.transformer import graphs
from motamot.model.transformer.adapters import METADATA_KEY, AdapterSettings, Floats, Task
from motamot.model.transformer.pretrained import Pretrained, Singles, open_tensors
from motamot.model.transformer.session import start_session

MOST_SAMPLE_POSTS = 64
_LABEL_NAMES: dict[Label, str] = {
    "negative": r"(very )?neg(ative)?|[12] stars?",
    "neutral": r"neu(tral)?|3 stars?",
    "positive": r"(very )?pos(itive)?|[45] stars?",
}
_LEFT_OUT = np.float32(-1e4)


class Adapted:
    """A pretrained model's folder, and a file of adapters that were trained on that model."""

    sample: Sequence[str] = ()

    def __init__(self, base: Path, adapters: Path) -> None:
        self.model, self._path = Pretrained(base), adapters
        with open_tensors(adapters) as file:
            stated, names = (file.metadata() or {}).get(METADATA_KEY, ""), file.keys()
            self._tensors = {name: file.get_tensor(name) for name in names}
        try:
            settings = msgspec.json.decode(stated, type=AdapterSettings)
        except msgspec.DecodeError:
            raise MotamotError(f"{adapters} holds no adapters that Motamot trained.") from None
        self.layers, self.labels, self.tasks = settings.layers, settings.labels, settings.tasks
        self._base = settings.base
        self._require_fit(self.layers <= self.model.configuration.num_hidden_layers)

    def origin(self) -> str:
        return origin(*self.model.files, self._path)

    def layer_graphs(self, vectors: Singles, lengths: NDArray[np.int64]) -> Iterator[bytes]:
        for number in range(self.layers):
            op = GraphWriter()
            yield graphs.finish(op, graphs.layer(op, self.model, number, self._dense))

    def heads(self, labels: tuple[Label, ...]) -> bytes:
        """`outputs` has a row a post. `toward` has a row a subword, to average over a mention."""
        order = [self.labels.index(label) for label in labels]
        rows = [*order, len(self.labels), len(self.labels) + 1]

        def mean(op: GraphWriter, vectors: str) -> str:
            return op("ReduceMean", vectors, [0])

        def outputs(op: GraphWriter, vectors: str) -> str:
            weight, bias = self._tensors["head.weight"], self._tensors["head.bias"]
            return graphs.float_dense(op, mean(op, vectors), weight[rows], bias[rows])

        def toward(op: GraphWriter, vectors: str) -> str:
            of_mention, of_post = np.hsplit(self._tensors["toward.weight"][order], 2)
            bias = self._tensors["toward.bias"][order]
            shared = graphs.float_dense(op, mean(op, vectors), of_post, bias)
            return op("Gemm", vectors, of_mention.astype(np.float32), shared, transB=1)

        op = GraphWriter()
        steps = (outputs, toward) if "toward" in self.tasks else (outputs,)
        return graphs.finish(op, *(graphs.each_post(op, "vectors", step) for step in steps))

    def _dense(self, op: GraphWriter, values: str, names: tuple[str, ...]) -> tuple[str, Singles]:
        weights, biases = zip(*map(self._merged, names), strict=True)
        # Layers that stand side by side read the same values, and so have the same ranges.
        centre, spread = (self._part(names[0], part) for part in ("centre", "spread"))
        weight, bias = np.concatenate(weights), np.concatenate(biases)
        return graphs.integer_dense(op, values, weight, bias, centre, spread)

    def _merged(self, name: str) -> tuple[Floats, Floats]:
        weight, bias = graphs.weight_and_bias(self.model, name)
        self._require_fit(self._part(name, "centre").shape == weight.shape[1:])
        if f"{name}.up" in self._tensors:
            # In doubles, the order in which a CPU adds the products does not show.
            up, down = (self._part(name, part).astype(np.float64) for part in ("up", "down"))
            self._require_fit(len(up) == len(weight))
            weight += (up @ down).astype(np.float32)
        return weight, bias

    def _part(self, name: str, part: str) -> Singles:
        self._require_fit(f"{name}.{part}" in self._tensors)
        return np.asarray(self._tensors[f"{name}.{part}"], np.float32)

    def _require_fit(self, fits: bool) -> None:
        if not fits:
            raise MotamotError(
                f"the adapters in {self._path} do not fit the model at {self.model.folder}. "
                f"They were trained on {self._base}."
            )


class Finished:
    """A sentiment classifier's folder, used with its own head.

    `sample` is some typical posts, which set the ranges of its integers. `labels` says what its
    labels mean, where their names do not.
    """

    tasks: tuple[Task, ...] = ()

    def __init__(
        self, folder: Path, *, sample: Sequence[str] = (), labels: Mapping[str, Label] | None = None
    ) -> None:
        self.model, self.sample = Pretrained(folder), sample[:MOST_SAMPLE_POSTS]
        self.layers = self.model.configuration.num_hidden_layers
        last = f"{self.model.family.head[-1]}.weight"
        if last not in self.model:
            raise MotamotError(
                f"the model at {folder} is not a classifier: it has no {last}. "
                "Fine-tune it on labelled posts."
            )
        stated = self.model.configuration.id2label
        names = [stated.get(id_, f"LABEL_{id_}") for id_ in range(self.model.shape(last)[0])]
        self._meanings = [(labels or {}).get(name) or label_named(name) for name in names]
        self.labels = tuple(label for label in _LABEL_NAMES if label in self._meanings)
        if None in self._meanings or not {"negative", "positive"} <= set(self.labels):
            raise MotamotError(
                f"cannot tell what the labels of the model at {folder} mean: {', '.join(names)}. "
                "Name them negative, neutral and positive under id2label in its config.json."
            )

    def origin(self) -> str:
        stated = origin(*self.model.files), self._meanings, list(self.sample)
        return checksum(ascii(stated).encode())

    def layer_graphs(self, vectors: Singles, lengths: NDArray[np.int64]) -> Iterator[bytes]:
        """Runs the sample through each layer in floats, to learn the ranges of its inputs."""
        taps: dict[tuple[str, ...], str] = {}
        inputs: dict[tuple[str, ...], Singles] = {}

        def weights(names: tuple[str, ...]) -> tuple[Singles, Singles]:
            pairs = (graphs.weight_and_bias(self.model, name) for name in names)
            weight, bias = map(np.concatenate, zip(*pairs, strict=True))
            return weight, bias

        def measured(op: GraphWriter, values: str, names: tuple[str, ...]) -> tuple[str, Singles]:
            taps[names] = op("Identity", values)
            weight, bias = weights(names)
            return op("MatMul", values, weight.T), bias

        def rounded(op: GraphWriter, values: str, names: tuple[str, ...]) -> tuple[str, Singles]:
            centre = inputs[names].mean(axis=0)
            spread = np.abs(inputs[names] - centre).max(axis=0)
            return graphs.integer_dense(op, values, *weights(names), centre, spread)

        for number in range(self.layers):
            op, taps = GraphWriter(), {}
            output = graphs.layer(op, self.model, number, measured)
            session = start_session(graphs.finish(op, output, *taps.values()))
            vectors, *tapped = session.run(None, {"vectors": vectors, "lengths": lengths})
            op, inputs = GraphWriter(), dict(zip(taps, tapped, strict=True))
            yield graphs.finish(op, graphs.layer(op, self.model, number, rounded))

    def heads(self, labels: tuple[Label, ...]) -> bytes:
        dense, activation, last = self.model.family.head
        # Several of its labels may be one of ours, as four stars and five are.
        members = np.array([[meaning == label for meaning in self._meanings] for label in labels])

        def outputs(op: GraphWriter, vectors: str) -> str:
            weight, bias = graphs.weight_and_bias(self.model, dense)
            hidden = op("MatMul", op("Slice", vectors, [0], [1]), weight.T)
            hidden = graphs.activate(op, activation, hidden, bias)
            logits = graphs.float_dense(op, hidden, *graphs.weight_and_bias(self.model, last))
            logits = op("ReduceLogSumExp", op("Add", logits, ~members * _LEFT_OUT), [1])
            return op("Transpose", logits)

        op = GraphWriter()
        return graphs.finish(op, graphs.each_post(op, "vectors", outputs))


TransformerSource = Adapted | Finished


def label_named(name: str) -> Label | None:
    """What a classifier's label means, going by its name."""
    words = re.sub(r"[\s_-]+", " ", name.lower()).strip()
    return next((ours for ours, form in _LABEL_NAMES.items() if re.fullmatch(form, words)), None)
