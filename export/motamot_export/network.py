"""The CNN in torch: what training fits, and what an exported graph is checked against."""

import copy
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from motamot.text.clauses import NEGATED
from motamot.text.pipeline import Encoded, Pipeline, slices
from motamot.text.token_table import PAD

# A sum is divided by the root of the post's length and, past this many tokens, in proportion to it.
LONG_POST = 64
MOST_GAIN = 2.0
_CONTEXT_BITS = (
    torch.arange(2 * NEGATED)[:, None] >> torch.arange(NEGATED.bit_length()) & 1
).float()


class Shape(msgspec.Struct, frozen=True, kw_only=True):
    dimensions: int
    widths: tuple[int, ...]
    filters: int
    """For each width."""
    summed: int
    """How many of the filters are also summed over the post, so that evidence can add up."""
    hidden: int
    flipped: int
    """How many of a word's dimensions change sign when it is negated."""
    contexts: bool = False
    """Whether a word's vector is scaled by its clause's place and kind, such as after a "but"."""
    extras: bool = False
    """Whether a rating, and the log-odds of a complaint, follow the labels' logits."""

    @property
    def padding(self) -> int:
        return max(1, max(self.widths) // 2)


class Network(nn.Module):
    """Word vectors, filters, pooling over each post, a hidden layer, and a logit a label.

    A batch is one long sequence with pads between posts, so no post is padded to another's length.
    """

    words: torch.Tensor
    pieces: torch.Tensor
    window: torch.Tensor

    def __init__(self, shape: Shape, *, words: int, piece_bits: int, labels: int) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("words", torch.zeros(words, shape.dimensions))
        self.register_buffer("pieces", torch.zeros(1 << piece_bits, shape.dimensions))

        # Filters of every width share one kernel, the narrower ones masked at its edges.
        span, filters = 2 * shape.padding + 1, shape.filters * len(shape.widths)
        window = torch.zeros(len(shape.widths), shape.filters, 1, span)
        for group, width in enumerate(shape.widths):
            window[group, ..., (span - width) // 2 : (span + width) // 2] = 1
        self.register_buffer("window", window.flatten(0, 1), persistent=False)
        self.convolution = nn.Conv1d(shape.dimensions, filters, span)
        if shape.contexts:
            self.context = nn.Linear(_CONTEXT_BITS.shape[1], shape.dimensions, bias=False)
            nn.init.zeros_(self.context.weight)
        self.hidden = nn.Linear(filters + shape.summed, shape.hidden)
        self.labels = labels
        self.output = nn.Linear(shape.hidden, labels + 2 * shape.extras)

    def kernel(self) -> torch.Tensor:
        return self.convolution.weight * self.window

    def gains(self) -> torch.Tensor:
        """For each context, what a word's vector is multiplied by."""
        gains = torch.ones(len(_CONTEXT_BITS), self.shape.dimensions)
        gains[NEGATED:, : self.shape.flipped] = -1
        if self.shape.contexts:
            gains = (gains * (1 + self.context(_CONTEXT_BITS))).clamp(-MOST_GAIN, MOST_GAIN)
        return gains

    def look_up(self, encoded: Encoded) -> torch.Tensor:
        vectors = self.words[torch.from_numpy(encoded.ids)]
        vectors[encoded.unknown] += self.pieces[torch.from_numpy(encoded.pieces)].mean(0)
        return vectors

    def pool(self, vectors: torch.Tensor, encoded: Encoded) -> torch.Tensor:
        gains = self.gains().index_select(0, torch.from_numpy(encoded.contexts))
        vectors = vectors * gains * torch.from_numpy(encoded.ids != PAD)[:, None]
        span, places = 2 * self.shape.padding + 1, np.flatnonzero(encoded.ids != PAD)
        around = places[:, None] + np.arange(span) - self.shape.padding
        windows = vectors.index_select(0, torch.from_numpy(around.ravel()))
        features = nn.functional.linear(
            windows.view(len(places), span * self.shape.dimensions),
            self.kernel().transpose(1, 2).flatten(1),
            self.convolution.bias,
        )
        firsts = encoded.posts[places].searchsorted(np.arange(len(encoded)))
        every, offsets = torch.arange(len(places)), torch.from_numpy(firsts)
        maxima = nn.functional.embedding_bag(every, features, offsets, mode="max").relu()
        if not self.shape.summed:
            return maxima
        summed = features[:, : self.shape.summed].relu()
        sums = nn.functional.embedding_bag(every, summed, offsets, mode="sum")
        lengths = torch.from_numpy(np.diff(firsts, append=len(places))).clamp(min=1)[:, None]
        return torch.hstack(
            [maxima, sums / torch.maximum(lengths.sqrt(), lengths / LONG_POST**0.5)]
        )

    def decide(self, pooled: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.output(self.hidden(pooled).relu())
        return logits

    def forward(self, encoded: Encoded) -> torch.Tensor:
        return self.decide(self.pool(self.look_up(encoded), encoded))

    @torch.no_grad()
    def read(self, pipeline: Pipeline, texts: Sequence[str]) -> NDArray[np.float32]:
        return torch.cat([self(pipeline.encode(part)) for part in slices(texts)]).numpy()

    @torch.no_grad()
    def scale_logits(self, factor: float) -> None:
        for parameter in self.output.parameters():
            parameter[: self.labels] *= factor

    def polarity(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """The rating, or else the log-odds of the most positive label against the most negative."""
        return outputs[:, self.labels] if self.shape.extras else outputs[:, -1] - outputs[:, 0]

    def relabelled(self, choice: torch.Tensor) -> "Network":
        """A copy with other labels. `choice` has a row for each, and a column for each of ours."""
        network, kept = copy.deepcopy(self), torch.eye(2 * self.shape.extras)
        mix = torch.block_diag(choice, kept)  # type: ignore[no-untyped-call]
        network.labels, network.output = len(choice), nn.Linear(self.shape.hidden, len(mix))
        old = self.output.state_dict()
        network.output.load_state_dict({name: mix @ value for name, value in old.items()})
        return network
