"""Reads the CNN, the SVM and the language gate back from a graph: where fine-tuning starts."""

import msgspec
import numpy as np
import onnx
import torch
from onnx import numpy_helper

from motamot.text.pieces import PIECES
from motamot.text.token_table import UNKNOWN
from motamot_export.graph import GATE_STEPS
from motamot_export.linear import Gate, Svm
from motamot_export.network import Network, Shape
from motamot_export.weights import ZERO, Array


def read_models(graph: bytes) -> tuple[Network, Svm, Gate]:
    """Each to within the graph's rounding."""
    model = onnx.load_model_from_string(graph)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    if "term_weights" not in stored:
        stored = _from_format_1(stored, model.graph)
    properties = {entry.key: entry.value for entry in model.metadata_props}
    shape = msgspec.json.decode(properties["shape"], type=Shape)

    weights, squares, gate_words = stored["term_weights"].T
    (terms,) = squares.nonzero()
    idf, (polarity, intercept, bias) = np.sqrt(squares[terms]), stored["linear_rest"]
    arrays = {
        "terms": terms,
        "idf": idf,
        "components": (weights[terms] / idf)[None],
        "coefficients": np.array([[1.0, polarity]]),
        "intercept": np.array([intercept]),
    }
    gate = Gate(gate_words[::2], stored["gate_pieces"] / GATE_STEPS, np.array([bias]))
    return _network(stored, shape), Svm.from_arrays(arrays), gate


def _network(stored: dict[str, Array], shape: Shape) -> Network:
    state = {name.removeprefix("float."): value for name, value in stored.items() if "." in name}
    state["words"] = (stored["words"].astype(np.float32) - ZERO) * stored["word_step"]
    pieces = stored["pieces_of_words"] * stored["piece_step"] * stored["word_step"]
    state["pieces"] = pieces - state["words"][UNKNOWN]
    network = Network(
        shape,
        words=len(state["words"]),
        piece_bits=len(pieces).bit_length() - 1,
        labels=len(state["output.bias"]) - 2 * shape.extras,
    )
    network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    return network.requires_grad_(False)


def _from_format_1(old: dict[str, Array], graph: onnx.GraphProto) -> dict[str, Array]:
    """It kept no floats, and did not name its linear models' constants."""
    nodes = list(graph.node)
    gathered = [node.input[0] for node in nodes if node.op_type == "GatherElements"]
    weights, squares, pieces, words = (old[name] for name in gathered if name in old)
    polarity = old[[node for node in nodes if node.op_type == "Mul"][-1].input[1]]
    last = {node.output[0]: node.input[-1] for node in nodes}
    filter_step = old["kernel_step"] * old["pooled_step"][: len(old["kernel"])]
    kernel = old["kernel"] * filter_step[:, None, None] / old["word_step"][:, None]
    return old | {
        "term_weights": np.column_stack([weights, squares, words]),
        "gate_pieces": pieces * GATE_STEPS,
        "linear_rest": np.hstack([polarity, old[last["margin"]], old[last["gate"]]]),
        "pieces_of_words": old["piece_vectors"] * old["piece_step"] * PIECES + old["unknown_word"],
        "piece_step": np.ones((), np.float32),
        "float.convolution.weight": kernel,
        "float.convolution.bias": old["kernel_bias"] * filter_step,
        "float.hidden.weight": (old["hidden"] * old["hidden_step"] / old["pooled_step"][:, None]).T,
        "float.hidden.bias": old["hidden_bias"],
        "float.output.weight": old["output"].T,
        "float.output.bias": old["output_bias"],
    }
