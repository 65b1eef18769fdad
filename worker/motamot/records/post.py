"""A post as found in a record, and the checks that its text and id must pass."""

from typing import Any, NamedTuple

from motamot.records.limits import MAX_ID_CHARACTERS
from motamot.records.outcomes import BadRecord
from motamot.text.limits import MAX_POST_CHARACTERS

Fields = dict[str, Any]

_LARGEST_EXACT_FLOAT = 2**53
_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}


class Post(NamedTuple):
    """Its values are as the record has them, unchecked."""

    id: object
    text: object
    time: object
    fields: Fields
    """The object that the post came from."""
    envelope: Fields | None = None
    """The message around that object, if there is one."""


def kind_of(value: object) -> str:
    return "null" if value is None else _KINDS.get(type(value), "a number")


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise BadRecord("bad_text", f"the text is {kind_of(text)}, not a string")
    if len(text) > MAX_POST_CHARACTERS:
        raise BadRecord(
            "text_too_long",
            f"the text has {len(text):,} characters, and the limit is {MAX_POST_CHARACTERS:,}",
        )
    return text


def exact_id(value: object) -> str | None:
    """The id as a string, or None if there is none. Refuses one that may not be what was meant."""
    if value is None or value == "":
        return None
    if isinstance(value, float):
        if not value.is_integer() or abs(value) >= _LARGEST_EXACT_FLOAT:
            raise BadRecord("bad_id", "the id is a floating-point number, which has lost digits")
        value = int(value)
    if type(value) not in (str, int):
        raise BadRecord("bad_id", f"the id is {kind_of(value)}. Name another with --id-field")
    text = str(value)
    if len(text) > MAX_ID_CHARACTERS:
        raise BadRecord("bad_id", f"the id is over {MAX_ID_CHARACTERS} characters long")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise BadRecord("bad_id", "the id holds a damaged character")
    return text


def all_exact(ids: list[str]) -> bool:
    """Whether `exact_id` would return each of these strings as it is."""
    return (
        all(ids)
        and max(map(len, ids), default=0) <= MAX_ID_CHARACTERS
        and "\N{REPLACEMENT CHARACTER}" not in "".join(ids)
    )
