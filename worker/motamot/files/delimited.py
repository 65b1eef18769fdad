"""CSV and TSV, split by the standard library. One broken row does not swallow the next."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from motamot.delimiters import sniff_delimiter
from motamot.files.layout import HEAD_ROWS, Layout, find_header, lay_out
from motamot.files.source import InputFile, line_blocks
from motamot.files.table import Cells
from motamot.records.outcomes import MAX_RECORD_BYTES, TOO_LARGE, BadRecord
from motamot.records.settings import FileSettings

Row = list[str]

_DELIMITERS = ",;\t|"
# In a table of one column a comma is part of the post.
_NO_DELIMITER = "\x1f"
# A quotation that is still open after this many characters began with a stray mark.
_MAX_OPEN_CHARACTERS = 2 << 20


def read_delimited(file: InputFile, settings: FileSettings, usual: str) -> Iterator[Cells]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    blocks = map(_decoded, line_blocks(file.blocks()))
    lines: list[str] = []
    clean = True
    for block, is_clean in blocks:
        lines, clean = lines + block, clean and is_clean
        # A pipe is owed an answer as soon as it has sent a header and a post.
        if len(lines) >= HEAD_ROWS or (file.is_pipe and sum(map(bool, map(str.strip, lines))) > 1):
            break
    head_lines = lines[:HEAD_ROWS]
    delimiter = _delimiter(head_lines, settings, usual)
    head, ends = _head(head_lines, delimiter)
    if not any(cell.strip() for row in head for cell in row):
        return
    found = find_header(head, settings)
    if not _is_utf8("".join(head[found[1]] if found else next(filter(any, head)))):
        raise file.wrong_encoding()
    layout, above = lay_out(head, settings, file)
    skipped = ends[above - 1] if above else 0
    splitter = _Splitter(layout, delimiter, head[above - 1] if above else None, skipped + 1)
    for block, is_clean in chain([(lines[skipped:], clean)], blocks):
        yield from splitter.feed(block, is_clean)
    yield from splitter.feed([], True, last=True)


def _decoded(lines: list[bytes]) -> tuple[list[str], bool]:
    try:
        return list(map(bytes.decode, lines)), True
    except UnicodeDecodeError:
        return [line.decode(errors="surrogateescape") for line in lines], False


def _head(lines: list[str], delimiter: str) -> tuple[list[Row], list[int]]:
    """The first rows, loosely split, and the line on which each ends."""
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    short = (line if len(line) < MAX_RECORD_BYTES // HEAD_ROWS else "\n" for line in lines)
    reader = csv.reader(short, delimiter=delimiter, quoting=quoting, skipinitialspace=True)
    rows = [([cell.strip('"') for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in rows], [end for _, end in rows]


def _delimiter(lines: list[str], settings: FileSettings, usual: str) -> str:
    """The one that reveals a header, else the one that gives rows of an even width."""

    def score(head: list[Row]) -> int:
        if found := find_header(head, settings):
            return 1 + found[0]
        widths = Counter(len(row) for row in head if row)
        return any(width > 1 and count >= 0.8 * widths.total() for width, count in widths.items())

    best = sniff_delimiter(lines, usual + _DELIMITERS, score, lambda *both: _head(*both)[0])
    if best is None:
        return usual if usual == "\t" or settings.text_field != "1" else _NO_DELIMITER
    head = _head(lines, best)[0]
    found = find_header(head, settings)
    return _NO_DELIMITER if found and len(head[found[1]]) == 1 else best


class _Splitter:
    def __init__(self, layout: Layout, delimiter: str, header: Row | None, line: int) -> None:
        self._layout = layout
        self._width = len(layout.names)
        # In a table of one column, a row like the header may be a post.
        self._header = header if self._width > 1 else None
        named = [at for at, name in enumerate(header or layout.names) if name.strip()]
        self._least = max([*named, layout.text]) + 1
        self._delimiter = delimiter
        self._line = line
        self._pending: list[str] = []
        self._clean = True

    def feed(self, lines: list[str], clean: bool, *, last: bool = False) -> Iterator[Cells]:
        lines = self._pending + lines
        rows, starts = self._regular(lines) if clean and self._clean else ([], [0])
        done, faults = starts.pop(), {}
        damaged = not _is_utf8("".join(lines[done:]))
        for end, row in self._rows(lines, done, last):
            if isinstance(row, list):
                row = self._fitted(row, damaged)
            if isinstance(row, BadRecord):
                faults[len(rows)], row = row, [""] * self._width
            if row:
                rows.append(row)
                starts.append(done)
            done = end
        numbers = [self._line + start for start in starts]
        self._pending, self._clean, self._line = lines[done:], not damaged, self._line + done
        if rows:
            yield Cells.of_rows(self._layout, rows, numbers, faults)

    def _reader(self, lines: Any) -> Any:
        # A space may come before a quotation mark, as in: 1, "a, b"
        padded = self._delimiter != "\t"
        return csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=padded)

    def _regular(self, lines: list[str]) -> tuple[list[Row], list[int]]:
        """The rows up to the first broken quotation, unless one of them needs a closer look.

        Also the line on which each starts, and then the line after the last.
        """
        reader = self._reader(lines)
        rows: list[Row] = []
        starts = [0]
        with suppress(csv.Error):
            for row in reader:
                rows.append(row)
                starts.append(reader.line_num)
        text = self._layout.text
        regular = (
            set(map(len, rows)) == {self._width}
            and all([row[text].strip() for row in rows])  # noqa: C419
            and self._header not in rows
            and (self._delimiter != "\t" or starts[-1] == len(rows))
        )
        return (rows, starts) if regular else ([], [0])

    def _rows(
        self, lines: list[str], start: int, last: bool
    ) -> Iterator[tuple[int, Row | BadRecord]]:
        """Each row and the line after it. Stops at a row that may go on in the next block."""
        while start < len(lines):
            base = start
            reader = self._reader(map(lines.__getitem__, range(base, len(lines))))
            try:
                for row in reader:
                    end = base + reader.line_num
                    if end > start + 1 and not self._is_one_row(row, lines[start:end]):
                        break
                    yield end, row
                    start = end
                else:
                    return
            except csv.Error as error:
                still_open = "end of data" in str(error) and not last
                if still_open and sum(map(len, lines[start:])) <= _MAX_OPEN_CHARACTERS:
                    return
            # A stray mark. The lines that it would swallow are rows, and the last may open another.
            end = max(base + reader.line_num - 1, start + 1)
            yield from enumerate(map(self._alone, lines[start:end]), start + 1)
            start = end

    def _is_one_row(self, row: Row, lines: list[str]) -> bool:
        """Not if these lines are rows in their own right, between two stray quotation marks."""
        gaps = (line.count("\t") for line in lines if not line.isspace())
        separate = self._delimiter == "\t" and min(gaps) >= self._width - 1
        return len(row) >= self._least and not separate

    def _alone(self, line: str) -> Row | BadRecord:
        """Its quotation marks may be part of the post, as in a TSV with no quoting."""
        if len(line) > MAX_RECORD_BYTES:
            return TOO_LARGE
        with suppress(csv.Error):
            return list(next(self._reader([line])))
        row = line.rstrip("\r\n").split(self._delimiter)
        if self._delimiter in ("\t", _NO_DELIMITER) or (
            len(row) == self._width and line.count('"') % 2 == 0
        ):
            return row
        return BadRecord("bad_row", "a quotation mark is not closed, or is not doubled")

    def _fitted(self, row: Row, damaged: bool) -> Row | BadRecord:
        """Empty for a blank row, or for the header again, as where files were joined."""
        if not any(map(str.strip, row)) or row == self._header:
            return []
        if damaged and not _is_utf8("".join(row)):
            return BadRecord("invalid_utf8", "not UTF-8")
        if len(row) == self._width:
            return row
        if len(row) < self._least or any(map(str.strip, row[self._width :])):
            return BadRecord(
                "bad_row",
                f"the table has {self._width} columns, and this row {len(row)}. "
                "A cell that holds the separator or a line break needs quotation marks",
            )
        return (row + [""] * self._width)[: self._width]


def _is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
