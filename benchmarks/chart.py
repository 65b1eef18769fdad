"""Accuracy against speed as an SVG, with its own background so that it reads on any page."""

import math
from html import escape

from benchmarks.report import rate, rounded

# Each contender's model and name, and whether the name stands above (-1) or below (1) its point.
_POINTS = {
    "accurate": ("accurate", "Motamot, accurate", -1),
    "default": ("default", "Motamot, default", -1),
    "quix": ("subwords", "Quix Streams + subword fastText", -1),
    "subwords": ("subwords", "Loop + subword fastText", 1),
    "words": ("words", "Loop + word-only fastText", -1),
}
_UNTRAINED = {"large": "Loop + XLM-RoBERTa-large", "base": "Loop + XLM-RoBERTa-base"}
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 820, 460, 60, 790, 74, 404
_DECADES = 6
_OURS, _THEIRS, _GRID = "#0b7a5a", "#59636e", "#e6e9ec"


def draw_chart(measured: dict) -> str:
    percents = {
        model: 100
        * sum(each["accuracy"] * each["posts"] for each in sets.values())
        / (posts := sum(each["posts"] for each in sets.values()))
        for model, sets in measured["accuracy"].items()
    }
    low = 5 * math.floor((min(percents.values()) - 2) / 5)
    high = 5 * math.ceil((max(percents.values()) + 2) / 5)

    def x(speed: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * math.log10(speed) / _DECADES

    def y(percent: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (percent - low) / (high - low)

    title = "Accuracy against speed, from topic to topic on one core"
    scored = f"Share of {posts:,} unseen Bengali and English posts labelled as people labelled them"
    axis = "Posts in one second of CPU time, on a log scale"
    parts = [
        _text(20, 30, title, "start", 'font-size="17" font-weight="600" fill="#1f2328"'),
        _text(20, 50, scored, "start"),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, axis),
    ]
    for percent in range(low, high + 1, 5):
        parts.append(_line(f"M{_LEFT} {y(percent):.0f}H{_RIGHT}"))
        parts.append(_text(_LEFT - 8, y(percent) + 4, f"{percent}%", "end"))
    for speed in (10**power for power in range(_DECADES + 1)):
        parts.append(_line(f"M{x(speed):.0f} {_TOP}V{_BOTTOM}"))
        parts.append(_text(x(speed), _BOTTOM + 20, f"{speed:,}"))
    timed = measured["throughput"] | measured.get("accurate", {})
    for row, (contender, name) in enumerate(_UNTRAINED.items()):
        if contender not in timed:
            continue
        speed, foot = rate(measured, contender), _BOTTOM - 12 - 24 * row
        # The faster one's line ends above the slower one's name.
        parts.append(_line(f"M{x(speed):.0f} {_TOP}V{foot + 4}", _THEIRS, 'stroke-dasharray="3 4"'))
        parts.append(_text(x(speed) + 6, foot, f"{name}: {rounded(speed)} (speed only)", "start"))
    for contender, (model, name, side) in _POINTS.items():
        if contender not in timed or model not in percents:
            continue
        speed, ours = rate(measured, contender), name.startswith("Motamot")
        across, down, colour = x(speed), y(percents[model]), _OURS if ours else _THEIRS
        parts.append(f'<circle cx="{across:.0f}" cy="{down:.0f}" r="6" fill="{colour}"/>')
        look = f'fill="{colour}" font-weight="{600 if ours else 400}"'
        anchor = {"accurate": "start", "quix": "end"}.get(contender, "middle")
        words = f"{name}: {rounded(speed)}"
        parts.append(_text(across, down + 4 + 17 * side, words, anchor, look))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" font-size="13" fill="{_THEIRS}" '
            'font-family="Helvetica, Arial, sans-serif">',
            f"<title>{title}</title>",
            f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="8" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _line(path: str, colour: str = _GRID, look: str = "") -> str:
    return f'<path d="{path}" stroke="{colour}" {look}/>'


def _text(x: float, y: float, words: str, anchor: str = "middle", look: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {look}>{escape(words)}</text>'
