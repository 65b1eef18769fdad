"""The CNN's weights as the small integers that a graph stores, and back again.

Integer sums are exact in any order, which is why a post's result cannot depend on its batch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from motamot.text.pieces import PIECES
from motamot.text.token_table import PAD, UNKNOWN
from motamot_export.network import Network, Shape

Array = NDArray[Any]

ZERO = 128
_VECTOR_STEPS = 127
# Seven bits: CPUs without VNNI add two products in 16 bits, which eight would overflow.
WEIGHT_STEPS = 63


def _step(values: Array, axis: int | tuple[int, ...], steps: int) -> Array:
    step: Array = (np.abs(values).max(axis=axis).clip(min=1e-4) / steps).astype(np.float32)
    return step


def quantise(network: Network, ceilings: Array) -> dict[str, Array]:
    """`ceilings` holds the largest value that each pooled feature should be able to give."""
    state = {name: value.numpy() for name, value in network.state_dict().items()}
    words, pieces = state["words"].copy(), state["pieces"]
    words[PAD] = 0
    word_step, piece_step = _step(words, 0, _VECTOR_STEPS), _step(pieces, 0, _VECTOR_STEPS)
    pooled_step = _step(ceilings[None], 0, 255)
    filter_step, sum_step = np.split(pooled_step, [network.convolution.out_channels])
    kernel = network.kernel().detach().numpy() * word_step[:, None] / filter_step[:, None, None]
    kernel_step = _step(kernel, (1, 2), WEIGHT_STEPS)
    hidden = state["hidden.weight"].T * pooled_step[:, None]
    hidden_step = _step(hidden, 0, WEIGHT_STEPS)
    return {
        "words": (np.rint(words / word_step) + ZERO).astype(np.uint8),
        "word_step": word_step,
        "unknown_word": words[UNKNOWN] / word_step,
        "piece_vectors": np.rint(pieces / piece_step).astype(np.int8),
        "piece_step": piece_step / word_step / PIECES,
        "signs": network.signs.numpy(),
        "kernel": np.rint(kernel / kernel_step[:, None, None]).astype(np.int8),
        "kernel_step": kernel_step,
        "kernel_bias": np.rint(state["convolution.bias"] / filter_step / kernel_step).astype(
            np.int32
        ),
        "pooled_step": pooled_step,
        "sum_step": filter_step[: len(sum_step)] / sum_step,
        "hidden": np.rint(hidden / hidden_step).astype(np.int8),
        "hidden_step": hidden_step,
        "hidden_bias": state["hidden.bias"],
        "output": state["output.weight"].T.astype(np.float64),
        "output_bias": state["output.bias"].astype(np.float64),
    }


def restore(stored: Mapping[str, Array], shape: Shape) -> Network:
    """The network that a graph holds, to within its rounding: where fine-tuning starts."""
    word_step, pooled_step = stored["word_step"], stored["pooled_step"]
    filter_step = stored["kernel_step"] * pooled_step[: len(stored["kernel"])]
    state = {
        "words": (stored["words"].astype(np.float32) - ZERO) * word_step,
        "pieces": stored["piece_vectors"] * stored["piece_step"] * word_step * PIECES,
        "convolution.weight": stored["kernel"] * filter_step[:, None, None] / word_step[:, None],
        "convolution.bias": stored["kernel_bias"] * filter_step,
        "hidden.weight": (stored["hidden"] * stored["hidden_step"] / pooled_step[:, None]).T,
        "hidden.bias": stored["hidden_bias"],
        "output.weight": stored["output"].T,
        "output.bias": stored["output_bias"],
    }
    network = Network(
        shape,
        words=len(stored["words"]),
        piece_bits=len(stored["piece_vectors"]).bit_length() - 1,
        labels=len(stored["output_bias"]),
    )
    network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    return network
