"""An evaluation in words and tables, the same for the terminal and the report."""

from motamot.model.predictions import LABELS
from motamot.printable import printable
from motamot.reports.evaluation.figures import Comparison, Evaluation, Figures, ModelFigures
from motamot.reports.evaluation.intervals import Estimate
from motamot.reports.page import ID_CHARACTERS
from motamot.reports.table import Table, counted, listed, shortened

NAMES = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "macro_recall": "macro-recall",
    "calibration_error": "calibration error",
    "declined_rate": "declined",
}
SLICE_MEASURES = ("accuracy", "macro_f1", "macro_recall")


def text(evaluation: Evaluation) -> str:
    blocks = [overall(evaluation).text()]
    for model in evaluation.models:
        blocks += [table.text() for table in (classes(model), *slices(model))] + notes(model)
    if evaluation.comparison:
        blocks += [differences(evaluation, evaluation.comparison).text()]
        blocks += [printable(verdict(evaluation.comparison))]
    return "\n\n".join(blocks)


def overall(evaluation: Evaluation) -> Table:
    models = evaluation.models
    return Table(
        f"{counted(models[0].posts, 'post')}, with {evaluation.interval:.0%} intervals",
        [
            ["", *(model.model for model in models)],
            *([NAMES[key], *(cell(getattr(model, key)) for model in models)] for key in NAMES),
        ],
    )


def classes(model: ModelFigures) -> Table:
    rows = [
        [label, f"{of.posts:,}", *map(cell, (of.precision, of.recall, of.f1))]
        for label, of in [*model.classes.items(), ("complaint", model.complaint)]
        if of
    ]
    return Table(f"{model.model} by class", [["", "posts", "precision", "recall", "F1"], *rows])


def slices(model: ModelFigures) -> list[Table]:
    header = ["", "posts", *(NAMES[key] for key in SLICE_MEASURES), NAMES["declined_rate"]]
    return [
        Table(f"{model.model} by {column}", [header, *map(_slice, groups, groups.values())])
        for column, groups in model.slices.items()
    ]


def notes(model: ModelFigures) -> list[str]:
    """Why a score may be lower than the model deserves."""
    if sum(row["declined"] for row in model.confusion.values()) == model.posts:
        return ["The model declined every post."]
    said = []
    for label in LABELS:
        given = sum(row[label] for row in model.confusion.values())
        if given and label not in model.classes:
            said.append(
                f"No post here is {label}, so each time that the model answered {label} "
                f"({given:,} in all) counts as wrong."
            )
        elif not given and label in model.classes:
            said.append(f"The model never answered {label}, so every {label} post counts as wrong.")
    if model.complaint and model.complaint.posts and not model.complaint.precision:
        said.append("The model flagged no complaint. One that never learnt the flag never does.")
    return said


def differences(evaluation: Evaluation, comparison: Comparison) -> Table:
    first, second = (model.model for model in evaluation.models)
    rows = [
        [NAMES[key], cell(gain, "+.3f"), gain.better or "too close to tell"]
        for key, gain in comparison.differences.items()
    ]
    return Table(f"{second} less {first}, on the same posts", [["", "difference", "better"], *rows])


def verdict(comparison: Comparison) -> str:
    wins: dict[str, list[str]] = {}
    for key, gain in comparison.differences.items():
        if gain.better:
            wins.setdefault(gain.better, []).append(NAMES[key])
    said = [f"{model} is really better in {listed(keys)}." for model, keys in wins.items()]
    return (
        f"{' '.join(said) or 'These posts do not show that either model is better.'} "
        f"Posts that only the first got right: {comparison.only_first_right:,}; "
        f"only the second: {comparison.only_second_right:,}."
    )


def _slice(value: str, figures: Figures) -> list[str]:
    cells = (cell(getattr(figures, key)) for key in SLICE_MEASURES)
    declined = sum(row["declined"] for row in figures.confusion.values())
    return [slice_name(value), f"{figures.posts:,}", *cells, f"{declined:,}"]


def slice_name(value: str) -> str:
    return shortened(value, ID_CHARACTERS) or "(blank)"


def cell(figure: Estimate | None, form: str = ".3f") -> str:
    if figure is None:
        return "-"
    return f"{figure.value:{form}} [{figure.low:{form}}, {figure.high:{form}}]"
