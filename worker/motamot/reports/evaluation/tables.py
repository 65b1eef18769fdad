"""An evaluation in words and tables, the same for the terminal and the report."""

from collections.abc import Iterable
from dataclasses import dataclass

from motamot.model.predictions import LABELS
from motamot.printable import printable
from motamot.reports.evaluation.figures import Comparison, Evaluation, Figures, ModelFigures
from motamot.reports.evaluation.intervals import Estimate

NAMES = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "macro_recall": "macro-recall",
    "calibration_error": "calibration error",
    "declined_rate": "declined",
}
SLICE_MEASURES = ("accuracy", "macro_f1", "macro_recall")


@dataclass(frozen=True)
class Table:
    """Plain text. The first row is the header, and the first column names each row."""

    title: str
    rows: list[list[str]]

    def text(self) -> str:
        rows = [list(map(printable, row)) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n  ".join([printable(self.title), *lines])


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
        f"{models[0].posts:,} posts, with {evaluation.interval:.0%} intervals",
        [
            ["", *(model.model for model in models)],
            *([NAMES[key], *(_cell(getattr(model, key)) for model in models)] for key in NAMES),
        ],
    )


def classes(model: ModelFigures) -> Table:
    rows = [
        [label, f"{of.posts:,}", *map(_cell, (of.precision, of.recall, of.f1))]
        for label, of in model.classes.items()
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
    return said


def differences(evaluation: Evaluation, comparison: Comparison) -> Table:
    first, second = (model.model for model in evaluation.models)
    rows = [
        [NAMES[key], _cell(gain, "+.3f"), gain.better or "too close to tell"]
        for key, gain in comparison.differences.items()
    ]
    return Table(f"{second} less {first}, on the same posts", [["", "difference", "better"], *rows])


def verdict(comparison: Comparison) -> str:
    wins: dict[str, list[str]] = {}
    for key, gain in comparison.differences.items():
        if gain.better:
            wins.setdefault(gain.better, []).append(NAMES[key])
    said = [f"{model} is really better in {_listed(keys)}." for model, keys in wins.items()]
    return (
        f"{' '.join(said) or 'These posts do not show that either model is better.'} "
        f"Posts that only the first got right: {comparison.only_first_right:,}; "
        f"only the second: {comparison.only_second_right:,}."
    )


def _slice(value: str, figures: Figures) -> list[str]:
    cells = (_cell(getattr(figures, key)) for key in SLICE_MEASURES)
    declined = sum(row["declined"] for row in figures.confusion.values())
    return [shortened(value, 40) or "(blank)", f"{figures.posts:,}", *cells, f"{declined:,}"]


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _cell(figure: Estimate | None, form: str = ".3f") -> str:
    if figure is None:
        return "-"
    return f"{figure.value:{form}} [{figure.low:{form}}, {figure.high:{form}}]"


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
