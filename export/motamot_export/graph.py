"""Writes the CNN, the SVM and the language gate as one ONNX graph, and reads the CNN back."""

from typing import Any

import msgspec
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from motamot.text.pieces import PIECES
from motamot_export.linear import Gate, Svm
from motamot_export.network import LONG_POST, Network, Shape
from motamot_export.weights import ZERO, Array, quantise, restore

OPSET = 18
IR_VERSION = 8
_INPUTS: dict[str, list[str | int]] = {
    "ids": ["tokens"],
    "posts": ["tokens"],
    "negated": ["negated_tokens"],
    "unknown": ["unknown_tokens"],
    "pieces": [PIECES, "unknown_tokens"],
    "terms": ["terms"],
    "term_posts": ["terms"],
    "count": [1],
}


class _Builder:
    """Adds a node a call. An input is the name of a value, or a constant."""

    def __init__(self, named: dict[str, Array]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = dict(named)

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def column(self, values: str) -> str:
        return self("Unsqueeze", values, [1])

    def zeros(self, rows: str, columns: int, dtype: type[np.generic]) -> str:
        zero = numpy_helper.from_array(np.zeros(1, dtype))
        return self("ConstantOfShape", self("Concat", rows, [columns], axis=0), value=zero)

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name


def _cnn(op: _Builder, shape: Shape) -> str:
    one, zero = np.float32(1), np.uint8(ZERO)

    def overwrite(vectors: str, places: str, rows: str) -> str:
        return op("ScatterND", vectors, op.column(places), op("QuantizeLinear", rows, one, zero))

    # A product with ones adds up each word's pieces without first widening them.
    pieces = op("Reshape", op("Gather", "piece_vectors", "pieces"), [PIECES, -1])
    sums = op("MatMulInteger", np.ones((1, PIECES), np.uint8), pieces)
    sums = op("Cast", op("Reshape", sums, [-1, shape.dimensions]), to=TensorProto.FLOAT)
    spelled = op("Mul", sums, "piece_step")
    vectors = overwrite(op("Gather", "words", "ids"), "unknown", op("Add", spelled, "unknown_word"))
    negated = op("DequantizeLinear", op("Gather", vectors, "negated"), one, zero)
    vectors = overwrite(vectors, "negated", op("Mul", negated, "signs"))

    # onnxruntime convolves integers channels-last, so it cancels both transposes on loading.
    # An output whose zero is 0 cannot be negative: that is the ReLU.
    sequence = op("Transpose", op("Unsqueeze", vectors, [0]), perm=[0, 2, 1])
    features = op(
        "QLinearConv",
        *(sequence, one, zero, "kernel", "kernel_step", np.int8(0), one, np.uint8(0)),
        "kernel_bias",
        pads=[shape.padding] * 2,
    )
    features = op("Squeeze", op("Transpose", features, perm=[0, 2, 1]), [0])
    pooled = _pool(op, features, shape)

    hidden = op("Cast", op("MatMulInteger", pooled, "hidden"), to=TensorProto.FLOAT)
    hidden = op("Relu", op("Add", op("Mul", hidden, "hidden_step"), "hidden_bias"))
    # In doubles, a batch's size moves a sum by far less than the places that are published.
    return op("Gemm", op("Cast", hidden, to=TensorProto.DOUBLE), "output", "output_bias")


def _pool(op: _Builder, features: str, shape: Shape) -> str:
    # The row after the last post's collects the pads, and is cut off.
    rows, posts = op("Add", "count", [1]), op.column("posts")
    empty = op.zeros(rows, shape.filters * len(shape.widths), np.uint8)
    pooled = op("ScatterND", empty, posts, features, reduction="max")
    if shape.summed:
        summed = op("Cast", op("Slice", features, [0], [shape.summed], [1]), to=TensorProto.FLOAT)
        sums = op(
            "ScatterND", op.zeros(rows, shape.summed, np.float32), posts, summed, reduction="add"
        )
        ones = op("Expand", np.float32(1), op("Shape", "posts"))
        lengths = op("ScatterElements", op("ConstantOfShape", rows), "posts", ones, reduction="add")
        in_proportion = op("Div", lengths, np.float32(LONG_POST**0.5))
        divisors = op("Max", op("Sqrt", lengths), in_proportion, np.float32(1))
        sums = op("Div", op("Mul", sums, "sum_step"), op.column(divisors))
        pooled = op(
            "Concat", pooled, op("QuantizeLinear", sums, np.float32(1), np.uint8(0)), axis=1
        )
    return op("Slice", pooled, [0], [-1])


def _linear_models(op: _Builder, logits: str, svm: Svm, gate: Gate) -> None:
    """SVD and LinearSVC are linear after TF-IDF's norm, so they fold into one weight a term."""
    *reduced, lean_weight = svm.classifier.coef_[0]
    weights, squares = np.zeros((2, 2 * len(gate.words)))
    weights[svm.terms] = svm.tfidf.idf_ * (np.array(reduced) @ svm.svd.components_)
    squares[svm.terms] = svm.tfidf.idf_**2
    empty = op("ConstantOfShape", "count")

    def totals(table: Array, entries: str = "terms", posts: str = "term_posts") -> str:
        """Each post's sum of its entries, which are added in the same order in any batch."""
        values = op("GatherElements", table.astype(np.float32), entries)
        sums = op("ScatterElements", empty, posts, values, reduction="add")
        return op("Cast", sums, to=TensorProto.DOUBLE)

    margin = op("Div", totals(weights), op("Sqrt", op("Add", totals(squares), 1e-12)))
    lean = op("Sub", *(op("Gather", logits, np.int64(label), axis=1) for label in (-1, 0)))
    margin = op("Add", margin, op("Mul", lean, np.float64(lean_weight)))
    op("Add", margin, svm.classifier.intercept_.astype(np.float64), name="margin")

    piece_posts = op("Tile", op("GatherElements", "posts", "unknown"), [PIECES])
    spelled = totals(gate.pieces, op("Reshape", "pieces", [-1]), piece_posts)
    evidence = op("Add", totals(gate.words.repeat(2)), spelled)
    op("Add", evidence, gate.bias.astype(np.float64), name="gate")


def build_graph(network: Network, svm: Svm, gate: Gate, ceilings: Array) -> bytes:
    labels = network.output.out_features
    op = _Builder(quantise(network, ceilings))
    logits = _cnn(op, network.shape)
    op("Softmax", logits, name="probabilities")
    _linear_models(op, logits, svm, gate)
    outputs: dict[str, list[str | int]] = {
        "probabilities": ["batch", labels],
        "margin": ["batch"],
        "gate": ["batch"],
    }
    graph = helper.make_graph(
        op.nodes,
        "motamot",
        [helper.make_tensor_value_info(k, TensorProto.INT64, v) for k, v in _INPUTS.items()],
        [helper.make_tensor_value_info(k, TensorProto.DOUBLE, v) for k, v in outputs.items()],
        [numpy_helper.from_array(value, name) for name, value in op.constants.items()],
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    helper.set_model_props(model, {"shape": msgspec.json.encode(network.shape).decode()})
    onnx.checker.check_model(model, full_check=True)
    content: bytes = model.SerializeToString()
    return content


def read_network(graph: bytes) -> Network:
    model = onnx.load_model_from_string(graph)
    properties = {entry.key: entry.value for entry in model.metadata_props}
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return restore(stored, msgspec.json.decode(properties["shape"], type=Shape))
