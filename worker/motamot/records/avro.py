"""Avro records in Confluent's framing: a zero byte, the schema's id in four, then the record."""

import json
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from io import BytesIO
from itertools import compress, count
from operator import attrgetter
from typing import Any

import msgspec

from motamot.records.parsing import FRAME_BYTES, map_or
from motamot.records.results import Result
from motamot.records.schemas import avro_schema
from motamot.records.settings import avro_extra

with avro_extra():
    from fastavro import parse_schema, schemaless_reader, schemaless_writer

# fastavro has no error of its own for bytes that do not fit: it passes on whatever it runs into.
_MISMATCH = (
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    ArithmeticError,
    MemoryError,
    RecursionError,
)

ColumnEncoder = Callable[[Iterable[Any]], Iterable[bytes]]


def frame(schema_id: int) -> bytes:
    return b"\0" + schema_id.to_bytes(FRAME_BYTES - 1)


class AvroReader:
    """Reads bytes as text, since a producer may declare a post's text as either."""

    def __init__(self, schema: str, references: Iterable[str]) -> None:
        named: dict[str, Any] = {}
        for text in (*references, schema):
            parsed = parse_schema(json.loads(text, object_hook=_as_text), named)
        self._read = partial(
            schemaless_reader, writer_schema=parsed, handle_unicode_errors="replace"
        )

    def read(self, bodies: list[bytes]) -> tuple[list[Any], set[int]]:
        """The records, and the indexes of those that do not match the schema."""
        files = list(map(BytesIO, bodies))
        records, failed = map_or(self._read, files, _MISMATCH)
        unread = compress(count(), map(BytesIO.read, files))
        return records, {*failed, *unread}


def _as_text(schema: dict[str, Any]) -> dict[str, Any]:
    """Rewrites one object of a schema. Bytes and strings are written alike."""
    items = schema.get("items") if schema.get("type") == "array" else None
    if items == "null" or (isinstance(items, dict) and items.get("fields") == []):
        # Such items take no bytes, so a record of ten could hold more than memory does.
        raise ValueError("an array of nothing")
    if "logicalType" in schema:
        return schema
    if schema.get("type") == "bytes":
        return schema | {"type": "string"}
    if isinstance(union := schema.get("type"), list):
        return schema | {"type": ["string" if each == "bytes" else each for each in union]}
    return schema


def encode_value(schema: Any, value: Any) -> bytes:
    file = BytesIO()
    schemaless_writer(file, schema, value, disable_tuple_notation=True)
    return file.getvalue()


def encode_avro(prefix: bytes, results: list[Result]) -> list[bytes]:
    """A record is its fields' bytes end to end, so a batch can be encoded column by column."""
    columns = [encode(map(attrgetter(name), results)) for name, encode in _column_encoders()]
    return list(map(b"".join, zip([prefix] * len(results), *columns, strict=True)))


@cache
def _column_encoders() -> list[tuple[str, ColumnEncoder]]:
    return [(field["name"], _column_encoder(field)) for field in avro_schema()["fields"]]


def _column_encoder(field: dict[str, Any]) -> ColumnEncoder:
    # Most fields repeat a few values, and fastavro takes a microsecond or two to write one.
    encode = lru_cache(4096)(partial(encode_value, parse_schema(field["type"])))
    match field:
        case {"name": "id"}:
            return lambda ids: _counted(list(map(str.encode, ids)))
        case {"name": "source"}:
            return lambda sources: [
                b"\2%b%b" % (_length(len(each)), each) if each else b"\0" for each in sources
            ]
        case {"type": ["null", {"type": "map"}]}:
            return lambda maps: [
                encode.__wrapped__(each) if each else encode(None) for each in maps
            ]
    return partial(map, encode)


def _counted(strings: list[bytes]) -> Iterable[bytes]:
    return map(bytes.__add__, map(_length, map(len, strings)), strings)


_length = lru_cache(4096)(partial(encode_value, "long"))


@cache
def _result_schema() -> Any:
    return parse_schema(avro_schema())


def decode_avro_result(value: bytes) -> Result | None:
    """Later releases only add fields at the end, so this needs no registry."""
    try:
        fields: Any = schemaless_reader(BytesIO(value[FRAME_BYTES:]), _result_schema(), None)
    except _MISMATCH:
        return None
    source = fields["source"] and msgspec.json.decode(fields["source"])
    return msgspec.convert(fields | {"source": source}, Result)
