"""An evaluation as a page."""

from collections.abc import Iterator, Mapping, Sequence

from motamot.model.predictions import GRADES, LABELS, NO_TEXT
from motamot.reports.evaluation import charts, tables
from motamot.reports.evaluation.answers import Answers
from motamot.reports.evaluation.figures import Evaluation, ModelFigures
from motamot.reports.page import ID_CHARACTERS, POST_CHARACTERS, legend, page, paragraph
from motamot.reports.table import Table, escaped, shortened

MISTAKES = 25


def evaluation_page(
    title: str,
    evaluation: Evaluation,
    answers: Mapping[str, Answers],
    ids: Sequence[str],
    texts: Sequence[str],
) -> bytes:
    parts = [tables.overall(evaluation).html(), "<p>A declined post counts as wrong.</p>"]
    if comparison := evaluation.comparison:
        parts.append(tables.differences(evaluation, comparison).html())
        parts.append(paragraph(tables.verdict(comparison), "verdict"))
    for model in evaluation.models:
        parts += _model(model, answers[model.model], ids, texts)
    return page(title, parts)


def _model(
    model: ModelFigures, answers: Answers, ids: Sequence[str], texts: Sequence[str]
) -> Iterator[str]:
    yield f"<h2>{escaped(model.model)}</h2>"
    yield tables.classes(model).html()
    yield from map(paragraph, tables.notes(model))
    yield from (table.html() for table in tables.slices(model))
    yield (
        '<div class="pair"><div><h3>Confusion matrix</h3>'
        "<p>A row is a true label; a column is the model's answer.</p>"
        f"{charts.matrix(model.confusion.items())}</div><div><h3>Share right by confidence</h3>"
        "<p>Below the diagonal the model is too sure. A larger dot holds more posts.</p>"
        f"{charts.calibration_curve(answers)}</div></div>"
    )
    yield (
        "<h3>Posts by score and strength band</h3><p>The outermost bars include all scores beyond "
        "them. A post whose score and label disagree is weak.</p>"
        f"<p>True label: {legend(model.classes)}</p>{charts.score_histogram(answers)}"
    )
    yield _bands(answers).html()
    yield _mistakes(answers, ids, texts).html("examples")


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
            shortened(ids[post], ID_CHARACTERS),
            LABELS[answers.truth[post]],
            LABELS[predicted[post]],
            f"{answers.confidence[post]:.3f}",
            shortened(texts[post], POST_CHARACTERS),
        ]
        for post in answers.confident_mistakes(MISTAKES)
    ]
    return Table("Most confident mistakes", [["id", "true", "answer", "confidence", "post"], *rows])
