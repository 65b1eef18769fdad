"""Splits JSON that is not one record a line: arrays of any length, and indented objects."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator

from motamot.errors import MotamotError
from motamot.records.outcomes import MAX_RECORD_BYTES
from motamot.records.parsing import holds_json

# Only the extent of each value matters here. The decoder judges what is in it.
_scan = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode
_BETWEEN = re.compile(r"[\s,]*")


def split_documents(blocks: Iterable[bytes], name: str) -> Iterator[list[bytes]]:
    """Each member of a top-level array, and each other top-level value."""
    text, count, in_array, failure = "", 0, False, "is cut off"
    for more in codecs.iterdecode(blocks, "utf-8", "surrogateescape"):
        text += more
        records, at = [], 0
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            try:
                value, end = _scan(text, at)
            except json.JSONDecodeError as error:
                cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
                failure = "is cut off" if cut else f"is not JSON ({error.msg.lower()})"
                break
            except RecursionError:
                failure = "is nested too deeply to read"
                break
            if end == len(text) and isinstance(value, int):
                break
            record = text[at:end].encode(errors="surrogateescape")
            prose = isinstance(value, str) and not holds_json(value)
            records.append(b'{"text":%b}' % record if prose else record)
            at = end
        text, count = text[at:], count + len(records)
        if records:
            yield records
        if len(text) > MAX_RECORD_BYTES:
            if failure == "is cut off":
                failure = f"is over {MAX_RECORD_BYTES >> 20} MiB"
            break
    if text or in_array:
        raise MotamotError(f"{name}: record {count + 1} {failure}, so the rest cannot be read")
