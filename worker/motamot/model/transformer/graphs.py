"""A transformer as ONNX graphs: one for the embeddings, one a layer, and one for the heads.

Each takes the `vectors` of several posts' subwords, end to end with no padding, and the posts'
`lengths`. A post's result cannot depend on its neighbours: every step either works row by row, with
products in exact integers, or runs once for each post.
"""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from motamot.model.onnx_writer import RUNTIME, WEIGHT_STEPS, GraphWriter
from motamot.model.transformer.adapters import Floats, smoothing
from motamot.model.transformer.pretrained import Pretrained, Singles

# Writes a product with the dense layers of those names, side by side. Gives it, and their bias.
Dense = Callable[[GraphWriter, str, tuple[str, ...]], tuple[str, Singles]]
PerPost = Callable[[GraphWriter, str], str]

_INPUTS = {"vectors": TensorProto.FLOAT, "lengths": TensorProto.INT64}
_VALUE_STEPS = 127
_ZERO = np.uint8(128)
_TINY = np.float32(1e-20)


def finish(op: GraphWriter, *outputs: str) -> bytes:
    return op.model(_INPUTS, *outputs)


def each_post(op: GraphWriter, values: str, step: PerPost) -> str:
    """`step` sees one post's rows at a time, so its sums are the same in any batch."""
    body, rows = op.nested(), op.new_name("post")
    graph = {rows: TensorProto.FLOAT}, {step(body, rows): TensorProto.FLOAT}
    posts = op("SequenceMap", op("SplitToSequence", values, "lengths"), body=body.graph(*graph))
    return op("ConcatFromSequence", posts, axis=0)


def float_dense(op: GraphWriter, values: str, weight: Floats, bias: Floats) -> str:
    return op("Gemm", values, weight.astype(np.float32), bias.astype(np.float32), transB=1)


def integer_dense(
    op: GraphWriter, values: str, weight: Floats, bias: Floats, centre: Floats, spread: Floats
) -> tuple[str, Singles]:
    """`values @ weight.T` in bytes, with a scale for each row and each column; and what to add."""
    factors = smoothing(spread, weight)
    bias = bias + (weight * centre).sum(axis=1)
    weight = weight * factors
    steps = (np.abs(weight).max(axis=1) + _TINY) / WEIGHT_STEPS
    integers = np.rint(weight / steps[:, None]).astype(np.int8).T

    values = op("Sub", values, centre.astype(np.float32))
    values = op("Mul", values, (1 / factors).astype(np.float32))
    highest, lowest = (op(end, values, [1], keepdims=0) for end in ("ReduceMax", "ReduceMin"))
    step = op("Div", op("Max", highest, op("Neg", lowest), _TINY), np.float32(_VALUE_STEPS))
    values = op("QuantizeLinear", values, step, op("Expand", _ZERO, op("Shape", step)), axis=0)
    product = op(
        "MatMulIntegerToFloat",
        *(values, integers, np.float32(1), steps.astype(np.float32), _ZERO),
        domain=RUNTIME,
    )
    return op("Mul", product, op("Unsqueeze", step, [1])), bias.astype(np.float32)


def activate(op: GraphWriter, kind: str, values: str, bias: Singles) -> str:
    if kind.startswith("gelu"):
        return op("BiasGelu" if kind == "gelu" else "FastGelu", values, bias, domain=RUNTIME)
    return op(kind.title(), op("Add", values, bias))


def embed(op: GraphWriter, model: Pretrained) -> str:
    def step(op: GraphWriter, vectors: str) -> str:
        positions = op("Slice", model.position_vectors(), [0], op("Shape", vectors, end=1))
        vectors = _normalise(op, model, op("Add", vectors, positions), "embeddings.LayerNorm")
        if "embeddings_project.weight" in model:
            return float_dense(op, vectors, *weight_and_bias(model, "embeddings_project"))
        return vectors

    return each_post(op, "vectors", step)


def layer(op: GraphWriter, model: Pretrained, number: int, dense: Dense) -> str:
    names, configuration = model.layer_names(number), model.configuration
    heads = configuration.num_attention_heads
    width, _ = model.shape(f"{names.query}.weight")

    def attend(op: GraphWriter, rows: str) -> str:
        rows = op("Transpose", op("Reshape", rows, [0, 3 * heads, -1]), perm=[1, 0, 2])
        query, key, value = (op("Slice", rows, [n * heads], [(n + 1) * heads]) for n in range(3))
        scale = (width // heads) ** -0.5
        scores = op("FusedMatMul", query, key, alpha=scale, transB=1, domain=RUNTIME)
        mixed = op("MatMul", op("Softmax", scores), value)
        return op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [0, -1])

    def add_and_normalise(residual: str, values: str, name: str, norm: str) -> str:
        # onnxruntime has these three steps in one operator, which takes five times as long.
        total = op("Add", op("Add", *dense(op, values, (name,))), residual)
        return _normalise(op, model, total, norm)

    projected = op("Add", *dense(op, "vectors", (names.query, names.key, names.value)))
    mixed = each_post(op, projected, attend)
    middle = add_and_normalise("vectors", mixed, names.attention_output, names.attention_norm)
    wide = activate(op, configuration.hidden_act, *dense(op, middle, (names.widen,)))
    return add_and_normalise(middle, wide, names.narrow, names.output_norm)


def _normalise(op: GraphWriter, model: Pretrained, values: str, name: str) -> str:
    epsilon = model.configuration.layer_norm_eps
    return op("LayerNormalization", values, *weight_and_bias(model, name), epsilon=epsilon)


def weight_and_bias(model: Pretrained, name: str) -> tuple[Singles, Singles]:
    return model[f"{name}.weight"], model[f"{name}.bias"]
