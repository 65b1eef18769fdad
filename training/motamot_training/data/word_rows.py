"""The rows of a word list or a dictionary, which often has comments and seldom a header."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import msgspec

from motamot.errors import MotamotError
from motamot.text.limits import MAX_POST_CHARACTERS

# Not "#blessed" or ";)", which are entries.
COMMENT = re.compile(r"(#|;|//)(\s|$|\1)")

Split = Callable[[str], list[str]]
Fitting = Callable[[list["Row"]], int]
"""How many of these rows make sense."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_rows(path: Path, fitting: Fitting) -> list[Row]:
    """The rows that hold anything. Text is split in the first way that makes half of them fit."""
    read = {".xlsx": _sheet, ".json": _mapping}.get(
        path.suffix.lower(), partial(_table, fitting=fitting)
    )
    return [row for row in read(path) if any(row.cells)]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MotamotError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _table(path: Path, fitting: Fitting) -> list[Row]:
    lines = {}
    for number, line in enumerate(_text(path).split("\n"), 1):
        if len(line) > MAX_POST_CHARACTERS:
            raise MotamotError(
                f"{path}, row {number}: over {MAX_POST_CHARACTERS:,} characters. "
                "Put each entry on a line of its own."
            )
        if line.strip() and not COMMENT.match(line.lstrip()):
            lines[number] = line

    def split(by: Split) -> list[Row]:
        return [Row(number, [cell.strip() for cell in by(line)]) for number, line in lines.items()]

    ways: list[Split] = [_by_tabs, *(partial(_by_mark, mark) for mark in ";|,=:"), _by_last_space]
    fit = (rows for rows in map(split, ways) if 2 * fitting(rows) >= len(rows))
    return next(fit, None) or split(_by_tabs)


def _by_tabs(line: str) -> list[str]:
    return line.split("\t")


def _by_mark(mark: str, line: str) -> list[str]:
    return next(csv.reader([line], delimiter=mark, skipinitialspace=True))


def _by_last_space(line: str) -> list[str]:
    return line.rsplit(maxsplit=1)


def _mapping(path: Path) -> Iterator[Row]:
    try:
        mapping = msgspec.json.decode(_text(path), type=dict[str, str | float | list[str]])
    except msgspec.DecodeError as error:
        raise MotamotError(f"{path} is not a JSON object of words: {error}") from None
    for number, (key, values) in enumerate(mapping.items(), 1):
        for value in values if isinstance(values, list) else [values]:
            yield Row(number, [key.strip(), str(value).strip()])


def _sheet(path: Path) -> Iterator[Row]:
    import openpyxl

    try:
        sheets = [list(sheet.values) for sheet in openpyxl.load_workbook(path, data_only=True)]
    except (BadZipFile, KeyError) as error:
        raise MotamotError(f"{path} is not a readable .xlsx workbook ({error}).") from None
    if sum(any(map(any, sheet)) for sheet in sheets) > 1:
        raise MotamotError(f"{path} has several sheets. Save each as a file of its own.")
    for sheet in sheets:
        for number, values in enumerate(sheet, 1):
            yield Row(number, ["" if value is None else str(value).strip() for value in values])
