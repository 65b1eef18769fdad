"""Writes the CNN, the SVM and the language gate as one ONNX graph."""

from typing import Any

import msgspec
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from motamot.model.onnx_writer import IR_VERSION, OPSET, GraphWriter
from motamot.text.pieces import PIECES
from motamot_export.linear import Gate, Svm
from motamot_export.network import LONG_POST, Network, Shape
from motamot_export.weights import VECTOR_STEPS, ZERO, Array, quantise

GATE_STEPS = 4096
_INPUTS: dict[str, list[str | int]] = {
    "ids": ["tokens"],
    "posts": ["tokens"],
    "contexts": ["tokens"],
    "unknown": ["unknown_tokens"],
    "pieces": [PIECES, "unknown_tokens"],
    "term_ids": ["terms"],
    "term_posts": ["terms"],
    "lengths": ["batch"],
}


class _Builder(GraphWriter):
    def __init__(self, constants: dict[str, Array]) -> None:
        super().__init__()
        self.constants |= constants
        self._made: dict[str, str] = {}

    def split(self, values: str, widths: list[int], names: list[str]) -> list[str]:
        self.nodes.append(
            helper.make_node("Split", [values, self._constant(widths)], names, axis=1)
        )
        return names

    def pool(self, values: str, posts: str, start: Array, reduction: str) -> str:
        """Reduces each post's rows of `values` to one. The row after the last collects the pads."""
        empty = self("Expand", start, self.once("Shape", self.lengths()))
        return self(
            "ScatterND", empty, self.once("Unsqueeze", posts, [1]), values, reduction=reduction
        )

    def lengths(self) -> str:
        """A column, with a row for the pads."""
        return self.once("Unsqueeze", self.once("Concat", "lengths", [0], axis=0), [1])

    def once(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        key = repr((operator, inputs))
        if key not in self._made:
            self._made[key] = self(operator, *inputs, **attributes)
        return self._made[key]


def _vectors(op: _Builder, shape: Shape) -> str:
    one, zero = np.float32(1), np.uint8(ZERO)
    # A product with ones averages each word's pieces without first widening them.
    pieces = op("Reshape", op("Gather", "pieces_of_words", "pieces"), [PIECES, -1])
    ones = np.ones((1, PIECES), np.uint8), np.float32(1 / PIECES), np.uint8(0)
    spelled = op("QLinearMatMul", *ones, pieces, "piece_step", np.int8(0), one, zero)
    spelled = op("Reshape", spelled, [-1, shape.dimensions])
    vectors = op(
        "ScatterND", op("Gather", "words", "ids"), op("Unsqueeze", "unknown", [1]), spelled
    )
    # onnxruntime makes one integer product of these four nodes on loading.
    gains = op("DequantizeLinear", op("Gather", "gains", "contexts"), one / VECTOR_STEPS, zero)
    scaled = op("Mul", op("DequantizeLinear", vectors, one, zero), gains)
    return op("QuantizeLinear", scaled, one, zero)


def _hidden(op: _Builder, shape: Shape) -> str:
    """In units of `hidden_step`."""
    one, zero = np.float32(1), np.uint8(ZERO)
    # onnxruntime convolves integers channels-last, so it cancels both transposes on loading.
    # An output whose zero is 0 cannot be negative: that is the ReLU.
    sequence = op("Transpose", op("Unsqueeze", _vectors(op, shape), [0]), perm=[0, 2, 1])
    features = op(
        "QLinearConv",
        *(sequence, one, zero, "kernel", "kernel_step", np.int8(0), one, np.uint8(0)),
        "kernel_bias",
        pads=[shape.padding] * 2,
    )
    features = op("Squeeze", op("Transpose", features, perm=[0, 2, 1]), [0])
    pooled = op.pool(
        features, "posts", np.zeros(shape.filters * len(shape.widths), np.uint8), "max"
    )
    if shape.summed:
        summed = op("Cast", op("Slice", features, [0], [shape.summed], [1]), to=TensorProto.FLOAT)
        sums = op.pool(summed, "posts", np.zeros(shape.summed, np.float32), "add")
        lengths = op("Cast", op.lengths(), to=TensorProto.FLOAT)
        divisors = op("Max", op("Sqrt", lengths), op("Div", lengths, one * LONG_POST**0.5), one)
        sums = op("Div", op("Mul", sums, "sum_step"), divisors)
        pooled = op("Concat", pooled, op("QuantizeLinear", sums, one, np.uint8(0)), axis=1)
    hidden = op("Cast", op("MatMulInteger", pooled, "hidden"), to=TensorProto.FLOAT)
    return op("Relu", op("Add", hidden, "hidden_offset"))


def _linear_sums(op: _Builder, svm: Svm, gate: Gate) -> list[str]:
    """Columns of the SVM's part of its margin, of the gate's words, and of the gate's pieces.

    SVD and the SVM are linear after TF-IDF's norm, so they fold into one weight a term. A post's
    terms are added in the same order in any batch.
    """
    table = np.zeros((2 * len(gate.words), 3), np.float32)
    table[svm.terms, 0] = svm.tfidf.idf_ * (svm.coefficients[0, :-1] @ svm.svd.components_)
    table[svm.terms, 1] = svm.tfidf.idf_**2
    table[:, 2] = gate.words.repeat(2)
    op.constants["term_weights"] = table
    start = np.array([0, 1e-12, 0], np.float32)
    sums = op.pool(op("Gather", "term_weights", "term_ids"), "term_posts", start, "add")
    weights, squares, words = op.split(sums, [1, 1, 1], ["weights", "squares", "gate_words"])

    # In whole steps, whose sum is the same in any order.
    op.constants["gate_pieces"] = np.rint(gate.pieces * GATE_STEPS).astype(np.float32)
    evidence = op("GatherElements", "gate_pieces", op("Reshape", "pieces", [-1]))
    evidence = op("ReduceSum", op("Reshape", evidence, [PIECES, -1, 1]), [0], keepdims=0)
    spelled = op.pool(evidence, op("Gather", "posts", "unknown"), np.zeros(1, np.float32), "add")
    return [op("Div", weights, op("Sqrt", squares)), words, spelled]


def _outputs(op: _Builder, network: Network, svm: Svm, gate: Gate) -> dict[str, list[str | int]]:
    """All are linear in the hidden layer and the three sums, so one product gives them."""
    layer = np.vstack([network.output.weight.detach().T, network.output.bias.detach()]).astype(
        float
    )
    layer[:-1] *= op.constants["hidden_step"][:, None]
    polarity = network.polarity(layer) * svm.coefficients[0, -1]
    columns = [layer[:, : network.labels], polarity, 0 * polarity]
    outputs: dict[str, list[str | int]] = {"margin": ["batch", 1], "gate": ["batch", 1]}
    if network.shape.extras:
        columns.append(layer[:, -1])
        outputs["complaint"] = ["batch", 1]
    *weights, bias = np.column_stack(columns)
    margin, evidence = np.eye(len(bias))[network.labels : network.labels + 2]
    weights += [margin, evidence, evidence / GATE_STEPS]
    bias += margin * svm.intercept + evidence * gate.bias
    op.constants["linear_rest"] = np.array([svm.coefficients[0, -1], *svm.intercept, *gate.bias])

    features = op("Concat", _hidden(op, network.shape), *_linear_sums(op, svm, gate), axis=1)
    # In doubles, a batch's size moves a sum by far less than the places that are published.
    features = op("Cast", op("Slice", features, [0], [-1]), to=TensorProto.DOUBLE)
    results = op("Gemm", features, np.array(weights), bias)
    logits, *_ = op.split(results, [network.labels] + [1] * len(outputs), ["logits", *outputs])
    op("Softmax", logits, name="probabilities")
    return {"probabilities": ["batch", network.labels], **outputs}


def build_graph(network: Network, svm: Svm, gate: Gate, ceilings: Array) -> bytes:
    op = _Builder(quantise(network, ceilings))
    outputs = _outputs(op, network, svm, gate)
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
