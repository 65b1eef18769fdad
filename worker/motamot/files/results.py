"""Results to files and back: as JSON, or as a table of the input's columns and then ours."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from motamot.errors import MotamotError
from motamot.files.names import OUR_PREFIX, NoColumn, our_columns
from motamot.files.output import open_destination, output_suffix
from motamot.files.reader import Chunk, read_files, split_records
from motamot.files.source import InputFile, format_suffix
from motamot.files.writers import FORMULA, TABLE_WRITERS, TableWriter
from motamot.records.batch import PostBatch
from motamot.records.names import ID, TIME
from motamot.records.results import Result, decode_result, encode_json, encode_lines
from motamot.records.schemas import avro_schema
from motamot.records.settings import FileSettings
from motamot.records.times import iso_time

NamedCells = dict[str, Any]

_NO_RESULTS = "{} holds no results. Make them with `motamot label`"
_JSON_SUFFIXES = ("", ".jsonl", ".ndjson", ".json")
_AVRO_TYPES = {field["name"]: str(field["type"]) for field in avro_schema()["fields"]}
_SUBJECT_FIELDS = ("subjects", "subject_labels")


class JsonWriter:
    needs_objects = False
    left_out: frozenset[str] = frozenset()

    def __init__(self, file: BinaryIO, *, as_array: bool) -> None:
        self._file, self._as_array, self._started = file, as_array, False

    def write(
        self, chunk: Chunk, posts: PostBatch, results: list[Result], wanted: Sequence[int] | None
    ) -> None:
        results = results if wanted is None else [results[at] for at in wanted]
        if not self._as_array:
            self._file.write(encode_lines(results))
            self._file.flush()
        elif results:
            opening, self._started = b",\n" if self._started else b"[\n", True
            self._file.write(opening + b",\n".join(encode_json(results)))

    def close(self) -> None:
        if self._as_array:
            self._file.write(b"\n]\n" if self._started else b"[]\n")


class ResultTable:
    """The first rows fix the columns, since the rest are not read yet."""

    needs_objects = True

    def __init__(self, file: BinaryIO, suffix: str, extras: Iterable[str]) -> None:
        self._file, self._suffix = file, suffix
        optional = {"id", "source", "created_at", *_SUBJECT_FIELDS}.difference(extras)
        self._ours = [name for name in Result.__struct_fields__ if name not in optional]
        self._theirs = ["id", "text"]
        self._table: TableWriter | None = None
        self.left_out: set[str] = set()
        """Input columns that first appeared after the header was written."""

    def write(
        self, chunk: Chunk, posts: PostBatch, results: list[Result], wanted: Sequence[int] | None
    ) -> None:
        if self._table is None:
            names = chunk.columns or [name for row in _rows(chunk, chunk.posts) for name in row]
            self._theirs = list(dict.fromkeys(names)) or self._theirs
            if not results:
                return
            self._table = self._open(chunk.types)
        rows = _rows(chunk, posts)
        if wanted is not None:
            rows, results = [rows[at] for at in wanted], [results[at] for at in wanted]
        self.left_out |= set().union(*rows).difference(self._theirs)
        theirs = [list(map(dict.get, rows, repeat(name))) for name in self._theirs]
        ours = {name: list(map(attrgetter(name), results)) for name in self._ours}
        if "subjects" in ours:
            ours["subjects"] = list(map("; ".join, ours["subjects"]))
            ours["subject_labels"] = [
                labels and "; ".join(map(": ".join, labels.items()))
                for labels in ours["subject_labels"]
            ]
        self._table.add([*theirs, *ours.values()])

    def close(self) -> None:
        (self._table or self._open({})).close()

    def _open(self, types: Any) -> TableWriter:
        taken, header = set(map(str.casefold, self._theirs)), self._theirs.copy()
        for name in self._ours:
            while name in taken or OUR_PREFIX + name in taken:
                name = OUR_PREFIX + name
            header.append(name)
        ours = [
            next((kind for kind in ("double", "bool") if kind in _AVRO_TYPES[name]), None)
            for name in self._ours
        ]
        return TABLE_WRITERS[self._suffix](
            self._file, header, [*map(types.get, self._theirs), *ours]
        )


@contextmanager
def open_results(
    path: Path | None, inputs: Sequence[Path], *, subjects: bool, time: bool
) -> Iterator[JsonWriter | ResultTable]:
    """A table has columns for subjects, and for the time, only if it is asked to."""
    suffix = output_suffix(path, [*_JSON_SUFFIXES, *TABLE_WRITERS])
    with open_destination(path, inputs) as file:
        writer = (
            ResultTable(file, suffix, _SUBJECT_FIELDS * subjects + ("created_at",) * time)
            if suffix in TABLE_WRITERS
            else JsonWriter(file, as_array=suffix == ".json")
        )
        with closing(writer):
            yield writer


def _rows(chunk: Chunk, posts: PostBatch) -> list[NamedCells]:
    if chunk.columns:
        return posts.objects
    times = posts.times or [None] * len(posts.ids)
    return [
        _flat(id_, text, time, fields) | _kept(source)
        for id_, text, time, fields, source in zip(
            posts.ids, posts.texts, times, posts.objects, posts.sources, strict=True
        )
    ]


def _flat(id_: str, text: str, time: str | None, fields: NamedCells | None) -> NamedCells:
    """A flat object is a row already. Any other gives its id, whole text, time and plain values."""
    values = {k: v for k, v in (fields or {}).items() if not isinstance(v, dict | list)}
    if values and values == fields and text in values.values():
        return values | {"id": id_} if "id_str" in values else values
    found = {"id": id_, "text": text} | ({"created_at": time} if time else {})
    return found | values | found


def _kept(source: msgspec.Raw | None) -> NamedCells:
    """A column for each kept value, named by its path."""
    columns: NamedCells = {}
    pending = [] if source is None else [("source", msgspec.json.decode(source))]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", value[key]) for key in reversed(value)]
        else:
            columns[path] = value
    return columns


class ResultChunk(NamedTuple):
    results: list[Result]
    problems: list[str]
    """A line for each record or row that is no result."""


def read_results(paths: Sequence[Path]) -> Iterator[ResultChunk]:
    """From any file that `label` writes. A table's other columns become each result's `source`."""
    for path in paths:
        if format_suffix(path) in TABLE_WRITERS:
            # Every table of ours has this column, whatever its text's is called.
            settings = FileSettings(text_field="model", id_field="", time_field="")
            try:
                yield from map(_from_table, read_files([path], settings, with_objects=True))
            except NoColumn:
                raise MotamotError(_NO_RESULTS.format(path)) from None
        else:
            yield from _from_json(path)


def _from_json(path: Path) -> Iterator[ResultChunk]:
    with closing(InputFile(path)) as file:
        for _, records, _, where in split_records(
            file, "jsonl" if file.suffix != ".json" else "json"
        ):
            results = list(map(decode_result, records))
            problems = [
                f"{where(at)}: not a result"
                for at, result in enumerate(results)
                if result is None and records[at].strip()
            ]
            yield ResultChunk(list(filter(None, results)), problems)


def _from_table(chunk: Chunk) -> ResultChunk:
    ours = our_columns(chunk.columns or ())
    if not ours:
        raise MotamotError(_NO_RESULTS.format(chunk.file))
    if "subject_labels" not in ours:
        ours.pop("subjects", None)
    id_, time = (next(iter(role.best(chunk.columns or ())), "") for role in (ID, TIME))
    time = ours.get("created_at", time)
    ours = {f: name for f, name in ours.items() if f not in ("id", "created_at", "source")}
    results, problems, posts = [], chunk.problems(), chunk.posts
    for place, origin, cells in zip(posts.ids, posts.origins, posts.objects, strict=True):
        row = {name: _undefused(cell) for name, cell in (cells or {}).items()}
        fields = {field: row.pop(name) for field, name in ours.items()}
        try:
            for field, parse in _CELLS.items():
                if field in fields:
                    fields[field] = parse(fields[field])
            fields |= {
                "id": str(row.get(id_) or place),
                "created_at": iso_time(row.get(time)),
                "source": row,
            }
            results.append(msgspec.convert(fields, Result, strict=False))
        except (ValueError, AttributeError, msgspec.ValidationError):
            problems.append(f"{chunk.where(origin)}: not a result")
    return ResultChunk(results, problems)


def _undefused(cell: Any) -> Any:
    if type(cell) is not str:
        return cell
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell or None


_CELLS: dict[str, Callable[[Any], Any]] = {
    "complaint": lambda cell: cell or False,
    "subjects": lambda cell: cell.split("; ") if cell else (),
    "subject_labels": lambda cell: cell and dict(each.rsplit(": ", 1) for each in cell.split("; ")),
}
