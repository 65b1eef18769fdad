"""The record that goes out for each post.

`Result` is its one declaration. JSON, Avro, their schemas, the columns of a table, and the readers
of all these follow from it. A field takes its values from the prediction's field of that name.
"""

from itertools import repeat
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta

from motamot.model.predictions import Label, Predictions, Reason, Strength

if TYPE_CHECKING:
    from motamot.records.batch import PostBatch
    from motamot.subjects.mentions import Mentions


def _doc(description: str) -> Meta:
    return Meta(description=description)


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    """What Motamot says of one post."""

    id: Annotated[str, _doc("The post's id, or its place if it has none.")]
    label: Annotated[Label | None, _doc("The post's sentiment; null if it was declined.")]
    strength: Annotated[Strength | None, _doc("Null for a neutral or declined post.")]
    confidence: Annotated[float | None, _doc("The probability that the label is right.")]
    score: Annotated[float | None, _doc("Below 0 is negative, and above 0 is positive.")]
    model: Annotated[str, _doc("The bundle's name and a digest of its contents.")]
    reason: Annotated[Reason | None, _doc("Why the post was declined.")] = None
    complaint: Annotated[bool, _doc("Whether a customer reports a problem.")] = False
    created_at: Annotated[str | None, _doc("The post's own time, in ISO 8601.")] = None
    subjects: Annotated[tuple[str, ...] | None, _doc("The subjects that it mentions.")] = None
    subject_labels: Annotated[dict[str, Label] | None, _doc("Its label for each of them.")] = None
    source: Annotated[Any, _doc("The input's fields that were kept, as JSON.")] = None


encode_lines = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(Result).decode


def build_results(
    posts: "PostBatch", predictions: Predictions, model: str, mentions: "Mentions | None"
) -> list[Result]:
    columns: dict[str, Any] = {
        **predictions.columns()._asdict(),
        "id": posts.ids,
        "model": repeat(model),
        "created_at": posts.times,
        "subjects": mentions and mentions.subjects,
        "subject_labels": mentions and mentions.subject_labels,
        "source": posts.sources,
    }
    nothing = repeat(None)
    ordered = [columns[name] or nothing for name in Result.__struct_fields__]
    return list(map(Result, *ordered)) if posts.ids else []


def encode_json(results: list[Result]) -> list[bytes]:
    # JSON escapes every line break within a value, so these are exactly the ends of the results.
    return encode_lines(results).split(b"\n")[:-1]


def decode_result(value: bytes | None) -> Result | None:
    """A result from its JSON or its Avro; None if it is none."""
    try:
        if value and value[0] == 0:
            from motamot.records.avro import decode_avro_result

            return decode_avro_result(value)
        return _decode(value or b"")
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
