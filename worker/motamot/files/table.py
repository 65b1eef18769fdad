"""A table's rows to posts, whatever the table's format."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count, repeat
from typing import Any

import msgspec

from motamot.files.layout import Layout
from motamot.records.batch import Outcomes
from motamot.records.fields import Keeper
from motamot.records.groups import RecordGroup
from motamot.records.outcomes import BadRecord
from motamot.records.shapes import PRIVATE
from motamot.text.limits import MAX_POST_CHARACTERS

# Rows of a workbook or of Parquet are read up to either limit at a time.
BATCH_ROWS, BATCH_BYTES = 2_000, 2 << 20

# What a spreadsheet makes of a long id.
_ROUNDED = re.compile(r"\d[.,]\d+[Ee]\+\d\d")
_ROUNDED_ID = BadRecord(
    "bad_id",
    "the id was saved as a rounded number, and has lost digits. Save that column as text, "
    "or pass --id-field '' to number the rows instead",
)


@dataclass(frozen=True, slots=True)
class Cells:
    """Some rows of a table, none of them blank."""

    layout: Layout
    size: int
    column: Callable[[int], list[Any]]
    """A new list each time."""
    lines: Sequence[int] | None = None
    """Where each row starts in the file or on the sheet."""
    faults: Mapping[int, BadRecord] = field(default_factory=dict)
    """Rows that could not be split into cells. Their cells are blank."""
    share_read: float | None = None
    types: Mapping[str, Any] = field(default_factory=dict)
    """Arrow's type for each column, where the file has them."""

    @classmethod
    def of_rows(
        cls,
        layout: Layout,
        rows: Sequence[Sequence[Any]],
        lines: Sequence[int],
        faults: Mapping[int, BadRecord],
    ) -> "Cells":
        return cls(layout, len(rows), lambda at: [row[at] for row in rows], lines, faults)

    def objects(self, names: Sequence[str]) -> list[dict[str, Any]]:
        columns = [self.column(self.layout.names.index(name)) for name in names]
        return list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))


def private_columns(names: Sequence[str]) -> list[list[str]]:
    """For each shape of private message, the columns that would show one, if the table has them."""
    return [list(map(str, it.when)) * (it.when.keys() <= set(names)) for it in PRIVATE]


def read_cells(cells: Cells, keeper: Keeper | None, with_objects: bool) -> Outcomes:
    layout, outcomes = cells.layout, Outcomes.blank(cells.size)
    outcomes.others.update(cells.faults)
    for shape, names in zip(PRIVATE, private_columns(layout.names), strict=True):
        for row in (
            RecordGroup([cells.objects(names)], keys=tuple(names)).fitting(shape.when)
            if names
            else ()
        ):
            outcomes.others[row] = shape.reason
    outcomes.texts = _texts(cells.column(layout.text))
    if layout.id is not None:
        outcomes.ids = _ids(cells.column(layout.id), outcomes)
    if layout.time is not None:
        outcomes.times = cells.column(layout.time)
    if with_objects or keeper:
        outcomes.objects = cells.objects(layout.names)
    if keeper:
        keeper.keep(outcomes, [outcomes.objects], outcomes.objects)
    return outcomes.check()


def _texts(cells: list[Any]) -> list[str]:
    texts = cells if set(map(type, cells)) == {str} else list(map(_text_of, cells))
    for row in compress(count(), map(str.startswith, texts, repeat(('"', "b'", 'b"')))):
        texts[row] = _unescaped(texts[row])
    return texts


def _text_of(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if cell is None else str(cell)


def _unescaped(text: str) -> str:
    """Scripts save a post as Python's bytes, b'\\xe0…', and twarc as a JSON string, "\\u0996…"."""
    # No character takes more than 16 to write.
    if len(text) <= 16 * MAX_POST_CHARACTERS:
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            if re.fullmatch(r"""b'([^'\\]|\\.)*+'|b"([^"\\]|\\.)*+\"""", text):
                return str(ast.literal_eval(text).decode())
            if text[0] == '"' and "\\" in text:
                return msgspec.json.decode(text, type=str)
    return text


def _ids(cells: list[Any], outcomes: Outcomes) -> list[Any]:
    kinds = set(map(type, cells))
    if kinds == {int}:
        return cells
    if kinds == {str} and "+" not in "".join(cells):
        return list(map(str.strip, cells, repeat(' \t\xa0"')))
    for row, cell in enumerate(cells):
        if isinstance(cell, float):
            rounded, cells[row] = cell >= 1e15, cell if cell == cell else None
        else:
            cells[row] = _text_of(cell).strip(' \t\xa0"')
            rounded = bool(_ROUNDED.fullmatch(cells[row]))
        if rounded:
            outcomes.others.setdefault(row, _ROUNDED_ID)
    return cells
