"""The report's charts, as inline SVG. They hold numbers and our own words, never a user's text."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motamot.model.bands import BAND_EDGES
from motamot.model.predictions import LABELS, STRENGTHS
from motamot.reports.evaluation.answers import Answers
from motamot.reports.evaluation.scores import calibration_bins

HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 320, 58, 14, 42, 44
SCORE_REACH = 3.5
BARS_A_DEVIATION = 4


@dataclass(frozen=True)
class Frame:
    width: int
    first: float
    last: float
    top: float

    def x(self, value: float) -> float:
        share = (value - self.first) / (self.last - self.first)
        return round(LEFT + share * (self.width - LEFT - RIGHT), 1)

    def y(self, value: float) -> float:
        return round(HEIGHT - BOTTOM - value / self.top * (HEIGHT - TOP - BOTTOM), 1)

    def line(self, kind: str, *points: tuple[float, float]) -> str:
        places = " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
        return f'<polyline class="{kind}" points="{places}"/>'

    def svg(self, marks: list[str], across: tuple[str, list[float]], up: str) -> str:
        name, ticks = across
        axes = [_text(self.x(tick), HEIGHT - BOTTOM + 17, f"{tick:g}") for tick in ticks]
        for tick in np.linspace(0, self.top, 6).tolist():
            axes.append(self.line("grid", (self.first, tick), (self.last, tick)))
            axes.append(_text(LEFT - 7, self.y(tick) + 4, f"{tick:,g}", "end"))
        axes.append(_text(self.x((self.first + self.last) / 2), HEIGHT - 6, name))
        axes.append(f'<g transform="rotate(-90)">{_text(-self.y(self.top / 2), 12, up)}</g>')
        return (
            f'<svg viewBox="0 0 {self.width} {HEIGHT}" style="max-width:{self.width}px" role="img" '
            f'aria-label="{up} by {name}">{"".join(axes + marks)}</svg>'
        )


def calibration_curve(answers: Answers) -> str:
    labelled = ~np.isnan(answers.confidence)
    confidence, correct = answers.confidence[labelled], answers.correct[labelled]
    bins = calibration_bins(confidence)
    frame = Frame(420, 0, 1, 1)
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
    return frame.svg(marks, ("confidence", [0, 0.2, 0.4, 0.6, 0.8, 1]), "share right")


def score_histogram(answers: Answers) -> str:
    edges = np.linspace(-SCORE_REACH, SCORE_REACH, int(2 * SCORE_REACH * BARS_A_DEVIATION) + 1)
    scores = answers.score.clip(-SCORE_REACH, SCORE_REACH)
    counts = np.array(
        [np.histogram(scores[answers.truth == row], edges)[0] for row in range(len(LABELS))]
    )
    frame = Frame(900, -SCORE_REACH, SCORE_REACH, _round_top(int(counts.sum(axis=0).max())))
    tops, marks = counts.cumsum(axis=0), []
    for row, bar in zip(*counts.nonzero(), strict=True):
        left, top = frame.x(edges[bar]), frame.y(tops[row, bar])
        marks.append(
            f'<rect class="{LABELS[row]}" x="{left + 1:.1f}" y="{top}" '
            f'width="{frame.x(edges[bar + 1]) - left - 2:.1f}" '
            f'height="{frame.y(0) - frame.y(counts[row, bar]):.1f}">'
            f"<title>{counts[row, bar]:,} {LABELS[row]} posts</title></rect>"
        )
    for strength, (start, end) in zip(
        STRENGTHS, pairwise([0, *BAND_EDGES, SCORE_REACH]), strict=True
    ):
        for side, label in ((-1, LABELS[0]), (1, LABELS[-1])):
            marks.append(frame.line("guide", (side * start, 0), (side * start, frame.top * 1.12)))
            marks.append(_text(frame.x(side * (start + end) / 2), TOP - 12, f"{strength} {label}"))
    return frame.svg(marks, ("score", list(range(-3, 4))), "posts")


def _round_top(most: int) -> int:
    """The top of an axis whose five steps are round numbers."""
    scale = 10 ** max(len(str(most)) - 2, 0)
    return int(
        next(top * scale for top in (5, 10, 15, 20, 25, 40, 50, 75, 100) if top * scale >= most)
    )


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'
