"""Which posts get a second opinion, and how it joins the CNN's. Arrays in, arrays out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motamot.model.manifest import Bands, Blend
from motamot.model.predictions import Label
from motamot.model.readings import Readings

Doubles = NDArray[np.float64]

_LEAST_PROBABILITY = 1e-12


class Opinions(NamedTuple):
    """A transformer's own outputs, a row a post. What it never learnt is None."""

    logits: Doubles
    """A column for each of the bundle's labels, and NaN for one that it does not know."""
    rating: Doubles | None
    complaint: Doubles | None
    """Log-odds."""


def unsure(readings: Readings, blend: Blend) -> NDArray[np.bool_]:
    """For each post, whether to ask the transformer. A declined post stays declined."""
    doubted: NDArray[np.bool_] = readings.probabilities.max(axis=1) < blend.threshold
    doubted |= np.abs(readings.complaint) < blend.complaint_margin
    return doubted & readings.readable & ~readings.foreign


def blended(
    readings: Readings,
    opinions: Opinions,
    asked: NDArray[np.intp],
    labels: tuple[Label, ...],
    bands: Bands,
    blend: Blend,
) -> Readings:
    """`opinions` has a row for each index in `asked`. Other posts keep the CNN's readings."""
    probabilities, score, complaint = (
        values.copy() for values in (readings.probabilities, readings.score, readings.complaint)
    )
    first = probabilities[asked]
    # A transformer with no neutral label shares out only what the CNN gave to the two sides.
    known = ~np.isnan(opinions.logits)
    shares = softmax(np.where(known, opinions.logits, -np.inf))
    second = np.where(known, shares * (first * known).sum(axis=1, keepdims=True), first)
    probabilities[asked] = softmax(
        blend.cnn_scale * np.log(first.clip(min=_LEAST_PROBABILITY))
        + blend.transformer_scale * np.log(second.clip(min=_LEAST_PROBABILITY))
        + [blend.offsets.get(label, 0.0) for label in labels]
    )
    if opinions.rating is not None:
        rated = (opinions.rating - bands.mean) / bands.sd
        score[asked] = (1 - blend.rating_share) * score[asked] + blend.rating_share * rated
    # Beside a CNN that flags no complaints, only the posts that it was unsure of would be flagged.
    if opinions.complaint is not None and np.isfinite(complaint[asked]).all():
        complaint[asked] = (
            blend.complaint_cnn_scale * complaint[asked]
            + blend.complaint_transformer_scale * opinions.complaint
            + blend.complaint_offset
        )
    return readings._replace(probabilities=probabilities, score=score, complaint=complaint)


def softmax(logits: Doubles) -> Doubles:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Doubles = weights / weights.sum(axis=1, keepdims=True)
    return shares
