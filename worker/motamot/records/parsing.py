"""One record's bytes to a JSON value or to text, or the true reason why not."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec

from motamot.records.outcomes import MAX_ID_CHARACTERS, TOO_DEEP, BadRecord

T = TypeVar("T")

# What msgspec raises for bytes that it cannot read. DecodeError covers ValidationError.
UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
# Confluent's framing: a zero byte and the schema's id come before the record, or are in a header.
FRAME_BYTES = 5
SCHEMA_HEADER = "__value_schema_id"
FRAMED = BadRecord(
    "unsupported_format",
    "the record is in a schema registry's framing, and is not JSON. For Avro, pass "
    "--schema-registry; Protobuf is not supported",
)
# Avro, Protobuf, MessagePack and the like open with lengths and tags. No post opens so.
BINARY = re.compile(rb"(?s).{0,7}[\x00-\x08\x0e-\x1a]")
NOT_TEXT = BadRecord("unsupported_format", "the record is binary data, neither JSON nor text")
TEXT_ADVICE = ". For plain text, pass --input-format text"
_OPENS_RECORD = re.compile(r"""\s*(\[\s*)?\{\s*["']""")
# A value takes a byte or two to write, and a hundred to hold.
_MAX_VALUES = 1_000_000

parse_strictly = msgspec.json.Decoder().decode


def map_or(
    read: Callable[[Any], T],
    values: Iterable[Any],
    errors: tuple[type[BaseException], ...] = UNREADABLE,
) -> tuple[list[Any], list[int]]:
    """`read` of each value, with None where it fails, and the indexes of those."""
    results: list[Any] = []
    failed, remaining = list[int](), map(read, values)
    while True:
        try:
            # What `extend` took before an error stays, and `map` goes on after the culprit.
            results.extend(remaining)
            return results, failed
        except errors:
            failed.append(len(results))
            results.append(None)


def has_too_many_values(value: bytes) -> bool:
    return len(value) > 2 * _MAX_VALUES and value.count(b",") + value.count(b"[") > _MAX_VALUES


def holds_json(value: object) -> bool:
    """Whether it is a string that holds a record, as when JSON is encoded twice."""
    return isinstance(value, str) and bool(_OPENS_RECORD.match(value))


def utf8_fault(value: bytes) -> BadRecord | None:
    try:
        value.decode()
    except UnicodeDecodeError as error:
        return BadRecord("invalid_utf8", f"byte {error.start} is not UTF-8")
    return None


def parse_json(text: str) -> Any:
    """Takes what real producers write and strict JSON forbids: NaN, and emoji cut in half.

    Returns a BadRecord for anything else.
    """
    try:
        try:
            return parse_strictly(text)
        except msgspec.DecodeError:
            value = json.loads(text, parse_constant=lambda _: None, parse_int=_integer)
            halves = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            return json.loads(halves.decode("utf-16", "replace"))
    except RecursionError:
        return TOO_DEEP
    except json.JSONDecodeError as error:
        return BadRecord("invalid_json", _why_not_json(text.strip(), error))


def _why_not_json(text: str, error: json.JSONDecodeError) -> str:
    if re.match(r"""\[?\s*\{\s*u?'|b['"][{\[]""", text):
        return "this is Python's notation, not JSON. Write it with json.dumps"
    if not re.match(r'[{\[]|"\{\\"|<\?xml|[^{]{0,200}\{\s*"', text):
        return f"not JSON{TEXT_ADVICE}"
    if error.pos >= len(text) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off"
    return f"the JSON breaks at character {error.pos + 1}"


def _integer(digits: str) -> int | str:
    # Converting digits takes quadratic time, and Python refuses to past a few thousand.
    return int(digits) if len(digits) <= MAX_ID_CHARACTERS else digits
