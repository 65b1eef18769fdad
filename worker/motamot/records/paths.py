"""Dotted paths into a record, and the fields that `--keep` copies by them."""

from collections.abc import Iterable
from typing import Any, TypedDict

import msgspec

from motamot.records.limits import MAX_SOURCE_BYTES
from motamot.records.outcomes import BadRecord
from motamot.records.post import Fields

_MISSING: Any = object()
_encode = msgspec.json.Encoder(enc_hook=str).encode


class FieldPath:
    """`a.b` is the key "a.b" if there is one, else `b` within `a`. A number indexes an array."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.steps = path.split(".")

    def __str__(self) -> str:
        return self.path

    def is_in(self, record: Fields) -> bool:
        return self.get(record, _MISSING) is not _MISSING

    def get(self, record: Fields, default: Any = None) -> Any:
        if self.path in record:
            return record[self.path]
        value: Any = record
        for step in self.steps:
            if isinstance(value, dict) and step in value:
                value = value[step]
            elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                return default
        return value


class Keeper:
    """Copies the fields that a record has into an object of the same nesting."""

    def __init__(self, options: Iterable[str]) -> None:
        names = dict.fromkeys(name.strip() for option in options for name in option.split(","))
        self.paths = [
            FieldPath(name)
            for name in names
            if name and not any(name.startswith(f"{whole}.") for whole in names)
        ]
        roots = {"data", *(key for path in self.paths for key in (path.path, path.steps[0]))}
        wanted = TypedDict("wanted", dict.fromkeys(roots, Any), total=False)  # type: ignore[misc]
        self._skim = msgspec.json.Decoder(wanted).decode

    def from_message(self, value: bytes, *, enveloped: bool) -> msgspec.Raw:
        """Builds no Python object for the fields that are not kept."""
        message: Any = self._skim(value)
        return self.copy(message["data"], message) if enveloped else self.copy(message)

    def copy(self, fields: Fields, envelope: Fields | None = None) -> msgspec.Raw:
        source: Fields = {}
        for path in self.paths:
            value = path.get(fields, _MISSING)
            if value is _MISSING and envelope:
                value = path.get(envelope, _MISSING)
            if value is not _MISSING:
                parent = source
                for step in path.steps[:-1]:
                    parent = parent.setdefault(step, {})
                parent[path.steps[-1]] = value
        encoded = _encode(source)
        if len(encoded) > MAX_SOURCE_BYTES:
            limit = MAX_SOURCE_BYTES >> 10
            raise BadRecord("too_large", f"the fields named by --keep are over {limit} KiB")
        return msgspec.Raw(encoded)
