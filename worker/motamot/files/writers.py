"""One writer for each output format. In a spreadsheet, a post stays text and never runs."""

import codecs
import csv
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time
from functools import partial
from typing import Any, BinaryIO

import msgspec

from motamot.errors import MotamotError
from motamot.files.names import TEXT
from motamot.files.reader import Chunk
from motamot.files.sheet import Sheet
from motamot.records.results import Result, encode_each, encode_lines

_EXCEL_ROWS = 1_048_576
_EXCEL_EXACT = 10**15
# Excel skips leading blanks when it looks for a formula. A plain number cannot be one.
_FORMULA = re.compile(r"[\t\r]|\s*(?![-+]?\d+([.,]\d+)?([eE][-+]?\d+)?\Z)[-=+@＝＋－＠]")
_to_json = msgspec.json.Encoder(enc_hook=str).encode


class Writer(ABC):
    needs_fields = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @abstractmethod
    def write(self, chunk: Chunk, results: list[Result]) -> None: ...

    def close(self) -> None:
        self._file.flush()

    def left_out(self) -> list[str]:
        """Input columns that first appeared after the header was written."""
        return []


class JsonLinesWriter(Writer):
    def write(self, chunk: Chunk, results: list[Result]) -> None:
        self._file.write(encode_lines(results))
        self._file.flush()


class JsonArrayWriter(Writer):
    _started = False

    def write(self, chunk: Chunk, results: list[Result]) -> None:
        if results:
            self._file.write(
                (b",\n" if self._started else b"[\n") + b",\n".join(encode_each(results))
            )
            self._started = True

    def close(self) -> None:
        self._file.write(b"\n]\n" if self._started else b"[]\n")


class _TableWriter(Writer):
    needs_fields = True
    _sheet: Sheet | None = None
    _empty: Chunk | None = None

    @abstractmethod
    def _start(self, sheet: Sheet, types: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def _add(self, columns: list[list[Any]]) -> None: ...

    def write(self, chunk: Chunk, results: list[Result]) -> None:
        if not results:
            self._empty = chunk
            return
        if self._sheet is None:
            self._sheet = Sheet(chunk, results)
            self._start(self._sheet, chunk.types)
        self._add(self._sheet.columns(chunk, results))

    def close(self) -> None:
        if self._sheet is None:
            self._start(Sheet(self._empty), {})

    def left_out(self) -> list[str]:
        return sorted(self._sheet.left_out) if self._sheet else []


class DelimitedWriter(_TableWriter):
    def __init__(self, file: BinaryIO, delimiter: str) -> None:
        super().__init__(file)
        self._delimiter = delimiter

    def _start(self, sheet: Sheet, types: Mapping[str, Any]) -> None:
        # Without this mark Excel reads the file in the system's code page, and garbles Bengali.
        self._file.write(codecs.BOM_UTF8)
        self._add([[name] for name in sheet.header])

    def _add(self, columns: list[list[Any]]) -> None:
        text = io.StringIO()
        rows = zip(*map(_inert, columns), strict=True)
        csv.writer(text, delimiter=self._delimiter).writerows(rows)
        self._file.write(text.getvalue().encode())


def _inert(column: list[Any]) -> Iterable[Any]:
    kinds = set(map(type, column)) - {type(None)}
    if kinds <= {int, float}:
        return column
    cells = column if kinds == {str} else list(map(_spelled, column))
    defused = {cell: f"'{cell}" for cell in filter(_FORMULA.match, filter(None, set(cells)))}
    return map(defused.get, cells, cells) if defused else cells


def _spelled(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    return _to_json(value).decode() if isinstance(value, dict | list | bool) else str(value)


class ExcelWriter(_TableWriter):
    def _start(self, sheet: Sheet, types: Mapping[str, Any]) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(self._file, {"constant_memory": True, "use_zip64": True})
        self._bold = self._book.add_format({"bold": True})
        self._dated = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._header = sheet.header
        self._new_page()

    def _new_page(self) -> None:
        self._page, self._row = self._book.add_worksheet(), 1
        self._page.freeze_panes(1, 0)
        for at, name in enumerate(self._header):
            self._page.set_column(at, at, 60 if TEXT.knows(name) else 20)
            self._write_text(0, at, name, self._bold)

    def _add(self, columns: list[list[Any]]) -> None:
        for row in zip(*columns, strict=True):
            if self._row == _EXCEL_ROWS:
                self._new_page()
            for at, value in enumerate(row):
                if type(value) in (int, float) and abs(value) < _EXCEL_EXACT:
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
        super().close()
        self._book.close()


class ParquetWriter(_TableWriter):
    """Columns keep their types if they came from Parquet, and are strings otherwise."""

    def _start(self, sheet: Sheet, types: Mapping[str, Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        numbers = {"confidence": pa.float64(), "score": pa.float64()}
        kinds = [*map(types.get, sheet.theirs), *map(numbers.get, sheet.ours)]
        self._typed = [kind is not None for kind in kinds]
        self._schema = pa.schema(zip(sheet.header, (k or pa.string() for k in kinds), strict=True))
        self._writer = pq.ParquetWriter(self._file, self._schema)

    def _add(self, columns: list[list[Any]]) -> None:
        import pyarrow as pa

        values = [
            column if typed else list(map(_spelled, column))
            for column, typed in zip(columns, self._typed, strict=True)
        ]
        try:
            self._writer.write_batch(pa.record_batch(values, schema=self._schema))
        except (pa.ArrowException, OverflowError):
            raise MotamotError(
                "the files' columns differ in type, so they cannot share one Parquet output"
            ) from None

    def close(self) -> None:
        super().close()
        self._writer.close()


WRITERS: dict[str, Callable[[BinaryIO], Writer]] = {
    **dict.fromkeys(("", ".jsonl", ".ndjson"), JsonLinesWriter),
    ".json": JsonArrayWriter,
    ".csv": partial(DelimitedWriter, delimiter=","),
    ".tsv": partial(DelimitedWriter, delimiter="\t"),
    ".xlsx": ExcelWriter,
    ".parquet": ParquetWriter,
}
