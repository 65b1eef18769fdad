"""An evaluation as one HTML file, which runs no script and fetches nothing."""

import html
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from motamot.model.predictions import GRADES, LABELS, NO_TEXT
from motamot.printable import printable
from motamot.reports.evaluation import charts, tables
from motamot.reports.evaluation.answers import Answers
from motamot.reports.evaluation.figures import OUTCOMES, Evaluation, ModelFigures
from motamot.reports.evaluation.tables import Table, shortened

MISTAKES = 25
MISTAKE_CHARACTERS = 600


def report(
    title: str,
    evaluation: Evaluation,
    answers: Mapping[str, Answers],
    ids: Sequence[str],
    texts: Sequence[str],
) -> str:
    parts = [
        f"<h1>{_escaped(title)}</h1>",
        _table(tables.overall(evaluation)),
        "<p>A declined post counts as wrong.</p>",
    ]
    if comparison := evaluation.comparison:
        parts.append(_table(tables.differences(evaluation, comparison)))
        parts.append(f'<p class="verdict">{_escaped(tables.verdict(comparison))}</p>')
    for model in evaluation.models:
        parts += _model(model, answers[model.model], ids, texts)
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta http-equiv="Content-Security-Policy" '
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{_escaped(title)}</title><style>{style}</style></head><body>",
            *parts,
            "</body></html>\n",
        ]
    )


def _model(
    model: ModelFigures, answers: Answers, ids: Sequence[str], texts: Sequence[str]
) -> Iterator[str]:
    yield f"<h2>{_escaped(model.model)}</h2>"
    yield _table(tables.classes(model))
    yield from (f"<p>{note}</p>" for note in tables.notes(model))
    yield from map(_table, tables.slices(model))
    yield (
        '<div class="pair"><div><h3>Confusion matrix</h3>'
        "<p>A row is a true label; a column is the model's answer.</p>"
        f"{_confusion(model)}</div><div><h3>Calibration curve</h3>"
        "<p>Below the diagonal the model is too sure. A larger dot holds more posts.</p>"
        f"{charts.calibration_curve(answers)}</div></div>"
    )
    key = " ".join(f'<span class="{label}">■</span> {label}' for label in model.classes)
    yield (
        f"<h3>Scores and strength bands</h3><p>By true label: {key}. The outermost bars include "
        "all scores beyond them. A post whose score and label disagree is weak.</p>"
        f"{charts.score_histogram(answers)}"
    )
    yield _table(_bands(answers))
    yield f'<div class="mistakes">{_table(_mistakes(answers, ids, texts))}</div>'


def _confusion(model: ModelFigures) -> str:
    rows = ["<tr><th></th>" + "".join(f"<th>{outcome}</th>" for outcome in OUTCOMES) + "</tr>"]
    for label, counts in model.confusion.items():
        cells = []
        for outcome, count in counts.items():
            share = count / model.classes[label].posts
            kind = "right" if outcome == label else "wrong"
            cells.append(
                f'<td class="{kind}" style="--share:{0.04 + 0.7 * share:.0%}">'
                f"{count:,}<small>{share:.0%}</small></td>"
            )
        rows.append(f"<tr><th>{label}</th>{''.join(cells)}</tr>")
    return f'<table class="confusion">{"".join(rows)}</table>'


def _bands(answers: Answers) -> Table:
    rows = [["answer", "posts", "share right"]]
    for number, grade in enumerate(GRADES):
        correct = answers.correct[answers.grade == number]
        if len(correct):
            name = " ".join(
                filter(None, (grade.strength, grade.label or "declined:", grade.reason))
            )
            share = f"{correct.mean():.3f}" if number < NO_TEXT else "-"
            rows.append([name, f"{len(correct):,}", share])
    return Table("Accuracy by band", rows)


def _mistakes(answers: Answers, ids: Sequence[str], texts: Sequence[str]) -> Table:
    predicted = answers.predicted
    rows = [
        [
            shortened(ids[post], 40),
            LABELS[answers.truth[post]],
            LABELS[predicted[post]],
            f"{answers.confidence[post]:.3f}",
            shortened(texts[post], MISTAKE_CHARACTERS),
        ]
        for post in answers.confident_mistakes(MISTAKES)
    ]
    return Table("Most confident mistakes", [["id", "true", "answer", "confidence", "post"], *rows])


def _table(table: Table) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in table.rows)
    lines = ["".join(f"<th>{cell}</th>" for cell in header)]
    lines += ["".join(f'<td dir="auto">{cell}</td>' for cell in row) for row in rows]
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    content = f'<div class="scroll"><table>{body}</table></div>' if rows else "<p>None.</p>"
    return f"<h3>{_escaped(table.title)}</h3>{content}"


def _escaped(text: str) -> str:
    return html.escape(printable(text))
