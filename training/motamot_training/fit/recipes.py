"""The CNNs that `train` can make, each a full set of settings."""

from dataclasses import dataclass
from typing import Literal

from motamot.text.pipeline import TextSettings
from motamot_export.network import Shape

RecipeName = Literal["default", "paper-cnn"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    shape: Shape
    text: TextSettings
    extras: bool
    """Whether to go beyond the labelled posts: an induced lexicon, a teacher, emoji and brands."""
    epochs: int
    """At most: training stops when the dev set stops improving."""
    patience: int = 2
    largest_batch: int = 256
    learning_rate: float
    vector_learning_rate: float
    initial_spread: float
    dropout: float
    word_dropout: float
    """The share of known words that training reads from their pieces alone."""
    averaging: float
    """How much of the running average of the weights survives an epoch; 0 for none."""
    least_count: int = 2
    most_words: int = 120_000
    svd_components: int = 128


_DEFAULT_SHAPE = Shape(
    dimensions=32, widths=(3,), filters=64, summed=32, hidden=64, flipped=8, contexts=True
)
_PAPER_SHAPE = Shape(dimensions=100, widths=(3, 4, 5), filters=100, summed=0, hidden=100, flipped=0)

RECIPES: dict[RecipeName, Recipe] = {
    "default": Recipe(
        name="default",
        shape=_DEFAULT_SHAPE,
        text=TextSettings(padding=_DEFAULT_SHAPE.padding),
        extras=True,
        epochs=6,
        learning_rate=3e-3,
        vector_learning_rate=2e-3,
        initial_spread=0.02,
        dropout=0.05,
        word_dropout=0.2,
        averaging=0.3,
    ),
    "paper-cnn": Recipe(
        name="paper-cnn",
        shape=_PAPER_SHAPE,
        text=TextSettings(
            cleaning="paper", negation="none", piece_bits=0, padding=_PAPER_SHAPE.padding
        ),
        extras=False,
        epochs=20,
        patience=3,
        largest_batch=50,
        learning_rate=1e-3,
        vector_learning_rate=1e-3,
        initial_spread=0.1,
        dropout=0.5,
        word_dropout=0.0,
        averaging=0.0,
    ),
}
