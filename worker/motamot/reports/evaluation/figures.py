"""The figures of an evaluation. `evaluate --json` prints these structures as they are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from motamot.errors import SettingsError
from motamot.model.predictions import LABELS, Label
from motamot.reports.evaluation.answers import OUTCOMES, Answers
from motamot.reports.evaluation.intervals import (
    LEVEL,
    Estimate,
    calibration_estimate,
    estimate,
    resample,
    resample_pair,
)
from motamot.reports.evaluation.scores import Confusion

MAX_SLICES = 1000
MEASURES = {
    "accuracy": Confusion.accuracy,
    "macro_f1": Confusion.macro_f1,
    "macro_recall": Confusion.macro_recall,
}


class ClassFigures(msgspec.Struct, frozen=True):
    posts: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None


class Figures(msgspec.Struct, frozen=True):
    posts: int
    accuracy: Estimate | None
    macro_f1: Estimate | None
    macro_recall: Estimate | None
    calibration_error: Estimate | None
    declined_rate: Estimate | None
    classes: dict[Label, ClassFigures]
    confusion: dict[Label, dict[str, int]]
    complaint: ClassFigures | None


class ModelFigures(Figures, frozen=True):
    model: str
    slices: dict[str, dict[str, Figures]]


class Difference(Estimate, frozen=True):
    """The second model's score less the first's."""

    better: str | None


class Comparison(msgspec.Struct, frozen=True):
    only_first_right: int
    only_second_right: int
    differences: dict[str, Difference]


class Evaluation(msgspec.Struct, frozen=True):
    interval: float
    models: list[ModelFigures]
    comparison: Comparison | None


def evaluate(models: Mapping[str, Answers], columns: Mapping[str, Sequence[str]]) -> Evaluation:
    """Score one or two models that answered the same posts, and each slice of each column."""
    slices = {name: slices_of(name, values) for name, values in columns.items()}
    scored = [
        ModelFigures(
            **msgspec.structs.asdict(_figures(answers)),
            model=model,
            slices={
                name: {value: _figures(answers.take(posts)) for value, posts in groups}
                for name, groups in slices.items()
            },
        )
        for model, answers in models.items()
    ]
    return Evaluation(LEVEL, scored, _compare(models) if len(models) == 2 else None)


def slices_of(column: str, values: Sequence[str]) -> list[tuple[str, list[int]]]:
    """Each value with its posts, the commonest first."""
    groups = defaultdict(list)
    for post, value in enumerate(values):
        groups[value.strip()].append(post)
    if len(groups) > MAX_SLICES:
        raise SettingsError(
            f"column {column!r} has {len(groups):,} different values; --by takes at most "
            f"{MAX_SLICES:,}. Choose a column that groups posts."
        )
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _figures(answers: Answers) -> Figures:
    seen = answers.confusion()
    drawn = resample(seen)
    classes, flags = _classes(seen, drawn), answers.complaint_confusion()
    present = np.flatnonzero(seen.true).tolist()
    return Figures(
        posts=len(answers.truth),
        **{name: estimate(measure(seen), measure(drawn)) for name, measure in MEASURES.items()},
        calibration_error=calibration_estimate(answers.confidence, answers.correct),
        declined_rate=estimate(seen.declined_rate(), drawn.declined_rate()),
        classes={LABELS[row]: classes[row] for row in present},
        confusion={
            LABELS[row]: dict(zip(OUTCOMES, seen.counts[row].tolist(), strict=True))
            for row in present
        },
        complaint=_classes(flags, resample(flags))[1] if flags.true.any() else None,
    )


def _classes(seen: Confusion, drawn: Confusion) -> list[ClassFigures]:
    measures = Confusion.precision, Confusion.recall, Confusion.f1
    pairs = [(measure(seen), measure(drawn)) for measure in measures]
    return [
        ClassFigures(posts, *(estimate(one[row], many[:, row]) for one, many in pairs))
        for row, posts in enumerate(seen.true.tolist())
    ]


def _compare(models: Mapping[str, Answers]) -> Comparison:
    (first_name, first), (second_name, second) = models.items()
    drawn = resample_pair(first.truth, first.predicted, second.predicted, len(LABELS))
    differences = {}
    for name, measure in MEASURES.items():
        seen = measure(second.confusion()) - measure(first.confusion())
        if gain := estimate(seen, measure(drawn[1]) - measure(drawn[0])):
            better = second_name if gain.low > 0 else first_name if gain.high < 0 else None
            differences[name] = Difference(gain.value, gain.low, gain.high, better)
    return Comparison(
        only_first_right=int((first.correct & ~second.correct).sum()),
        only_second_right=int((second.correct & ~first.correct).sum()),
        differences=differences,
    )
