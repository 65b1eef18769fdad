"""Writes tables. In a spreadsheet, a post stays text and never runs."""

import codecs
import csv
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from motamot.errors import MotamotError
from motamot.records.fields import encode_json
from motamot.records.names import TEXT

_EXCEL_ROWS = 1_048_576
_EXCEL_EXACT = 10**15
# Excel skips leading blanks when it looks for a formula. A plain number cannot be one.
FORMULA = re.compile(r"[\t\r]|\s*(?![-+]?\d+([.,]\d+)?([eE][-+]?\d+)?\Z)[-=+@＝＋－＠]")


class TableWriter(Protocol):
    def add(self, columns: Sequence[Sequence[Any]]) -> None: ...

    def close(self) -> None: ...


class DelimitedWriter:
    def __init__(
        self, file: BinaryIO, header: Sequence[str], types: Sequence[Any], delimiter: str
    ) -> None:
        self._file, self._delimiter = file, delimiter
        # Without this mark Excel reads the file in the system's code page, and garbles Bengali.
        file.write(codecs.BOM_UTF8)
        self.add([[name] for name in header])

    def add(self, columns: Sequence[Sequence[Any]]) -> None:
        text = io.StringIO()
        rows = zip(*map(_inert, columns), strict=True)
        csv.writer(text, delimiter=self._delimiter).writerows(rows)
        self._file.write(text.getvalue().encode())

    def close(self) -> None:
        self._file.flush()


def _inert(column: Sequence[Any]) -> Iterable[Any]:
    kinds = set(map(type, column)) - {type(None)}
    if kinds <= {int, float}:
        return column
    cells: Sequence[Any] = _all_spelled(column)
    defused = {cell: f"'{cell}" for cell in filter(FORMULA.match, filter(None, set(cells)))}
    return map(defused.get, cells, cells) if defused else cells


def _all_spelled(column: Sequence[Any]) -> Sequence[str | None]:
    kinds = set(map(type, column)) - {type(None)}
    if kinds == {bool}:
        return list(map({True: "true", False: "false"}.get, column))
    return column if kinds <= {str} else list(map(_spelled, column))


def _spelled(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    return encode_json(value).decode() if isinstance(value, dict | list | bool) else str(value)


class ExcelWriter:
    def __init__(self, file: BinaryIO, header: Sequence[str], types: Sequence[Any]) -> None:
        import xlsxwriter

        self._file, self._scratch = file, tempfile.TemporaryDirectory(prefix="motamot-")
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": self._scratch.name}
        self._book = xlsxwriter.Workbook(Path(self._scratch.name, "book"), options)
        self._bold = self._book.add_format({"bold": True})
        self._dated = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._header = header
        self._new_page()

    def _new_page(self) -> None:
        self._page, self._row = self._book.add_worksheet(), 1
        self._page.freeze_panes(1, 0)
        for at, name in enumerate(self._header):
            self._page.set_column(at, at, 60 if TEXT.knows(name) else 20)
            self._write_text(0, at, name, self._bold)

    def add(self, columns: Sequence[Sequence[Any]]) -> None:
        for row in zip(*columns, strict=True):
            if self._row == _EXCEL_ROWS:
                self._new_page()
            for at, value in enumerate(row):
                if value is None:
                    continue
                if type(value) is bool:
                    self._page.write_boolean(self._row, at, value)
                elif type(value) in (int, float) and abs(value) < _EXCEL_EXACT:
                    self._page.write_number(self._row, at, value)
                elif isinstance(value, date) and not getattr(value, "tzinfo", None):
                    self._page.write_datetime(self._row, at, value, self._dated)
                elif text := _spelled(value):
                    self._write_text(self._row, at, text)
            self._row += 1

    def _write_text(self, row: int, at: int, text: str, style: Any = None) -> None:
        # xlsxwriter takes a string within these tags for its own rich text, and copies it raw.
        disguised = text.startswith("<r>") and text.endswith("</r>")
        self._page.write_string(row, at, f"{text} " if disguised else text, style)

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        with self._scratch:
            # Packing a large workbook takes a while, which a failed run should not.
            if sys.exception() is None:
                try:
                    self._book.close()
                except FileCreateError as error:
                    raise error.args[0] from None
                with Path(self._book.filename).open("rb") as book:
                    shutil.copyfileobj(book, self._file)


class ParquetWriter:
    """`types` has an Arrow type or its name for each column, or None to write it as strings."""

    def __init__(self, file: BinaryIO, header: Sequence[str], types: Sequence[Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self._typed = [kind is not None for kind in types]
        self._schema = pa.schema(zip(header, (kind or "string" for kind in types), strict=True))
        self._writer = pq.ParquetWriter(file, self._schema)

    def add(self, columns: Sequence[Sequence[Any]]) -> None:
        import pyarrow as pa

        values = [
            column if typed else _all_spelled(column)
            for column, typed in zip(columns, self._typed, strict=True)
        ]
        try:
            self._writer.write_batch(pa.record_batch(values, schema=self._schema))
        except (pa.ArrowException, OverflowError):
            raise MotamotError(
                "the files' columns differ in type, so they cannot share one Parquet output"
            ) from None

    def close(self) -> None:
        self._writer.close()


TABLE_WRITERS: dict[str, Callable[[BinaryIO, Sequence[str], Sequence[Any]], TableWriter]] = {
    ".csv": partial(DelimitedWriter, delimiter=","),
    ".tsv": partial(DelimitedWriter, delimiter="\t"),
    ".xlsx": ExcelWriter,
    ".parquet": ParquetWriter,
}
