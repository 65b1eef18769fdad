"""How and where two models differ on posts with no labels. `--json` prints these structures."""

import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import GRADES, Predictions
from motamot.reports.evaluation.answers import CLASS_OF_GRADE, OUTCOMES
from motamot.reports.evaluation.figures import slices_of
from motamot.reports.evaluation.intervals import LEVEL, Estimate, share_estimate
from motamot.reports.page import POST_CHARACTERS
from motamot.reports.table import shortened

EXAMPLES = 25
_BENGALI, _LATIN = re.compile("[\u0985-\u09b9]"), re.compile("[A-Za-z]")
_LINK_OR_HANDLE = re.compile(r"https?://\S+|@\w+", re.IGNORECASE)
_SCRIPTS = ("neither", "Latin", "Bengali", "both")
_LENGTHS = ("1 to 5 words", "6 to 20 words", "over 20 words")
_CONFIDENCES = ("under 0.6", "0.6 to 0.8", "0.8 or more", "declined")


class Mix(msgspec.Struct, frozen=True):
    """What one model answered."""

    model: str
    answers: dict[str, int]
    strong: int
    complaints: int


class Changed(msgspec.Struct, frozen=True):
    """Of some posts, those to which the two models gave different answers."""

    posts: int
    changed: int
    share: Estimate | None


class Disagreement(msgspec.Struct, frozen=True):
    text: str
    answers: tuple[str, str]
    confidences: tuple[float | None, float | None]


class Agreement(msgspec.Struct, frozen=True):
    interval: float
    models: list[Mix]
    label: Changed
    reversed: Changed
    strength: Changed
    """Among the posts that both call positive, or both negative."""
    complaint: Changed
    changes: dict[str, dict[str, int]]
    """Posts by the first model's answer, and then by the second's."""
    groups: dict[str, dict[str, Changed]]
    slices: dict[str, dict[str, Changed]]
    examples: list[Disagreement]


def agreement(
    models: Mapping[str, Predictions],
    texts: Sequence[str],
    columns: Mapping[str, Sequence[str]],
) -> Agreement:
    first, second = models.values()
    before, after = _answers(first), _answers(second)
    differs = before != after
    changes = np.zeros((len(OUTCOMES), len(OUTCOMES)), int)
    np.add.at(changes, (before, after), 1)
    graded = np.array([grade.strength is not None for grade in GRADES])
    polar = graded[first.grade] & graded[second.grade]
    confidence = np.nan_to_num(first.confidence, nan=np.inf)
    groups = {
        "script": (_SCRIPTS, np.array(list(map(_script, texts)))),
        "length": (_LENGTHS, np.digitize([len(text.split()) for text in texts], [6, 21])),
        "the first model's confidence": (_CONFIDENCES, np.digitize(confidence, [0.6, 0.8, np.inf])),
    }
    return Agreement(
        interval=LEVEL,
        models=[_mix(name, predictions) for name, predictions in models.items()],
        label=_changed(differs),
        reversed=_changed(differs & polar),
        strength=_changed((first.grade != second.grade)[polar & ~differs]),
        complaint=_changed(first.complaint != second.complaint),
        changes={
            name: _by_outcome(row) for name, row in zip(OUTCOMES, changes, strict=True) if row.any()
        },
        groups={
            name: {
                value: _changed(differs[numbers == number])
                for number, value in enumerate(values)
                if number in numbers
            }
            for name, (values, numbers) in groups.items()
        },
        slices={
            name: {value: _changed(differs[posts]) for value, posts in slices_of(name, values)}
            for name, values in columns.items()
        },
        examples=_examples(first, second, texts),
    )


def _answers(predictions: Predictions) -> NDArray[np.intp]:
    return CLASS_OF_GRADE[predictions.grade] % len(OUTCOMES)


def _by_outcome(counts: NDArray[np.intp]) -> dict[str, int]:
    return dict(zip(OUTCOMES, counts.tolist(), strict=True))


def _changed(differs: NDArray[np.bool_]) -> Changed:
    changed = int(differs.sum())
    return Changed(len(differs), changed, share_estimate(changed, len(differs)))


def _mix(model: str, predictions: Predictions) -> Mix:
    strong = np.array([grade.strength == "strong" for grade in GRADES])
    return Mix(
        model,
        _by_outcome(np.bincount(_answers(predictions), minlength=len(OUTCOMES))),
        int(strong[predictions.grade].sum()),
        int(predictions.complaint.sum()),
    )


def _script(text: str) -> int:
    words = _LINK_OR_HANDLE.sub("", text)
    return 2 * bool(_BENGALI.search(words)) + bool(_LATIN.search(words))


def _examples(first: Predictions, second: Predictions, texts: Sequence[str]) -> list[Disagreement]:
    """The surest disagreement of each kind, then the next of each, so that no kind crowds out."""
    before, after = _answers(first), _answers(second)
    confidences = np.column_stack([first.confidence, second.confidence])
    order = np.argsort(-np.fmin(first.confidence, second.confidence), kind="stable")
    kinds: dict[tuple[str, str], dict[str, int]] = {}
    for post in order[(before != after)[order]].tolist():
        kind = kinds.setdefault((OUTCOMES[before[post]], OUTCOMES[after[post]]), {})
        kind.setdefault(texts[post], post)
    turns = [
        (turn, post, answers)
        for answers, posts in kinds.items()
        for turn, post in enumerate(posts.values())
    ]
    examples = []
    for _, post, answers in sorted(turns, key=lambda each: each[0])[:EXAMPLES]:
        one, other = (None if np.isnan(each) else each for each in confidences[post].tolist())
        text = shortened(texts[post], POST_CHARACTERS)
        examples.append(Disagreement(text, answers, (one, other)))
    return examples
