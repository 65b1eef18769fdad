"""The adapters file: all that fine-tuning adds to a pretrained transformer, as safetensors.

For each dense layer `NAME` that is kept, in the names of transformers' `AutoModel`:
- `NAME.centre` and `NAME.spread`: the mean of each input channel, and its range about that.
- `NAME.down` and `NAME.up`, if it has an adapter: its weight gains `up @ down`.

`head.weight` and `head.bias` read the mean of a post's last layer. They give a logit for each
label, then the rating, then the logit of a complaint. `toward.weight` and `toward.bias` read the
mean over a mention and then the post's, and give a logit for each label.
"""

from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import Label

Task = Literal["rating", "complaint", "toward"]
Floats = NDArray[np.floating[Any]]

METADATA_KEY = "motamot"
_TINY = 1e-6


class AdapterSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in the file's metadata, as JSON."""

    base: str
    """A name on Hugging Face, or a folder."""
    layers: int
    """How many of its lowest layers are kept."""
    labels: tuple[Label, ...]
    tasks: tuple[Task, ...]
    """What it learnt beside the label. Its other outputs mean nothing."""


def smoothing(spread: Floats, weight: Floats) -> Floats:
    """What to divide each centred input channel by, and to multiply its weights by.

    A few channels are far larger than the rest, and would take all the steps of a byte. This
    moves half of each one's size into the weights.
    """
    sizes = spread.clip(min=spread.mean() / 2) + _TINY
    factors: Floats = np.sqrt(sizes / (np.abs(weight).max(0) + _TINY))
    return factors
