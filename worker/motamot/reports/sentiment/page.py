"""A report as a page."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from motamot.model.predictions import LABELS
from motamot.reports.chart import MOST_BARS_APART, Frame
from motamot.reports.page import ID_CHARACTERS, legend, page, paragraph
from motamot.reports.sentiment.report import ALL_POSTS, Report
from motamot.reports.sentiment.spikes import TIMES_USUAL, Measure, Spike
from motamot.reports.sentiment.store import Quote, Series, Store
from motamot.reports.sentiment.times import Periods, day
from motamot.reports.table import Html, Table, counted, escaped, listed, shortened

SPIKES_QUOTED = 12
SPIKES_LISTED = 200
SUBJECTS_CHARTED = 40
QUOTES = 5
STACK = (*LABELS, "declined")
NOUNS: dict[Measure, str] = {"negative": "negative post", "complaints": "complaint"}


def report_page(report: Report, store: Store) -> bytes:
    return page(report.settings.title, _Page(report, store).parts())


class _Page:
    def __init__(self, report: Report, store: Store) -> None:
        self._report, self._store, self._periods = report, store, report.periods
        self._spikes = report.distinct_spikes()
        spiking = {spike.subject for spike in self._spikes[:SPIKES_QUOTED]}
        # Anchors are numbers, since a subject's name may be anything.
        self._anchors = {
            series.subject: f"subject-{rank}"
            for rank, series in enumerate(report.subjects, 1)
            if rank <= SUBJECTS_CHARTED or series.subject in spiking
        }

    def parts(self) -> Iterator[str]:
        report, periods = self._report, self._periods
        if periods:
            yield paragraph(f"{periods.describe(0, len(periods))} ({periods.zone})")
        yield self._tiles()
        yield self._timeline(report.whole, 170)
        if report.subjects:
            yield self._subjects().html("subjects")
        if periods:
            yield from self._all_spikes(periods)
        if not report.subjects:
            yield from self._strongest(report.whole, "h2")
        for series in report.subjects:
            if anchor := self._anchors.get(series.subject):
                yield f'<h2 id="{anchor}">{_name(series.subject)}</h2>{paragraph(_summary(series))}'
                yield self._timeline(series, 130)
                yield from self._strongest(series, "h3")
        notes = "".join(f"<li>{escaped(note)}</li>" for note in self._notes())
        yield f'<h2>About this report</h2><ul class="notes">{notes}</ul>'

    def _tiles(self) -> str:
        whole = self._report.whole
        tiles: dict[str, str] = {
            "posts": f"{whole.total('posts'):,}",
            **{str(label): _share(whole, label) for label in LABELS},
            "complaints": f"{whole.total('complaints'):,}",
        }
        if self._periods:
            tiles["spike" if len(self._spikes) == 1 else "spikes"] = f"{len(self._spikes):,}"
        boxes = "".join(f"<div><b>{figure}</b>{name}</div>" for name, figure in tiles.items())
        return f'<div class="tiles">{boxes}</div>'

    def _timeline(self, series: Series, height: int) -> str:
        periods, posts = self._periods, series.by_period("posts")
        if not periods or not posts.any():
            return ""
        stacks = {name: series.by_period(name) for name in STACK}
        frame = Frame.reaching(int(posts.max()), 0, len(periods), height)
        spikes = self._report.spikes[series.subject] if series.subject else self._spikes
        marks = []
        for start, stop in sorted({(spike.start, spike.stop) for spike in spikes}):
            marks.append(frame.band("spike", start, stop))
            marks.append(frame.above((start + stop) / 2, "▼", "flag"))
        marks.append(frame.bars(stacks))
        if len(periods) <= MOST_BARS_APART:
            for at in posts.nonzero()[0].tolist():
                counts = (f"{each[at]:,} {name}" for name, each in stacks.items() if each[at])
                tip = f"{periods.describe(at, at + 1)}: {listed(counts)}"
                marks.append(frame.band("tip", at, at + 1, tip))
        name = f"Posts by {periods.unit}"
        keys = [name for name, counts in stacks.items() if counts.any()] + ["spike"] * bool(spikes)
        return (
            f'<p><b class="key">{name}</b> {legend(keys)}</p>'
            f"{frame.svg(name, marks, periods.ticks())}"
        )

    def _subjects(self) -> Table:
        rows = [["subject", "posts", "", "negative", "positive", "complaints", "spikes"]]
        for series in self._report.subjects:
            widths = (f'<i class="{n}" style="flex:{series.total(n)}"></i>' for n in LABELS)
            rows.append(
                [
                    self._link(series.subject),
                    f"{series.total('posts'):,}",
                    Html(f'<span class="mix">{"".join(widths)}</span>'),
                    _share(series, "negative"),
                    _share(series, "positive"),
                    f"{series.total('complaints'):,}",
                    f"{len(self._report.spikes[series.subject]) or ''}",
                ]
            )
        return Table("", rows)

    def _link(self, subject: str | None) -> Html:
        anchor = self._anchors.get(subject)
        return Html(f'<a href="#{anchor}">{_name(subject)}</a>' if anchor else _name(subject))

    def _all_spikes(self, periods: Periods) -> Iterator[str]:
        yield "<h2>Spikes</h2>"
        if not self._spikes:
            yield f"<p>No {periods.unit} stands out from those around it.</p>"
        for spike in self._spikes[:SPIKES_QUOTED]:
            between = periods.edges[spike.start], periods.edges[spike.stop]
            yield (
                f"<article><h3>{self._link(spike.subject)} · "
                f"{periods.describe(spike.start, spike.stop)}</h3>{paragraph(_rises(spike))}"
                f"{self._quotes(self._store.behind(spike.subject, *between, QUOTES))}</article>"
            )
        if smaller := self._spikes[SPIKES_QUOTED:SPIKES_LISTED]:
            rows = [
                [
                    self._link(spike.subject),
                    periods.describe(spike.start, spike.stop),
                    _rises(spike),
                ]
                for spike in smaller
            ]
            yield Table("Smaller spikes", [["subject", "when", "what"], *rows]).html("examples")

    def _strongest(self, series: Series, heading: str) -> Iterator[str]:
        count: Measure = "complaints" if series.total("complaints") else "negative"
        if quotes := self._store.strongest(series.subject, count, QUOTES):
            yield f"<{heading}>Strongest {NOUNS[count]}s</{heading}>{self._quotes(quotes)}"

    def _quotes(self, quotes: Sequence[Quote]) -> str:
        items = []
        for quote in quotes:
            facts = [
                self._when(quote.time) if quote.time else None,
                " ".join(filter(None, (quote.strength, quote.label))),
                "complaint" if quote.complaint else None,
                f"posted {quote.copies:,} times" if quote.copies > 1 else None,
                f"id\N{NO-BREAK SPACE}{shortened(quote.id, ID_CHARACTERS)}",
            ]
            text = f'<span dir="auto">{escaped(quote.text)}</span>' if quote.text else ""
            items.append(
                f"<li>{text}<small>{escaped(' · '.join(filter(None, facts)))}</small></li>"
            )
        return f'<ul class="posts">{"".join(items)}</ul>'

    def _when(self, seconds: int) -> str:
        moment = datetime.fromtimestamp(seconds, self._report.settings.zone)
        return f"{day(moment)}, {moment:%H:%M}".removesuffix(", 00:00")

    def _notes(self) -> Iterator[str]:
        report, models = self._report, sorted(self._store.models)
        named = [shortened(model, 80) for model in models[:5]] + ["others"] * (len(models) > 5)
        yield (
            f"A model ({listed(named)}) gave the labels, and some will be wrong. "
            "Shares are of the posts that it could read."
        )
        if report.subjects:
            yield "A post counts for each subject that it mentions, with what it says of that one."
        if len(self._anchors) < len(report.subjects):
            yield "Only the busiest subjects, and those of the largest spikes, have sections."
        if periods := self._periods:
            yield (
                f"Times are those at which posts were written. A spike has at least {TIMES_USUAL} "
                "times the usual number of negative posts or complaints, and at least "
                f"{report.settings.spike_floor:,} in each {periods.unit}."
            )
        if len(self._spikes) > SPIKES_LISTED:
            yield f"Only the {SPIKES_LISTED} largest spikes are listed."
        yield from report.notes


def _name(subject: str | None) -> str:
    return f"<bdi>{escaped(shortened(subject or ALL_POSTS, 100))}</bdi>"


def _share(series: Series, label: str) -> str:
    labelled = series.total("posts") - series.total("declined")
    return f"{series.total(label) / labelled:.0%}" if labelled else "-"


def _summary(series: Series) -> str:
    shares = listed(f"{_share(series, label)} {label}" for label in LABELS)
    complaints = counted(series.total("complaints"), "complaint")
    return f"{counted(series.total('posts'), 'post')}: {shares}, with {complaints}."


def _rises(spike: Spike) -> str:
    return " ".join(
        f"{counted(rise.posts, NOUNS[measure])}, against a usual {rise.usual:,.0f}."
        for measure, rise in spike.rises.items()
    )
