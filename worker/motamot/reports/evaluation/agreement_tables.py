"""Two models' agreement in words and tables, for the terminal and for a page."""

from motamot.printable import printable
from motamot.reports.evaluation import charts
from motamot.reports.evaluation.agreement import Agreement, Changed, Disagreement
from motamot.reports.evaluation.answers import OUTCOMES
from motamot.reports.evaluation.tables import cell, slice_name
from motamot.reports.page import page, paragraph
from motamot.reports.table import Table, counted, shortened

TERMINAL_EXAMPLES = 10
TERMINAL_CHARACTERS = 100
CHANGES = "Rows are the first model's answers, and columns the second's"


def text(found: Agreement) -> str:
    rows = [[name, *(f"{n:,}" for n in row.values())] for name, row in found.changes.items()]
    tables = [_mixes(found), _differences(found), Table(CHANGES, [["", *OUTCOMES], *rows])]
    tables += _where(found)
    if found.examples:
        tables.append(_examples(found.examples[:TERMINAL_EXAMPLES], TERMINAL_CHARACTERS))
    return "\n\n".join([*(table.text() for table in tables), printable(_verdict(found))])


def html(title: str, found: Agreement) -> bytes:
    return page(
        title,
        [
            paragraph(_verdict(found), "verdict"),
            _mixes(found).html(),
            _differences(found).html(),
            f"<h3>Changes of label</h3><p>{CHANGES}.</p>{charts.matrix(found.changes.items())}",
            "<h2>Where they differ</h2>",
            *(table.html() for table in _where(found)),
            _examples(found.examples).html("examples"),
        ],
    )


def _verdict(found: Agreement) -> str:
    changes = [
        (count, before, after)
        for before, row in found.changes.items()
        for after, count in row.items()
        if before != after
    ]
    count, before, after = max(changes)
    if not count:
        return "The two models give every post the same label."
    return (
        f"The label differs on {found.label.changed:,} of {counted(found.label.posts, 'post')}. "
        f"The commonest change is from {before} to {after} ({count:,}). "
        "Only labelled posts can show which model is right."
    )


def _mixes(found: Agreement) -> Table:
    posts = found.label.posts
    counts = [
        mix.answers | {"strong": mix.strong, "complaints": mix.complaints} for mix in found.models
    ]
    rows = [
        [name, *(f"{each[name]:,} ({each[name] / posts:.1%})" for each in counts)]
        for name in counts[0]
    ]
    header = ["", *(mix.model for mix in found.models)]
    return Table(f"{counted(posts, 'post')} with no labels", [header, *rows])


def _differences(found: Agreement) -> Table:
    kinds = {
        "the label": found.label,
        "positive against negative": found.reversed,
        "the strength, under one label": found.strength,
        "the complaint flag": found.complaint,
    }
    return _shares(f"What differs, with {found.interval:.0%} intervals", kinds)


def _where(found: Agreement) -> list[Table]:
    return [
        _shares(f"Different labels by {name}", values)
        for name, values in (*found.groups.items(), *found.slices.items())
    ]


def _shares(title: str, groups: dict[str, Changed]) -> Table:
    rows = [
        [slice_name(name), f"{of.posts:,}", f"{of.changed:,}", cell(of.share)]
        for name, of in groups.items()
    ]
    return Table(title, [["", "posts", "differ", "share"], *rows])


def _examples(examples: list[Disagreement], characters: int | None = None) -> Table:
    rows = [
        [
            *(
                answer if confidence is None else f"{answer} {confidence:.2f}"
                for answer, confidence in zip(example.answers, example.confidences, strict=True)
            ),
            shortened(example.text, characters or len(example.text)),
        ]
        for example in examples
    ]
    return Table("The surest disagreements of each kind", [["first", "second", "post"], *rows])
