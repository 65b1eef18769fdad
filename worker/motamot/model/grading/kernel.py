"""Grades a batch in one compiled call, where NumPy would take twenty."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motamot.text.arrays import Flags, Indexes
from motamot.text.native import entry, kernel

Doubles = NDArray[np.float64]

# A double this large has no room for a fraction, so adding it rounds as `numpy.round` does.
_WHOLE = 1.5 * 2.0**52


class Scale(NamedTuple):
    weakest: Indexes
    """For each of the bundle's labels, its first grade."""
    sides: Doubles
    """For each, the sign of its scores."""
    edges: Doubles
    no_text: int
    unsupported_language: int


class Evidence(NamedTuple):
    probabilities: Doubles
    """The rows, end to end."""
    margin: Doubles
    mean_and_sd: Doubles
    complaint: Doubles
    gate: Doubles
    readable: Flags
    foreign: Flags
    doubtful: Flags


@entry
def grade_posts(
    scale: Scale,
    evidence: Evidence,
    grade: Indexes,
    confidence: Doubles,
    score: Doubles,
    complaint: Flags,
) -> int:
    """Fills the last four. A score on the other side from the label is weak."""
    labels, mean, sd = len(scale.sides), evidence.mean_and_sd[0], evidence.mean_and_sd[1]
    for post in range(len(grade)):
        foreign = evidence.foreign[post] or (evidence.doubtful[post] and evidence.gate[post] > 0)
        if foreign or not evidence.readable[post]:
            grade[post] = scale.unsupported_language if foreign else scale.no_text
            confidence[post] = score[post] = np.nan
            complaint[post] = False
            continue
        first, chosen = post * labels, 0
        for label in range(1, labels):
            if evidence.probabilities[first + label] > evidence.probabilities[first + chosen]:
                chosen = label
        confidence[post] = _rounded(evidence.probabilities[first + chosen], 1000.0)
        # Bands follow the score as it is published.
        score[post] = _rounded((evidence.margin[post] - mean) / sd, 100.0)
        grade[post] = scale.weakest[chosen]
        for band in range(len(scale.edges)):
            if score[post] * scale.sides[chosen] >= scale.edges[band]:
                grade[post] += 1
        complaint[post] = evidence.complaint[post] > 0
    return 0


@kernel
def _rounded(value: float, steps: float) -> float:
    """Never -0.0."""
    return (value * steps + _WHOLE - _WHOLE) / steps
