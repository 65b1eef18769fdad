"""Charts as inline SVG. They hold numbers and our own words, never a user's text.

Places across are percentages, so a chart fills any width while its words keep their size.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

BAR_GAP = 0.07
# With more bars than this, the gaps are thinner than a pixel and only make the bars pale.
MOST_BARS_APART = 120


@dataclass(frozen=True)
class Frame:
    """Values from `first` to `last` across, and from 0 to `top` in `steps` upwards."""

    first: float
    last: float
    top: float
    steps: int = 5
    height: int = 230

    @classmethod
    def reaching(cls, most: int, first: float, last: float, height: int = 230) -> "Frame":
        """A frame for counts, with at most five round steps."""
        sizes = (size * 10**power for power in range(20) for size in (1, 2, 5))
        step = next(size for size in sizes if 5 * size >= most)
        steps = max(-(-most // step), 1)
        return cls(first, last, steps * step, steps, height)

    def x(self, value: float) -> str:
        return f"{(value - self.first) / (self.last - self.first):.2%}"

    def y(self, value: float) -> float:
        return round(self.height * (1 - value / self.top), 1)

    def line(self, style: str, *points: tuple[float, float]) -> str:
        return "".join(
            f'<line class="{style}" x1="{self.x(a)}" y1="{self.y(b)}" '
            f'x2="{self.x(c)}" y2="{self.y(d)}"/>'
            for (a, b), (c, d) in pairwise(points)
        )

    def band(self, style: str, start: float, end: float, tip: str = "") -> str:
        """The whole height between two values, with a tooltip."""
        return (
            f'<rect class="{style}" x="{self.x(start)}" width="{self.x(self.first + end - start)}" '
            f'height="{self.height}"><title>{tip}</title></rect>'
        )

    def above(self, value: float, words: str, style: str = "") -> str:
        return f'<text class="{style}" x="{self.x(value)}" y="-7">{words}</text>'

    def bars(self, stacks: Mapping[str, NDArray[Any]]) -> str:
        """Equal bars across the frame, with each style's counts on top of those before it."""
        tops = np.cumsum(list(stacks.values()), axis=0)
        bars = tops.shape[1]
        gap = BAR_GAP if bars <= MOST_BARS_APART else 0
        paths = []
        for (style, counts), top in zip(stacks.items(), tops, strict=True):
            boxes = "".join(
                f"M{bar + gap:g} {self.top - top[bar]}h{1 - 2 * gap:g}v{counts[bar]}H{bar + gap:g}z"
                for bar in np.flatnonzero(counts).tolist()
            )
            paths.append(f'<path class="{style}" d="{boxes}"/>')
        return (
            f'<svg viewBox="0 0 {bars} {self.top}" preserveAspectRatio="none">'
            f"{''.join(paths)}</svg>"
        )

    def svg(
        self, name: str, marks: Sequence[str], ticks: Iterable[tuple[float, str]], across: str = ""
    ) -> str:
        """`ticks` are values across, with their words. A narrow screen drops every other one."""
        axes = [
            f'<text class="{"minor" * (number % 2)}" x="{self.x(value)}" '
            f'y="{self.height + 17}">{words}</text>'
            for number, (value, words) in enumerate(ticks)
        ]
        for value in np.linspace(0, self.top, self.steps + 1).tolist():
            axes.append(self.line("grid", (self.first, value), (self.last, value)))
            axes.append(f'<text class="up" x="-6" y="{self.y(value) + 4}">{_short(value)}</text>')
        caption = f"<figcaption>{across}</figcaption>" if across else ""
        return (
            f'<figure><svg height="{self.height}" role="img" aria-label="{name}">'
            f"{''.join([*axes, *marks])}</svg>{caption}</figure>"
        )


def _short(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"
