"""Columns of values from many JSON objects at once, and the fields that `--keep` copies."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import msgspec

from motamot.records.batch import Outcomes
from motamot.records.outcomes import MAX_SOURCE_BYTES, TOO_DEEP, BadRecord
from motamot.records.parsing import map_or

MISSING: Any = msgspec.UNSET
encode_json = msgspec.json.Encoder(enc_hook=str).encode

SOURCE_TOO_LARGE = BadRecord(
    "too_large", f"the fields named by --keep are over {MAX_SOURCE_BYTES >> 10} KiB"
)


def column_at(objects: list[Any], path: str, default: Any = None) -> list[Any]:
    """`a.b` is `b` within `a`, and a number indexes an array."""
    if not path:
        return objects
    first, *steps = path.split(".")
    values = list(map(dict.get, objects, repeat(first), repeat(default)))
    for step in steps:
        if step.isdecimal():
            values = [_numbered(each) if type(each) is list else each for each in values]
        values = [each.get(step, default) if type(each) is dict else default for each in values]
    return values


def column_named(objects: list[Any], path: str, default: Any = None) -> list[Any]:
    """In a user's path, `a.b` is the key "a.b" if there is one."""
    values = column_at(objects, path, default)
    return list(map(dict.get, objects, repeat(path), values)) if "." in path else values


def _numbered(values: list[Any]) -> dict[str, Any]:
    return {str(index): value for index, value in enumerate(values)}


def column_within(
    levels: Sequence[list[Any]],
    path: str,
    default: Any = None,
    read: Callable[..., list[Any]] = column_named,
) -> list[Any]:
    """From each object, or else from the nearest container around it that has the path."""
    values = read(levels[0], path, default)
    for containers in levels[1:]:
        if default in values:
            # The members of a page share their container, which may be large.
            shared = containers[0] is containers[-1]
            outer = read(containers[:1] if shared else containers, path, default)
            pairs = zip(values, outer * len(values) if shared else outer, strict=True)
            values = [other if value is default else value for value, other in pairs]
    return values


class Keeper:
    """Copies the fields that a record has into an object of the same nesting."""

    def __init__(self, options: Iterable[str]) -> None:
        names = dict.fromkeys(name.strip() for option in options for name in option.split(","))
        self.everything = "*" in names
        self.paths = [
            name
            for name in names
            if name and not self.everything and not any(name.startswith(f"{x}.") for x in names)
        ]
        self.unseen = set(self.paths)

    def copies(self, levels: Sequence[list[Any]]) -> list[dict[str, Any]]:
        copies: list[dict[str, Any]] = [{} for _ in levels[0]]
        for path in self.paths:
            values = column_within(levels, path, MISSING)
            if path in self.unseen and values.count(MISSING) < len(values):
                self.unseen.remove(path)
            *parents, name = path.split(".")
            for copy, value in zip(copies, values, strict=True):
                if value is not MISSING:
                    for parent in parents:
                        copy = copy.setdefault(parent, {})
                    copy[name] = value
        return copies

    def keep(self, outcomes: Outcomes, levels: Sequence[list[Any]], whole: list[Any]) -> None:
        encoded, failed = map_or(encode_json, whole if self.everything else self.copies(levels))
        for row in failed:
            encoded[row] = b""
            outcomes.others.setdefault(row, TOO_DEEP)
        outcomes.sources = list(map(msgspec.Raw, encoded))
        if max(map(len, encoded), default=0) > MAX_SOURCE_BYTES:
            for row, source in enumerate(encoded):
                if len(source) > MAX_SOURCE_BYTES:
                    outcomes.others.setdefault(row, SOURCE_TOO_LARGE)
