"""The rows of a word list or a dictionary, which often has comments and seldom a header."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from motamot.delimiters import sniff_delimiter, split_rows
from motamot.errors import MotamotError
from motamot.text.limits import MAX_POST_CHARACTERS

# Not "#blessed" or ";)", which are entries.
COMMENT = re.compile(r"(#|;|//)(\s|$|\1)")

Fitting = Callable[[list["WordRow"]], int]
"""How many of these rows make sense."""


@dataclass(frozen=True, slots=True)
class WordRow:
    number: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_rows(path: Path, fitting: Fitting) -> list[WordRow]:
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


def _table(path: Path, fitting: Fitting) -> list[WordRow]:
    lines = {}
    for number, line in enumerate(_text(path).split("\n"), 1):
        if len(line) > MAX_POST_CHARACTERS:
            raise MotamotError(
                f"{path}, row {number}: over {MAX_POST_CHARACTERS:,} characters. "
                "Put each entry on a line of its own."
            )
        if line.strip() and not COMMENT.match(line.lstrip()):
            lines[number] = line

    def numbered(rows: list[list[str]]) -> list[WordRow]:
        return [
            WordRow(n, [cell.strip() for cell in row]) for n, row in zip(lines, rows, strict=True)
        ]

    def fits(rows: list[list[str]]) -> bool:
        return 2 * fitting(numbered(rows)) >= len(rows)

    texts = list(lines.values())
    return numbered(_split(texts, sniff_delimiter(texts, "\t;|,=: ", fits, _split) or "\t"))


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """Tabs come with no quoting, and a phrase may have spaces of its own."""
    if delimiter == " ":
        return [line.rsplit(maxsplit=1) for line in lines]
    return (
        [line.split("\t") for line in lines] if delimiter == "\t" else split_rows(lines, delimiter)
    )


def _mapping(path: Path) -> Iterator[WordRow]:
    try:
        mapping = msgspec.json.decode(_text(path), type=dict[str, str | float | list[str]])
    except msgspec.DecodeError as error:
        raise MotamotError(f"{path} is not a JSON object of words: {error}") from None
    for number, (key, values) in enumerate(mapping.items(), 1):
        for value in values if isinstance(values, list) else [values]:
            yield WordRow(number, [key.strip(), str(value).strip()])


def _sheet(path: Path) -> Iterator[WordRow]:
    from motamot.files.workbook import read_sheet

    return (WordRow(number, [cell.strip() for cell in cells]) for number, cells in read_sheet(path))
