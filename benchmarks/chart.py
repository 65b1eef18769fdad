"""The headline comparison as an SVG, with its own background so that it reads on any page."""

from html import escape

from benchmarks.report import NAMES, middle

_SHOWN = (
    *("motamot librdkafka", "motamot kafka-python"),
    *("loop words", "loop subwords", "quix words", "quix subwords"),
)
_PANELS = (
    ("bn", "Bengali", "accuracy", "accuracy"),
    ("en", "English", "macro_recall", "macro-recall"),
)
_WIDTH, _BARS_AT, _LONGEST, _ROW, _TOP = 820, 340, 300, 26, 68
_PANEL = (len(_SHOWN) + 1) * _ROW + 14


def draw_chart(runs: dict) -> str:
    rates = {
        (language, name): 1e6 / middle(runs[name][f"{language}-small"])
        for language, *_ in _PANELS
        for name in _SHOWN
    }
    title = "Posts labelled in one second of CPU time, from topic to topic"
    parts = [
        _text(20, 30, title, 'font-size="17" font-weight="600"'),
        _text(
            20, 50, "Apache Kafka, one core, at least once, small JSON records", 'fill="#59636e"'
        ),
    ]
    for panel, (language, heading, score, score_name) in enumerate(_PANELS):
        y = _TOP + panel * _PANEL + 18
        parts.append(_text(20, y, heading, 'font-size="15" font-weight="600"'))
        parts.append(_text(_WIDTH - 20, y, score_name, 'text-anchor="end" fill="#59636e"'))
        for name in sorted(_SHOWN, key=lambda name: -rates[language, name]):
            y += _ROW
            ours = name.startswith("motamot")
            weight = f'font-weight="{600 if ours else 400}"'
            length = _LONGEST * rates[language, name] / max(rates.values())
            accuracy = runs[name][f"{language}-unseen-accuracy"][score]
            parts += [
                _text(_BARS_AT - 10, y, NAMES[name], f'text-anchor="end" {weight}'),
                f'<rect x="{_BARS_AT}" y="{y - 14}" width="{length:.0f}" height="18" rx="2" '
                f'fill="{"#0b7a5a" if ours else "#afb8c1"}"/>',
                _text(_BARS_AT + length + 8, y, f"{round(rates[language, name], -3):,.0f}", weight),
                _text(_WIDTH - 20, y, f"{accuracy:.3f}", f'text-anchor="end" {weight}'),
            ]
    height = _TOP + len(_PANELS) * _PANEL
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img" font-size="13" fill="#1f2328" '
            'font-family="Helvetica, Arial, sans-serif">',
            f"<title>{title}</title>",
            f'<rect width="{_WIDTH}" height="{height}" rx="8" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, words: str, attributes: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'
