"""What a result says about one of its subjects."""

from motamot.model.predictions import Label, Strength
from motamot.records.results import Result


def toward(result: Result, subject: str) -> tuple[Label | None, Strength | None, bool]:
    """Its label and strength for the subject, and whether it is a complaint about it.

    The post's strength says nothing of a subject whose label is not the post's.
    """
    label = (result.subject_labels or {}).get(subject, result.label)
    strength = result.strength if label == result.label else None
    return label, strength, result.complaint and label != "positive"
