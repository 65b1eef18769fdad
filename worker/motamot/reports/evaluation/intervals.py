"""How far a score could move on other posts of the same kind.

Every score is a function of a confusion table, so the table is resampled and not the posts, which
takes the same time for any number of them. The resampling is the Bayesian bootstrap, with half a
post added for and against each class: the plain bootstrap would call three right of three certain.
"""

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.reports.evaluation.scores import Confusion, Floats, calibration_bins, calibration_error

LEVEL = 0.95
DRAWS = 4000
PRIOR = 0.5


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


def estimate(value: Floats, draws: Floats) -> Estimate | None:
    """None for a score that has no posts to be measured on."""
    if np.isnan(value):
        return None
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return _rounded(float(value), min(low, value), max(high, value))


def share_estimate(part: int, whole: int) -> Estimate | None:
    if not whole:
        return None
    draws = _draw(np.array([part, whole - part]) + PRIOR)
    return estimate(np.asarray(part / whole), draws[:, 0] / draws.sum(axis=1))


def resample(confusion: Confusion) -> Confusion:
    classes = len(confusion.true)
    prior = np.where(np.eye(classes, classes + 1), PRIOR, PRIOR / classes)
    return Confusion(_draw(confusion.counts + prior * (confusion.true > 0)[:, None]))


def resample_pair(
    truth: NDArray[np.intp], first: NDArray[np.intp], second: NDArray[np.intp], classes: int
) -> tuple[Confusion, Confusion]:
    """Two models' tables, each draw on the same posts, so that hard posts cancel out."""
    counts = np.zeros((classes, classes + 1, classes + 1))
    np.add.at(counts, (truth, first, second), 1)
    right = np.eye(classes, classes + 1, dtype=bool)
    only_one_right = right[:, :, None] ^ right[:, None, :]
    occurs = counts.any(axis=(1, 2), keepdims=True)
    draws = _draw(counts + PRIOR / classes * (only_one_right & occurs))
    return Confusion(draws.sum(axis=3)), Confusion(draws.sum(axis=2))


def calibration_estimate(confidence: Floats, correct: NDArray[np.bool_]) -> Estimate | None:
    """Chance in any bin raises the measured error, so resampling it could never reach zero.

    The interval is instead the most that chance could have moved it: the sum of the bins' noise.
    """
    labelled = ~np.isnan(confidence)
    if not labelled.any():
        return None
    value = calibration_error(confidence, correct)
    claimed, right = confidence[labelled], correct[labelled]
    bins = calibration_bins(claimed)
    seen, expected = (claimed - right) ** 2, claimed * (1 - claimed)
    variance = np.maximum(np.bincount(bins, seen), np.bincount(bins, expected))
    noise = np.random.default_rng(0).normal(0, np.sqrt(variance), (DRAWS, len(variance)))
    reach = np.quantile(np.abs(noise).sum(axis=1), LEVEL) / len(claimed)
    return _rounded(value, max(value - reach, 0), min(value + reach, 1))


def _draw(weights: Floats) -> Floats:
    return np.random.default_rng(0).gamma(weights, size=(DRAWS, *weights.shape))


def _rounded(*numbers: float | Floats) -> Estimate:
    return Estimate(*(round(float(number), 4) for number in numbers))
