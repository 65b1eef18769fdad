"""Draws a `ResultWindow` for a terminal. Whatever came from the topic goes through `_plain`."""

import reprlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, pairwise

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from motamot.model.predictions import LABELS, STRENGTHS, Label, Strength
from motamot.printable import printable
from motamot.records.decoder import kept_text
from motamot.records.results import Result
from motamot.reports.toward import toward
from motamot.tools.result_window import SLICES, Mix, ResultWindow, Slice

COLOURS = {"negative": "red", "neutral": "bright_black", "positive": "blue", None: "yellow"}
HEIGHTS = "▁▂▃▄▅▆▇█"
SHADES = {"weak": "▒", "steady": "▓", "strong": "█", None: "░"}
SPECTRUM: tuple[tuple[Label, Strength | None], ...] = (
    *(("negative", strength) for strength in (*reversed(STRENGTHS), None)),
    ("neutral", None),
    *(("positive", strength) for strength in (None, *STRENGTHS)),
)
COMPLAINT = "complaints"
BAR_CELLS = 20
RATE_SLICES = 3
# The heading, the chart and the gaps between the parts.
FIXED_LINES = 13


def draw(
    window: ResultWindow, title: str, now: float, size: tuple[int, int], warning: str = ""
) -> RenderableType:
    width, height = size
    slices = window.slices(now)
    parts: list[RenderableType] = [_heading(window, slices, title, now), _plain(warning, "yellow")]
    if not window.latest:
        return Group(*parts, "No results in this time. Waiting; --window looks further back.")
    parts += [_chart(window, slices, cells=max(width - 22, 12)), ""]
    lines = max(height - FIXED_LINES, 4)
    subjects = _busiest_subjects(slices)[: lines // 2 - 1]
    if subjects:
        parts += [_subjects(subjects), ""]
        lines -= len(subjects) + 2
    return Group(*parts, _latest(window, max(lines - 1, 1)))


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text[:300]), style=style, no_wrap=True, overflow="ellipsis")


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def _count(mix: Mix, names: Sequence[str | None]) -> int:
    """Posts that have one of `names`: a label, a strength, or COMPLAINT."""
    return sum(
        posts
        for (label, strength, complaint), posts in mix.items()
        if label in names or (strength and strength in names) or (complaint and COMPLAINT in names)
    )


def _share(mix: Mix, name: str | None) -> float | None:
    """A strength's share of graded posts, None's of all, and any other's of labelled posts."""
    among = STRENGTHS if name in STRENGTHS else LABELS if name else (*LABELS, None)
    whole = _count(mix, among)
    return _count(mix, [name]) / whole if whole else None


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _heading(window: ResultWindow, slices: list[Slice], title: str, now: float) -> Text:
    total = sum(counts.mix.total() for counts in slices)
    facts = [f"{total:,} results in {_duration(window.seconds)}"]
    if window.latest:
        newest, result = window.latest[-1]
        facts += [f"newest {_duration(now - newest)} ago", result.model]
    if window.unreadable:
        facts.insert(1, f"{window.unreadable:,} unreadable")
    heading = _plain(" · ".join([title, *facts]))
    heading.stylize("bold", 0, len(title))
    return heading


def _chart(window: ResultWindow, slices: list[Slice], cells: int) -> Table:
    # A narrow terminal loses the oldest slices; a wide one draws each several times.
    shown, stretch = min(cells, SLICES), max(cells // SLICES, 1)

    def line(shares: Sequence[float | None], style: str = "") -> Text:
        marks = (HEIGHTS[round(share * 7)] if share else " " for share in shares[-shown:])
        return Text("".join(mark * stretch for mark in marks), style=style)

    chart = Table.grid(padding=(0, 1))
    chart.add_column(no_wrap=True, min_width=10)
    chart.add_column()
    chart.add_column(no_wrap=True, justify="right")
    posts = [counts.mix.total() for counts in slices]
    rate = sum(posts[-1 - RATE_SLICES : -1]) / (RATE_SLICES * window.step)
    peak = max(*posts, 1)
    figure = f"{rate:,.{1 if rate < 10 else 0}f}/s"
    chart.add_row("rate", line([count / peak for count in posts], "green"), figure)
    whole: Mix = sum((counts.mix for counts in slices), Counter())
    for name in (*LABELS, *STRENGTHS, COMPLAINT, None):
        shares = [_share(counts.mix, name) for counts in slices]
        colour = "red" if name == COMPLAINT else COLOURS.get(name, "magenta")
        chart.add_row(name or "declined", line(shares, colour), _percent(_share(whole, name)))
    axis = f"{_duration(shown * window.step)} ago".ljust(shown * stretch - 3) + "now"
    chart.add_row("", Text(axis, style="dim"), "")
    return chart


def _busiest_subjects(slices: list[Slice]) -> list[tuple[str, Mix]]:
    mixes: defaultdict[str, Mix] = defaultdict(Counter)
    for counts in slices:
        for subject, mix in counts.subjects.items():
            mixes[subject].update(mix)
    return sorted(mixes.items(), key=lambda entry: (-entry[1].total(), entry[0]))


def _bar(mix: Mix) -> Text:
    sums = list(
        accumulate((mix[*grade, False] + mix[*grade, True] for grade in SPECTRUM), initial=0)
    )
    edges = [round(BAR_CELLS * posts / max(sums[-1], 1)) for posts in sums]
    bar = Text()
    for (label, strength), (start, end) in zip(SPECTRUM, pairwise(edges), strict=True):
        bar.append(SHADES[strength] * (end - start), COLOURS[label])
    return bar


def _subjects(subjects: list[tuple[str, Mix]]) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in ("posts", "negative", "positive", "strong", COMPLAINT):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("", no_wrap=True)
    # Last, since terminals disagree on the width of Bengali and would shift whatever follows it.
    table.add_column("subject")
    for subject, mix in subjects:
        shares = (_percent(_share(mix, name)) for name in ("negative", "positive", "strong"))
        complaints = f"{_count(mix, [COMPLAINT]):,}"
        table.add_row(f"{mix.total():,}", *shares, complaints, _bar(mix), _plain(subject))
    return table


def _latest(window: ResultWindow, rows: int) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("time", no_wrap=True)
    table.add_column("result", no_wrap=True)
    table.add_column("conf.", no_wrap=True, justify="right")
    table.add_column("score", no_wrap=True, justify="right", max_width=6)
    table.add_column("post")
    for time, result in reversed(window.latest[-rows:]):
        words = result.label, result.strength, result.reason, "complaint" * result.complaint
        verdict = " ".join(filter(None, words))
        table.add_row(
            f"{datetime.fromtimestamp(time):%H:%M:%S}",
            Text(verdict, style=COLOURS[result.label]),
            "" if result.confidence is None else f"{result.confidence:.2f}"[:6],
            "" if result.score is None else f"{result.score:+.2f}",
            _plain(_post(result)),
        )
    return table


def _post(result: Result) -> str:
    """Results hold a post's text only if the worker was told to --keep it."""
    kept = result.source.values() if isinstance(result.source, dict) else ()
    text = kept_text(result.source)
    others = (
        each if isinstance(each, str) else reprlib.repr(each) for each in kept if each != text
    )
    values = [text, *others] if text else others
    own = {name: toward(result, name)[0] for name in result.subjects or ()}
    tags = (f"[{name}]" if own[name] == result.label else f"[{name}: {own[name]}]" for name in own)
    return "  ".join([*tags, *values, result.id])
