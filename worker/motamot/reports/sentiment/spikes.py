"""Periods in which a subject drew far more negative posts, or complaints, than usual."""

from dataclasses import dataclass
from itertools import groupby
from math import sqrt
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from motamot.reports.sentiment.store import Series
from motamot.reports.sentiment.times import Unit

Measure = Literal["negative", "complaints"]

MEASURES: tuple[Measure, ...] = ("negative", "complaints")
TIMES_USUAL = 3
# Chance alone triples a small count often enough, among many subjects and periods.
DEVIATIONS = 5
PERIODS_EACH_SIDE = {"hour": 84, "day": 14}
FEWEST_TO_COMPARE = 3


@dataclass(frozen=True)
class Rise:
    posts: int
    usual: float


@dataclass(frozen=True)
class Spike:
    """The periods from `start` to just before `stop`, and what rose in them."""

    subject: str | None
    start: int
    stop: int
    rises: dict[Measure, Rise]

    @property
    def excess(self) -> float:
        return max(rise.posts - rise.usual for rise in self.rises.values())


def find_spikes(series: Series, active: NDArray[np.bool_], unit: Unit, floor: int) -> list[Spike]:
    """`active` says which periods have any post at all: the rest may be gaps in collection."""
    counts = {measure: series.by_period(measure) for measure in MEASURES}
    others = {measure: series.by_period("posts") - counts[measure] for measure in MEASURES}
    reach = PERIODS_EACH_SIDE[unit]

    def usual(measure: Measure, period: int) -> float | None:
        nearby = np.arange(max(period - reach, 0), min(period + reach + 1, len(active)))
        nearby = nearby[active[nearby] & (nearby != period)]
        if len(nearby) < FEWEST_TO_COMPARE:
            return None
        return _usual(counts[measure][nearby], others[measure][nearby], others[measure][period])

    risen: dict[int, list[Measure]] = {}
    for measure in MEASURES:
        for period in np.flatnonzero(counts[measure] >= floor).tolist():
            level = usual(measure, period)
            if level is not None and counts[measure][period] >= _threshold(level):
                risen.setdefault(period, []).append(measure)

    spikes = []
    for _, adjoining in groupby(enumerate(sorted(risen)), lambda pair: pair[1] - pair[0]):
        periods = [period for _, period in adjoining]
        rises = {
            measure: Rise(
                int(counts[measure][periods].sum()),
                sum(usual(measure, period) or 0 for period in periods),
            )
            for measure in MEASURES
            if any(measure in risen[period] for period in periods)
        }
        spikes.append(Spike(series.subject, periods[0], periods[-1] + 1, rises))
    return spikes


def _threshold(usual: float) -> float:
    return max(TIMES_USUAL * usual, usual + DEVIATIONS * sqrt(usual))


def _usual(counts: NDArray[np.int64], others: NDArray[np.int64], others_now: int) -> float:
    """The median of nearby counts, which a long spike does not move.

    A daily rush also passes the median, but brings other posts with it. So the level rises to what
    those predict, though no higher than the upper quartile.
    """
    ranked = np.sort(counts)
    median, quartile = ranked[(len(ranked) - 1) // 2], ranked[3 * len(ranked) // 4]
    if not others.any():
        return float(quartile)
    ratios = counts / np.maximum(others, 1)
    order = ratios.argsort()
    # The median ratio, with each period weighted by its other posts.
    typical = ratios[order[others[order].cumsum().searchsorted(others.sum() / 2)]]
    return float(min(max(typical * others_now, median), quartile))
