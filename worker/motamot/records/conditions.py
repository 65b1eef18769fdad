"""The conditions of `--route` and `--only`, such as `label=negative,subject=Nagad|bKash`."""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from motamot.errors import SettingsError
from motamot.model.predictions import LABELS, STRENGTHS
from motamot.records.results import Result

_PART = re.compile(r"\s*(\w+)\s*(?:([<>]=?|=)\s*(.*?))?\s*", re.DOTALL)
# A subject's name may hold a comma, so one ends a part only where another part follows.
_BETWEEN = re.compile(r",(?=\s*(?:\w+\s*[<>=!]|complaint\s*(?:,|$)))", re.IGNORECASE)
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_FORMS = "label=negative, strength=strong, subject=NAME, complaint or confidence>=0.8"


@dataclass(frozen=True, slots=True)
class Condition:
    """All of its parts must hold. An empty one matches every result."""

    labels: frozenset[str] = frozenset()
    strengths: frozenset[str] = frozenset()
    subjects: frozenset[str] = frozenset()
    complaint: bool | None = None
    confidence: tuple[tuple[Callable[[float, float], bool], float], ...] = ()

    def matches(self, result: Result) -> bool:
        return bool(self.select([result]))

    def select(self, results: Sequence[Result]) -> list[int]:
        """The indexes of the results that match. Python is called only for posts with subjects."""
        found: Sequence[int] = range(len(results))
        if self.complaint is not None:
            found = [at for at in found if results[at].complaint is self.complaint]
        if self.strengths:
            found = [at for at in found if results[at].strength in self.strengths]
        for compare, bound in self.confidence:
            found = [
                at
                for at in found
                if (confidence := results[at].confidence) is not None and compare(confidence, bound)
            ]
        if self.subjects:
            wanted = set(map(str.casefold, self.subjects))
            return [at for at in found if results[at].subjects and self._about(results[at], wanted)]
        if self.labels:
            found = [at for at in found if results[at].label in self.labels]
        return list(found)

    def _about(self, result: Result, wanted: set[str]) -> bool:
        own = result.subject_labels or {}
        labels = {
            own.get(name, result.label)
            for name in result.subjects or ()
            if name.casefold() in wanted
        }
        # "Nagad failed again, bKash is great" is no complaint about bKash.
        if self.complaint and not self.labels:
            labels.discard("positive")
        return bool(labels & self.labels if self.labels else labels)


def parse_condition(
    text: str, subjects: Collection[str] | None = None, *, flag: str = "--only"
) -> Condition:
    """Raises SettingsError. `subjects` are the names that results can hold, if that is known."""
    try:
        return _parse(text, subjects)
    except ValueError as error:
        raise SettingsError(f"{flag} {text!r}: {error}") from None


def _parse(text: str, subjects: Collection[str] | None) -> Condition:
    parts: dict[str, Any] = {}
    for part in _BETWEEN.split(text):
        match = _PART.fullmatch(part)
        name, sign, value = (match[1].lower(), match[2], match[3]) if match else ("", "", "")
        if name == "confidence" and sign in _COMPARISONS:
            parts[name] = (*parts.get(name, ()), (_COMPARISONS[sign], _probability(value)))
            continue
        if name == "complaint" and (not sign or (sign == "=" and "|" not in value)):
            key, wanted = name, not sign or "true" in _among(value, ("true", "false"), name)
        elif name in ("label", "strength", "subject") and sign == "=":
            known = {"label": LABELS, "strength": STRENGTHS, "subject": subjects}[name]
            key, wanted = f"{name}s", _among(value, known, name)  # type: ignore[assignment]
        else:
            raise ValueError(f"{part.strip()!r} is not a condition. Write one such as {_FORMS}.")
        if key in parts:
            raise ValueError(f"{name} is given twice. Separate alternatives with |.")
        parts[key] = wanted
    condition = Condition(**parts)
    if condition.strengths and condition.labels == {"neutral"} and not condition.subjects:
        raise ValueError("a neutral post has no strength, so nothing could match.")
    return condition


def _among(value: str, known: Collection[str] | None, what: str) -> frozenset[str]:
    names = [name.strip() for name in value.split("|")]
    if not all(names):
        raise ValueError(f"a {what} is missing after = or |.")
    if known is None:
        return frozenset(names)
    if not known:
        raise ValueError("results have no subjects without --subjects.")
    spellings = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spellings:
            shown = (
                list(spellings) if len(known) <= 8 else get_close_matches(name.lower(), spellings)
            )
            choice = f" Choose from {', '.join(map(spellings.__getitem__, shown))}."
            raise ValueError(f"there is no {what} {name!r}.{choice if shown else ''}")
    return frozenset(spellings[name.casefold()] for name in names)


def _probability(value: str) -> float:
    if not re.fullmatch(r"[01]?\.?\d+", value) or float(value) > 1:
        raise ValueError(f"a confidence is a number from 0 to 1, such as 0.8, not {value!r}.")
    return float(value)
