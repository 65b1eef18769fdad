"""Reads records in Confluent's framing, each by the schema that its writer registered."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import UUID

from motamot.records.avro import AvroReader
from motamot.records.outcomes import BadRecord
from motamot.records.parsing import FRAME_BYTES, map_or, parse_json, parse_strictly
from motamot.records.registry import NotRegistered, Registry, WrittenSchema
from motamot.records.settings import avro_extra

Reader = Callable[[list[bytes]], tuple[list[Any], set[int]]]

# An id that is not registered is asked for again after this long.
UNKNOWN_SECONDS = 60
# Look-ups that find nothing: this many at once, and then one in each of these spans.
MISSES_AT_ONCE, MISS_SECONDS = 50, 0.1
_REMEMBERED = 1_000
_GUID_BYTES = 17


class FramedReader:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._known: dict[bytes, tuple[Reader | BadRecord, float]] = {}
        """By the id as a record writes it; with the time until which that holds."""
        self._misses_paid_at = 0.0

    def read(
        self, values: list[bytes], header_ids: dict[int, bytes]
    ) -> Iterator[tuple[Sequence[int], list[Any]]]:
        """For each schema, its records' indexes and their values, or a BadRecord for each."""
        may_wait = True
        for written_id, rows, bodies in _by_schema(values, header_ids):
            reader, until = self._known.get(written_id, (None, 0.0))
            if reader is None or until < time.monotonic():
                reader, may_wait = self._look_up(written_id, may_wait), False
            if isinstance(reader, BadRecord):
                yield rows, [reader] * len(rows)
                continue
            records, mismatched = reader(bodies)
            for at in mismatched:
                detail = f"the record does not match its schema, {_key(written_id)}"
                records[at] = BadRecord("schema_mismatch", detail)
            yield rows, records

    def _look_up(self, written_id: bytes, may_wait: bool) -> Reader | BadRecord:
        if (key := _key(written_id)) is None:
            return BadRecord("unknown_schema", "the record's header holds no schema id")
        now = time.monotonic()
        wait = self._misses_paid_at - now - (MISSES_AT_ONCE - 1) * MISS_SECONDS
        if wait > 0:
            # A batch's commonest new id always gets its turn, so a flood hides no real schema.
            if not may_wait:
                detail = f"the schema {key} was not looked up, amid a flood of unknown ids"
                return BadRecord("unknown_schema", detail)
            time.sleep(wait)
        try:
            reader, until = _reader(self._registry.schema(key), key), float("inf")
        except NotRegistered:
            self._misses_paid_at = max(self._misses_paid_at, now) + MISS_SECONDS
            reader = BadRecord("unknown_schema", f"the registry has no schema {key}")
            until = now + UNKNOWN_SECONDS
        if len(self._known) >= _REMEMBERED:
            del self._known[min(self._known, key=lambda each: self._known[each][1])]
        self._known[written_id] = reader, until
        return reader


def _by_schema(
    values: list[bytes], header_ids: dict[int, bytes]
) -> Iterator[tuple[bytes, Sequence[int], list[bytes]]]:
    """The commonest first. A record that is not framed is left out."""
    frames = list(map(itemgetter(slice(FRAME_BYTES)), values))
    bodies = list(map(itemgetter(slice(FRAME_BYTES, None)), values))
    for at, written_id in header_ids.items():
        frames[at], bodies[at] = written_id, values[at]
    groups: dict[bytes, Any] = defaultdict(list)
    if len(set(frames)) == 1:
        groups[frames[0]] = range(len(frames))
    else:
        for at, frame in enumerate(frames):
            groups[frame].append(at)
    for frame, rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        if not (frame[0] == 0 and len(frame) == FRAME_BYTES):
            rows = [at for at in rows if at in header_ids] if header_ids else ()
        if rows:
            yield frame, rows, list(map(bodies.__getitem__, rows))


def _key(written_id: bytes) -> int | UUID | None:
    if (written_id[0], len(written_id)) == (0, FRAME_BYTES):
        return int.from_bytes(written_id[1:], signed=True)
    if (written_id[0], len(written_id)) == (1, _GUID_BYTES):
        return UUID(bytes=written_id[1:])
    return None


def _reader(schema: WrittenSchema, key: int | UUID) -> Reader | BadRecord:
    if schema.kind not in ("AVRO", "JSON"):
        kind = schema.kind.title()
        return BadRecord(
            "unsupported_format", f"the schema {key} is {kind}, which is not supported"
        )
    with avro_extra():
        import jsonschema_rs
    try:
        if schema.kind == "AVRO":
            return AvroReader(schema.text, schema.references.values()).read
        validator = jsonschema_rs.validator_for(
            {"$schema": "http://json-schema.org/draft-07/schema#", **json.loads(schema.text)},
            validate_formats=False,
            # Only what the registry holds: a schema must not send the worker to any other address.
            retriever=partial(_referred, schema.references),
        )
        return partial(_read_json, validator.is_valid)
    except Exception as error:  # The libraries' errors for a bad schema share no narrower base.
        cause = str(error).partition("\n")[0][:200]
        return BadRecord("unsupported_format", f"the schema {key} cannot be used: {cause}")


def _referred(references: dict[str, str], address: str) -> Any:
    names = [name for name in references if address == name or address.endswith(f"/{name}")]
    if not names:
        raise LookupError("it refers to a schema that is not among its references")
    return json.loads(references[max(names, key=len)])


def _read_json(is_valid: Callable[[Any], bool], bodies: list[bytes]) -> tuple[list[Any], set[int]]:
    records, failed = map_or(parse_strictly, bodies)
    for at in failed:
        records[at] = parse_json(bodies[at].decode(errors="replace"))
    verdicts = map_or(is_valid, records, (ValueError,))[0]
    return records, {at for at, valid in enumerate(verdicts) if not valid}
