"""The CNN in torch: what training fits, and what an exported graph is checked against."""

import msgspec
import numpy as np
import torch
from torch import nn

from motamot.text.pipeline import Encoded
from motamot.text.token_table import PAD

# A sum is divided by the root of the post's length and, past this many tokens, in proportion to it.
LONG_POST = 64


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

    @property
    def padding(self) -> int:
        return max(1, max(self.widths) // 2)


class Network(nn.Module):
    """Word vectors, filters, pooling over each post, a hidden layer, and a logit a label.

    A batch is one long sequence with pads between posts, so no post is padded to another's length.
    """

    words: torch.Tensor
    pieces: torch.Tensor
    signs: torch.Tensor
    window: torch.Tensor

    def __init__(self, shape: Shape, *, words: int, piece_bits: int, labels: int) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("words", torch.zeros(words, shape.dimensions))
        self.register_buffer("pieces", torch.zeros(1 << piece_bits, shape.dimensions))
        signs = torch.ones(shape.dimensions)
        signs[: shape.flipped] = -1
        self.register_buffer("signs", signs, persistent=False)

        # Filters of every width share one kernel, the narrower ones masked at its edges.
        span, filters = 2 * shape.padding + 1, shape.filters * len(shape.widths)
        window = torch.zeros(len(shape.widths), shape.filters, 1, span)
        for group, width in enumerate(shape.widths):
            window[group, ..., (span - width) // 2 : (span + width) // 2] = 1
        self.register_buffer("window", window.flatten(0, 1), persistent=False)
        self.convolution = nn.Conv1d(shape.dimensions, filters, span)
        self.hidden = nn.Linear(filters + shape.summed, shape.hidden)
        self.output = nn.Linear(shape.hidden, labels)

    def kernel(self) -> torch.Tensor:
        return self.convolution.weight * self.window

    def look_up(self, encoded: Encoded) -> torch.Tensor:
        vectors = self.words[torch.from_numpy(encoded.ids)]
        vectors[encoded.unknown] += self.pieces[torch.from_numpy(encoded.pieces)].mean(0)
        return vectors

    def pool(self, vectors: torch.Tensor, encoded: Encoded) -> torch.Tensor:
        signs = torch.ones_like(vectors)
        signs[encoded.negated] = self.signs
        signs[encoded.ids == PAD] = 0
        vectors = vectors * signs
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
