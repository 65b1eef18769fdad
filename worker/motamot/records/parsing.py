"""One record's bytes to JSON values or text, or the true reason why not."""

import json
from typing import Any

import msgspec

from motamot.records.limits import MAX_ID_CHARACTERS, MAX_RECORD_BYTES
from motamot.records.outcomes import BadRecord

# What msgspec raises for bytes that it cannot read. DecodeError covers ValidationError.
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_decode = msgspec.json.Decoder().decode


def too_large() -> BadRecord:
    return BadRecord("too_large", f"the record is over {MAX_RECORD_BYTES >> 20} MiB")


def too_deep() -> BadRecord:
    return BadRecord("too_deep", "the JSON is nested too deeply to read")


def parse_text(value: bytes) -> str:
    try:
        return value.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadRecord("invalid_utf8", f"byte {error.start} is not UTF-8") from None


def parse_json(value: bytes) -> Any:
    try:
        return _decode(value)
    except RecursionError:
        raise too_deep() from None
    except UNREADABLE:
        return _parse_leniently(parse_text(value))


def _parse_leniently(text: str) -> Any:
    """Take what real producers write and strict JSON forbids: NaN, and emoji cut in half."""
    try:
        value = json.loads(text, parse_constant=lambda _: None, parse_int=_integer)
        halves = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
        return json.loads(halves.decode("utf-16", "replace"))
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        if text.lstrip()[:1] not in ("{", "["):
            detail = "not JSON. For plain text, pass --input-format text"
        elif error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            detail = "the JSON is cut off"
        else:
            detail = f"the JSON breaks at character {error.pos + 1}"
        raise BadRecord("invalid_json", detail) from None


def _integer(digits: str) -> int | str:
    # Converting digits takes quadratic time, and Python refuses to past a few thousand.
    return int(digits) if len(digits) <= MAX_ID_CHARACTERS else digits
