"""The record that goes out for each post."""

from itertools import repeat
from typing import TYPE_CHECKING, Any

import msgspec

from motamot.model.predictions import Label, Predictions, Reason, Strength
from motamot.records.batch import Posts

if TYPE_CHECKING:
    from motamot.subjects.mentions import Mentions


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    label: Label | None
    strength: Strength | None
    confidence: float | None
    score: float | None
    model: str
    reason: Reason | None = None
    created_at: str | None = None
    subjects: tuple[str, ...] | None = None
    source: Any = None


encode_lines = msgspec.json.Encoder().encode_lines


def build_results(
    posts: Posts, predictions: Predictions, model: str, mentions: "Mentions | None"
) -> list[Result]:
    label, strength, confidence, score, reason, _ = predictions.columns()
    columns: Any = (
        *(posts.ids, label, strength, confidence, score, repeat(model), reason),
        posts.times or repeat(None),
        mentions.by_post() if mentions else repeat(None),
        posts.sources,
    )
    return list(map(Result, *columns))


def encode_each(results: list[Result]) -> list[bytes]:
    # JSON escapes every line break within a value, so these are exactly the ends of the results.
    return encode_lines(results).split(b"\n")[:-1]
