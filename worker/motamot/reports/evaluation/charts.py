"""The charts of an evaluation."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np

from motamot.model.bands import BAND_EDGES
from motamot.model.predictions import LABELS, STRENGTHS
from motamot.reports.chart import Frame
from motamot.reports.evaluation.answers import OUTCOMES, Answers
from motamot.reports.evaluation.scores import calibration_bins

# The strong band is drawn as wide as the others, and its last bar holds every score beyond.
SCORE_REACH = 2 * BAND_EDGES[1] - BAND_EDGES[0]
SCORE_BARS = 24


def matrix(rows: Iterable[tuple[str, Mapping[str, int]]]) -> str:
    """Counts by two answers, each shaded by its share of its row."""
    lines = ["<th></th>" + "".join(f"<th>{outcome}</th>" for outcome in OUTCOMES)]
    for name, counts in rows:
        cells = []
        for outcome, count in counts.items():
            share = count / sum(counts.values())
            cells.append(
                f'<td class="{"same" * (outcome == name)}" '
                f'style="--share:{0.04 + 0.7 * share:.0%}">{count:,}<small>{share:.0%}</small></td>'
            )
        lines.append(f"<th>{name}</th>{''.join(cells)}")
    return f'<table class="matrix"><tr>{"</tr><tr>".join(lines)}</tr></table>'


def calibration_curve(answers: Answers) -> str:
    labelled = ~np.isnan(answers.confidence)
    confidence, correct = answers.confidence[labelled], answers.correct[labelled]
    bins = calibration_bins(confidence)
    frame = Frame(0, 1, 1)
    points, dots = [], []
    for number in np.unique(bins):
        inside = bins == number
        claimed, right = float(confidence[inside].mean()), float(correct[inside].mean())
        points.append((claimed, right))
        dots.append(
            f'<circle cx="{frame.x(claimed)}" cy="{frame.y(right)}" '
            f'r="{2 + 11 * np.sqrt(inside.mean()):.1f}"><title>{inside.sum():,} posts: '
            f"confidence {claimed:.2f}, right {right:.2f}</title></circle>"
        )
    marks = [frame.line("guide", (0, 0), (1, 1)), frame.line("curve", *points), *dots]
    ticks = [(tick / 4, f"{tick / 4:g}") for tick in range(5)]
    return frame.svg("Share right by confidence", marks, ticks, "confidence")


def score_histogram(answers: Answers) -> str:
    scores = answers.score[~np.isnan(answers.score)]
    truth = answers.truth[~np.isnan(answers.score)]
    # Counted outwards from zero, so that a score on an edge lies in its own band on either side.
    side = SCORE_BARS // 2
    outwards = np.minimum(np.abs(scores) * side // SCORE_REACH, side - 1).astype(np.intp)
    bars = np.where(scores < 0, side - 1 - outwards, side + outwards)
    stacks = {
        str(label): np.bincount(bars[truth == row], minlength=SCORE_BARS)
        for row, label in enumerate(LABELS)
    }
    frame = Frame.reaching(int(np.bincount(bars, minlength=1).max()), -SCORE_REACH, SCORE_REACH)
    marks = [frame.bars(stacks)]
    bands = pairwise([0, *BAND_EDGES, SCORE_REACH])
    for strength, (start, end) in zip(STRENGTHS, bands, strict=True):
        for sign in (-1, 1):
            marks.append(frame.line("guide", (sign * start, 0), (sign * start, frame.top * 1.08)))
            marks.append(frame.above(sign * (start + end) / 2, strength))
    reach = int(SCORE_REACH)
    ticks = [(tick, str(tick)) for tick in range(-reach, reach + 1)]
    return frame.svg("Posts by score", marks, ticks, "score, from negative to positive")
