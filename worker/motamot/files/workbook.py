"""Excel workbooks, read by openpyxl."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from motamot.errors import MotamotError, SettingsError
from motamot.files.layout import HEAD_ROWS, lay_out
from motamot.files.names import listing
from motamot.files.source import InputFile
from motamot.files.table import BATCH_BYTES, BATCH_ROWS, Cells
from motamot.records.settings import FileSettings

# A workbook's strings are all held in memory.
MAX_UNPACKED_BYTES = 2 << 30
# Blank columns keep their place up to here. Past it they only lead to a stray cell.
_NUMBERED_COLUMNS = 64
# openpyxl has no error of its own for a damaged file: it passes on whatever it runs into.
_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError),
    *(LookupError, SyntaxError, TypeError, ValueError),
)

FilledRow = tuple[int, dict[int, Any]]
"""A row's number, and its cells that hold anything, by column from 0."""


def read_sheet(path: Path) -> list[tuple[int, list[str]]]:
    """For a small workbook with one sheet in use: the number and the text of each filled row."""
    with closing(InputFile(path)) as file:
        rows = list(_filled_rows(file, None, "Save each as a file of its own"))
    columns = _columns(rows)
    return [(number, [str(row.get(at, "")).strip() for at in columns]) for number, row in rows]


def read_workbook(file: InputFile, settings: FileSettings) -> Iterator[Cells]:
    filled = _filled_rows(file, settings.sheet, "Choose with --sheet")
    if not (head := list(islice(filled, HEAD_ROWS))):
        return
    columns = _columns(head)
    spelled = [[str(row.get(at, "")) for at in columns] for _, row in head]
    layout, above = lay_out(spelled, settings, file)
    header = head[above - 1][1] if above and len(columns) > 1 else None
    known: set[int] | None = set(columns)
    rows, numbers, size = list[list[Any]](), list[int](), 0
    for number, row in chain(head[above:], filled):
        if known and not row.keys() <= known:
            file.warn(
                f"sheet row {number} has cells beyond the table's columns, which are not read"
            )
            known = None
        if row != header and not row.keys().isdisjoint(columns):
            rows.append(list(map(row.get, columns)))
            numbers.append(number)
            size += 8 * len(columns) + sum(len(cell) for cell in row.values() if type(cell) is str)
        if len(rows) == BATCH_ROWS or size > BATCH_BYTES:
            yield Cells.of_rows(layout, rows, numbers, {})
            rows, numbers, size = [], [], 0
    if rows:
        yield Cells.of_rows(layout, rows, numbers, {})


def _columns(rows: list[FilledRow]) -> list[int]:
    used = set[int]().union(*(row for _, row in rows))
    return sorted(used.union(range(max((at for at in used if at < _NUMBERED_COLUMNS), default=0))))


def _filled_rows(file: InputFile, sheet: str | None, remedy: str) -> Iterator[FilledRow]:
    content = file.seekable()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
            raise MotamotError(f"{file.name} unpacks to over 2 GiB. Save it as CSV")
        # openpyxl warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        yield from _rows(_sheet(workbook, sheet, file.name, remedy))
    except _DAMAGED as error:
        raise MotamotError(
            f"{file.name} is not a readable .xlsx workbook ({error}). "
            "Save it again as .xlsx, without a password"
        ) from None


def _sheet(workbook: Any, asked: str | None, file: str, remedy: str) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if not sheets:
        raise MotamotError(f"{file} has no sheet of cells")
    if asked is None:
        used = [title for title, sheet in sheets.items() if next(_rows(sheet), None)]
        if len(used) > 1:
            raise SettingsError(f"{file} has the sheets {listing(used)}. {remedy}")
        return sheets[used[0]] if used else workbook.worksheets[0]
    for title, sheet in sheets.items():
        if title.strip().casefold() == asked.strip().casefold():
            return sheet
    raise SettingsError(f"{file} has no sheet {asked!r}, only {listing(list(sheets))}")


def _rows(sheet: Any) -> Iterator[FilledRow]:
    # Some programs record a wrong size for the sheet, and openpyxl would stop at it.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        row = {
            at: unescape(cell) if isinstance(cell, str) else cell
            for at, cell in enumerate(cells)
            if cell is not None
        }
        if any(str(cell).strip() for cell in row.values()):
            yield number, row
