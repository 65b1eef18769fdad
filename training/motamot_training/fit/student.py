"""The CNN as it is while it learns, when a word's vector is still a sum of parts."""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from motamot.text.arrays import Indexes
from motamot.text.characters import LETTER
from motamot.text.pieces import PIECES, pieces
from motamot.text.pipeline import Encoded, Pipeline, slices
from motamot.text.token_table import RESERVED, UNKNOWN
from motamot_export.linear import Floats
from motamot_export.network import Network
from motamot_training.fit.recipes import Recipe


def vocabulary_pieces(pipeline: Pipeline) -> tuple[Indexes, NDArray[np.bool_]]:
    """Each id's pieces, a row an id, and whether it has any: only words are spelled."""
    buckets = np.zeros((pipeline.size, PIECES), np.intp)
    spelled, done = np.zeros(pipeline.size, bool), len(RESERVED)
    for part in slices(pipeline.lists.vocabulary) if pipeline.settings.piece_bits else ():
        tokens = pipeline.tokeniser.split(part)
        (words,) = (tokens.kinds >= LETTER).nonzero()
        ids = tokens.posts[words] + done
        buckets[ids], spelled[ids] = pieces(tokens, words, pipeline.settings.piece_bits).T, True
        done += len(part)
    return buckets, spelled


class Student(nn.Module):
    """A word's vector is its own, plus its pieces' mean, plus a projection of a pretrained one."""

    def __init__(
        self,
        recipe: Recipe,
        pipeline: Pipeline,
        labels: int,
        pretrained: Floats,
        base: Network | None,
    ) -> None:
        """`base` is a network to start from; its words are the first of the pipeline's."""
        super().__init__()
        self._recipe, self._words = recipe, pipeline.size
        self._buckets, self._spelled = vocabulary_pieces(pipeline)
        self._pretrained = torch.from_numpy(pretrained)
        bits, dimensions = pipeline.settings.piece_bits, recipe.shape.dimensions
        # Its own tables stay empty until `fold`.
        self.network = Network(recipe.shape, words=0, piece_bits=0, labels=labels)
        table = torch.randn(self._words + (1 << bits), dimensions) * recipe.initial_spread
        self.table = nn.Parameter(table)
        self.projection = nn.Parameter(torch.zeros(pretrained.shape[1], dimensions))
        if base is not None:
            self._inherit(base)

    def forward(self, encoded: Encoded, random: np.random.Generator) -> torch.Tensor:
        # Each distinct word is put together once, however often the batch uses it.
        distinct, uses = np.unique(encoded.ids, return_inverse=True)
        spellings = uses.copy()
        spellings[encoded.unknown] = len(distinct) + np.arange(len(encoded.unknown))
        buckets = np.vstack([self._buckets[distinct], encoded.pieces.T]) + self._words
        spelled = np.concatenate([self._spelled[distinct], np.ones(len(encoded.unknown), bool)])
        rows, where = np.unique(
            np.concatenate([[UNKNOWN], distinct, buckets.ravel()]), return_inverse=True
        )
        local = nn.functional.embedding(torch.from_numpy(rows), self.table, sparse=True)
        own_rows, piece_rows = torch.from_numpy(where).tensor_split([1 + len(distinct)])

        own = local.index_select(0, own_rows)
        own = own + self._pretrained[np.append(UNKNOWN, distinct)] @ self.projection
        spelling = nn.functional.embedding_bag(piece_rows.view(-1, PIECES), local, mode="mean")
        spelling = spelling * torch.from_numpy(spelled)[:, None]
        # Reading some known words as unknown is what teaches the pieces to stand alone.
        forgotten = self._spelled[encoded.ids] & (
            random.random(len(uses)) < self._recipe.word_dropout
        )
        vectors = own.index_select(0, torch.from_numpy(np.where(forgotten, 0, uses + 1)))
        vectors = vectors + spelling.index_select(0, torch.from_numpy(spellings))
        pooled = self.network.pool(vectors, encoded)
        return self.network.decide(nn.functional.dropout(pooled, self._recipe.dropout))

    @torch.no_grad()
    def fold(self) -> Network:
        """The same model with each word's parts added up, as it is served."""
        network = copy.deepcopy(self.network)
        own, network.pieces = self.table.clone().tensor_split([self._words])
        network.words = own + self._spelling(network.pieces) + self._pretrained @ self.projection
        return network.requires_grad_(False)

    def _spelling(self, piece_vectors: torch.Tensor) -> torch.Tensor:
        means = nn.functional.embedding_bag(torch.from_numpy(self._buckets), piece_vectors)
        return means * torch.from_numpy(self._spelled)[:, None]

    @torch.no_grad()
    def _inherit(self, base: Network) -> None:
        known = len(base.words)
        self.table[self._words :] = base.pieces
        self.table[:known] = base.words - self._spelling(base.pieces)[:known]
        # A new word starts as what it was to the base: an unknown one.
        self.table[known : self._words] = base.words[UNKNOWN]
        layers = {name: value for name, value in base.state_dict().items() if "." in name}
        self.network.load_state_dict(layers, strict=False)
