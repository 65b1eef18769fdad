"""Results as a table: the input's columns, then ours."""

from collections.abc import Iterable
from typing import Any

import msgspec

from motamot.files.reader import Chunk
from motamot.records.post import Fields
from motamot.records.results import Result

OURS = ("label", "strength", "confidence", "score", "reason", "model")
_PREFIX = "motamot_"


class Sheet:
    """The first rows fix the columns, since the rest are not read yet."""

    def __init__(self, chunk: Chunk | None = None, results: Iterable[Result] = ()) -> None:
        self.theirs = list(_column_names(chunk) if chunk else ()) or ["id", "text"]
        self.left_out: set[str] = set()
        subjects = any(result.subjects is not None for result in results)
        self.ours = (*OURS, "subjects") if subjects else OURS
        taken = {name.casefold() for name in self.theirs}
        self.header = self.theirs + [_free(name, taken) for name in self.ours]

    def columns(self, chunk: Chunk, results: list[Result]) -> list[list[Any]]:
        rows = _rows(chunk)
        self.left_out |= set().union(*rows).difference(self.theirs)
        theirs = [[row.get(name) for row in rows] for name in self.theirs]
        ours = [[getattr(result, name) for result in results] for name in self.ours]
        if "subjects" in self.ours:
            ours[-1] = list(map("; ".join, ours[-1]))
        return theirs + ours


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name = _PREFIX + name
    return name


def _column_names(chunk: Chunk) -> Iterable[str]:
    return dict.fromkeys([*(chunk.columns or ()), *(name for row in _rows(chunk) for name in row)])


def _rows(chunk: Chunk) -> list[Fields]:
    posts = chunk.posts
    if chunk.columns:
        return [fields or {} for fields in posts.fields]
    return [
        _flat(id_, text, fields) | _kept(source)
        for id_, text, fields, source in zip(
            posts.ids, posts.texts, posts.fields, posts.sources, strict=True
        )
    ]


def _flat(id_: str, text: str, fields: Fields | None) -> Fields:
    """A flat object is a row already. Any other gives its id, whole text and plain values."""
    plain = {k: v for k, v in (fields or {}).items() if not isinstance(v, dict | list)}
    if plain and plain == fields and text in plain.values():
        return plain | {"id": id_} if "id_str" in plain else plain
    found = {"id": id_, "text": text}
    return found | plain | found


def _kept(source: msgspec.Raw | None) -> Fields:
    """A column for each kept value, named by its path."""
    columns: Fields = {}
    pending = [] if source is None else [("source", msgspec.json.decode(source))]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", value[key]) for key in reversed(value)]
        else:
            columns[path] = value
    return columns
