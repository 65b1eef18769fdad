"""Excel workbooks, read by openpyxl."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from motamot.errors import MotamotError, SettingsError
from motamot.files.layout import HEAD_ROWS, lay_out
from motamot.files.names import listing
from motamot.files.source import Source
from motamot.files.table import BATCH_ROWS, Cells
from motamot.records.settings import FileSettings

# A workbook's strings are all held in memory.
MAX_UNPACKED_BYTES = 2 << 30
# openpyxl has no error of its own for a damaged file: it passes on whatever it runs into.
_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError),
    *(LookupError, SyntaxError, TypeError, ValueError),
)


def read_workbook(source: Source, settings: FileSettings) -> Iterator[Cells]:
    file = source.seekable()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise MotamotError(f"{source.name} unpacks to over 2 GiB. Save it as CSV")
        # openpyxl warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from _read_sheet(_sheet(workbook, settings.sheet, source.name), settings, source.name)
    except _DAMAGED as error:
        raise MotamotError(
            f"{source.name} is not a readable .xlsx workbook ({error}). "
            "Save it again as .xlsx, without a password"
        ) from None


def _sheet(workbook: Any, asked: str | None, file: str) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if not sheets:
        raise MotamotError(f"{file} has no sheet of cells")
    if asked is None:
        used = [title for title, sheet in sheets.items() if next(_rows(sheet), None)]
        if len(used) > 1:
            raise SettingsError(f"{file} has the sheets {listing(used)}. Choose with --sheet")
        return sheets[used[0]] if used else workbook.worksheets[0]
    for title, sheet in sheets.items():
        if title.strip().casefold() == asked.strip().casefold():
            return sheet
    raise SettingsError(f"{file} has no sheet {asked!r}, only {listing(list(sheets))}")


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    # Some programs record a wrong size for the sheet, and openpyxl would stop at it.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        row = [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
        if any(map(str.strip, _spelled(row))):
            yield number, row


def _spelled(row: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def _read_sheet(sheet: Any, settings: FileSettings, file: str) -> Iterator[Cells]:
    rows = _rows(sheet)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return
    width = max(at for _, row in head for at, cell in enumerate(row, 1) if cell is not None)
    spelled = [_spelled((row + [None] * width)[:width]) for _, row in head]
    layout, above = lay_out(spelled, settings, file)
    header = head[above - 1][1] if above else None
    body = ((number, row) for number, row in chain(head[above:], rows) if row != header)
    while batch := list(islice(body, BATCH_ROWS)):
        padded = [row + [None] * (width - len(row)) for _, row in batch]
        yield Cells.of_rows(layout, padded, [number for number, _ in batch], {})
