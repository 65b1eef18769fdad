"""A table's rows to posts, whatever the table's format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from motamot.files.layout import Layout
from motamot.records.batch import Checked, Draft, Posts, settle
from motamot.records.outcomes import BadRecord
from motamot.records.paths import Keeper
from motamot.records.post import checked_text, exact_id
from motamot.records.times import iso_time

BATCH_ROWS = 2_000
# What a spreadsheet makes of a long id.
_ROUNDED = re.compile(r"\d[.,]\d+[Ee]\+\d\d")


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


def table_posts(
    cells: Cells, place: Callable[[int], str], keeper: Keeper | None, with_fields: bool
) -> Posts:
    layout, draft = cells.layout, Draft.blank(cells.size)
    texts = cells.column(layout.text)
    ids = list(map(place, range(cells.size))) if layout.id is None else cells.column(layout.id)
    if layout.time is not None:
        times = cells.column(layout.time)
        draft.times[:] = times if _all_of(str, times) else map(iso_time, times)
    if with_fields or keeper:
        rows = zip(*map(cells.column, range(len(layout.names))), strict=True)
        draft.fields[:] = [dict(zip(layout.names, row, strict=True)) for row in rows]
    if not keeper:
        draft.texts[:] = texts if _all_of(str, texts) else map(_text_of, texts)
        if _all_of(int, ids):
            draft.ids[:] = map(str, ids)
        elif _all_of(str, ids) and "+" not in "".join(ids):
            draft.ids[:] = map(str.strip, ids)

    def read(index: int) -> list[Checked]:
        if index in cells.faults:
            raise cells.faults[index]
        id_, fields = _id_of(ids[index]) or place(index), draft.fields[index]
        source = keeper.copy(fields) if keeper else None
        text = checked_text(_text_of(texts[index]))
        return [Checked(id_, text, draft.times[index], source, fields)]

    return settle(draft, read)


def _all_of(kind: type, values: list[Any]) -> bool:
    return set(map(type, values)) == {kind}


def _text_of(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if cell is None else str(cell)


def _id_of(cell: object) -> str | None:
    if isinstance(cell, float) and cell != cell:
        return None
    if not isinstance(cell, int | float):
        cell = _text_of(cell).strip()
    if _ROUNDED.fullmatch(cell) if isinstance(cell, str) else type(cell) is float and cell >= 1e15:
        raise BadRecord(
            "bad_id",
            "the id was saved as a rounded number, and has lost digits. Save that column as text, "
            "or pass --id-field '' to number the rows instead",
        )
    return exact_id(cell)
