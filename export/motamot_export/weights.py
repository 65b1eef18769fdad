"""The CNN's weights as the small integers that a graph stores.

Integer sums are exact in any order, which is why a post's result cannot depend on its batch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motamot.model.onnx_writer import WEIGHT_STEPS
from motamot.text.token_table import PAD, UNKNOWN
from motamot_export.network import Network

Array = NDArray[Any]

ZERO = 128
VECTOR_STEPS = 127


def _step(values: Array, axis: int | tuple[int, ...], steps: int) -> Array:
    step: Array = (np.abs(values).max(axis=axis).clip(min=1e-4) / steps).astype(np.float32)
    return step


def quantise(network: Network, ceilings: Array) -> dict[str, Array]:
    """`ceilings` holds the largest value that each pooled feature should be able to give."""
    state = {name: value.numpy() for name, value in network.state_dict().items()}
    words, gains = state["words"].copy(), network.gains().detach().numpy()
    words[PAD] = 0
    # An unknown word's vector is then the mean of its pieces', and nothing more.
    pieces = state["pieces"] + words[UNKNOWN]
    word_step, gain_step = _step(words, 0, VECTOR_STEPS), _step(gains, 0, VECTOR_STEPS)
    piece_step = _step(pieces / word_step, (0, 1), VECTOR_STEPS)
    pooled_step = _step(ceilings[None], 0, 255)
    filter_step, sum_step = np.split(pooled_step, [network.convolution.out_channels])
    input_step = word_step * gain_step * VECTOR_STEPS
    kernel = network.kernel().detach().numpy() * input_step[:, None] / filter_step[:, None, None]
    kernel_step = _step(kernel, (1, 2), WEIGHT_STEPS)
    kernel_bias = state["convolution.bias"] / filter_step / kernel_step
    hidden = state["hidden.weight"].T * pooled_step[:, None]
    hidden_step = _step(hidden, 0, WEIGHT_STEPS)
    return {
        "words": (np.rint(words / word_step) + ZERO).astype(np.uint8),
        "pieces_of_words": np.rint(pieces / word_step / piece_step).astype(np.int8),
        "piece_step": np.asarray(piece_step),
        "gains": (np.rint(gains / gain_step) + ZERO).astype(np.uint8),
        "kernel": np.rint(kernel / kernel_step[:, None, None]).astype(np.int8),
        "kernel_step": kernel_step,
        "kernel_bias": np.rint(kernel_bias).astype(np.int32),
        "sum_step": filter_step[: len(sum_step)] / sum_step,
        "hidden": np.rint(hidden / hidden_step).astype(np.int8),
        "hidden_step": hidden_step,
        "hidden_offset": state["hidden.bias"] / hidden_step,
        # The graph does not read the rest: it is where fine-tuning starts.
        "word_step": word_step,
        **{f"float.{name}": value for name, value in state.items() if "." in name},
    }
