"""Scales logits so that their probabilities come true on held-out posts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from motamot_export.linear import Floats


class Calibration(NamedTuple):
    scales: Floats
    offsets: Floats
    loss: float

    def __call__(self, logits: list[Floats]) -> Floats:
        blended: Floats = np.tensordot(self.scales, logits, axes=1) + self.offsets
        return blended


def fit_blend(
    logits: Sequence[Floats],
    numbers: NDArray[np.int64],
    weights: Floats,
    *,
    offsets: bool,
    start: list[float] | None = None,
) -> Calibration:
    """A scale for each model's logits and, if asked, an offset for each label.

    A weak pull toward the `start` scales keeps a few dev posts from making it sure of everything.
    """
    models, classes = len(logits), logits[0].shape[1]
    first = np.concatenate([start or np.full(models, 1 / models), np.zeros(classes)])
    stacked = np.array(logits, np.float64)

    def loss(values: Floats) -> float:
        blended = np.tensordot(values[:models], stacked, axes=1) + values[models:]
        surprise = -log_softmax(blended, axis=1)[np.arange(len(numbers)), numbers]
        prior = 2 * np.square(values - first).sum() / len(numbers)
        return float(np.average(surprise, weights=weights) + prior)

    bounds = [(0.0 if start else 0.05, 5.0)] * models + [
        (-3.0, 3.0) if offsets else (0.0, 0.0)
    ] * classes
    best = minimize(loss, first, bounds=bounds, method="L-BFGS-B")
    return Calibration(best.x[:models], best.x[models:], float(best.fun))
