"""Any file to batches of posts, in constant memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from motamot.errors import SettingsError
from motamot.files.delimited import read_delimited
from motamot.files.documents import split_documents
from motamot.files.formats import SCRIPT_OPENING, format_by_name, format_by_start
from motamot.files.names import listing
from motamot.files.source import InputFile, line_blocks
from motamot.files.table import Cells, read_cells
from motamot.records.batch import PostBatch
from motamot.records.decoder import Decoder
from motamot.records.fields import Keeper
from motamot.records.outcomes import MAX_RECORD_BYTES
from motamot.records.parsing import TEXT_ADVICE
from motamot.records.settings import FileFormat, FileSettings, PostSettings
from motamot.records.times import UNREAD_TIMES

Where = Callable[[int], str]
"""Names a row as a message would: "posts.csv, row 3 (line 4)"."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """Some of a file's rows. The posts' origins, notices and rejects index these."""

    file: str
    posts: PostBatch
    where: Where
    share_read: float | None
    columns: Sequence[str] | None = None
    """A table's column names."""
    types: Mapping[str, Any] = field(default_factory=dict)
    records: Sequence[bytes] | None = None
    """The rows as JSON, if a worker with default settings would find the same posts in them."""

    def problems(self) -> list[str]:
        lines = []
        for index, reason, detail in self.posts.rejects:
            if reason == "invalid_utf8":
                detail += ". Name the file's encoding with --encoding"
            elif self.posts.ids:
                # A line of prose among records does not make the file plain text.
                detail = detail.removesuffix(TEXT_ADVICE)
            lines.append(f"{self.where(index)}: {detail}")
        return lines


def read_files(
    paths: Sequence[Path],
    settings: FileSettings,
    *,
    keep: tuple[str, ...] = (),
    with_objects: bool = False,
) -> Iterator[Chunk]:
    """Raises MotamotError for a file that cannot be read on; a bad row is only a reject."""
    for path in paths:
        with closing(InputFile(path, settings.encoding)) as file:
            prefix = f"{file.name}:" if len(paths) > 1 else ""
            yield from _FileReader(file, settings, prefix, keep, with_objects).chunks()


def split_records(
    file: InputFile, named: FileFormat | None
) -> Iterator[tuple[FileFormat, list[bytes], int, Where]]:
    """For a file that is no table: its format, records, the first's number, and their places."""
    blocks, start = file.blocks(), b""
    for block in blocks:
        start += block
        if b"\n" in start.lstrip() or len(start) > MAX_RECORD_BYTES:
            break
    if named != "text":
        start = SCRIPT_OPENING.sub(b"", start)
    kind = named if named == "text" else format_by_start(start, named, file.name)
    blocks, first = chain([start], blocks), 1
    for records in split_documents(blocks, file.name) if kind == "json" else line_blocks(blocks):
        yield kind, records, first, _where(file, "record" if kind == "json" else "line", first)
        first += len(records)


def _where(
    file: InputFile, unit: str, first: int, lines: Sequence[int] | None = None, line_unit: str = ""
) -> Where:
    def where(index: int) -> str:
        line = f" ({line_unit} {lines[index]})" if lines else ""
        return f"{file.name}, {unit} {first + index}{line}"

    return where


@dataclass(frozen=True, slots=True)
class _FileReader:
    file: InputFile
    settings: FileSettings
    prefix: str
    keep: tuple[str, ...]
    with_objects: bool

    def chunks(self) -> Iterator[Chunk]:
        file, settings = self.file, self.settings
        match named := settings.input_format or format_by_name(file):
            case "csv" | "tsv":
                cells = read_delimited(file, settings, "," if named == "csv" else "\t")
                return self._table(cells, "line")
            case "xlsx":
                from motamot.files.workbook import read_workbook

                return self._table(read_workbook(file, settings), "sheet row")
            case "parquet":
                from motamot.files.parquet import read_parquet

                whole = self.with_objects or bool(self.keep)
                return self._table(read_parquet(file, settings, whole=whole), "")
            case _:
                return self._records(named)

    def _place(self, first: int) -> Callable[[int], str]:
        prefix = self.prefix
        return (lambda index: f"{prefix}{first + index}") if prefix else lambda at: str(first + at)

    def _table(self, batches: Iterable[Cells], line_unit: str) -> Iterator[Chunk]:
        file, keeper = self.file, Keeper(self.keep) if self.keep else None
        first, warned = 1, False
        for cells in batches:
            names = cells.layout.names
            for path in keeper.paths if keeper else ():
                if not {path, path.partition(".")[0]}.intersection(names):
                    raise SettingsError(
                        f"{file.name} has no column {path!r}, only {listing(names)}. Check --keep"
                    )
            posts = read_cells(cells, keeper, self.with_objects).batch(self._place(first))
            if posts.has_unread_times and not warned:
                file.warn(UNREAD_TIMES)
                warned = True
            where = _where(file, "row", first, cells.lines, line_unit)
            share = cells.share_read or file.share_read()
            yield Chunk(file.name, posts, where, share, names, cells.types)
            first += cells.size

    def _records(self, named: FileFormat | None) -> Iterator[Chunk]:
        file, decoder = self.file, None
        fields: Any = {
            f: getattr(self.settings, f) for f in ("text_field", "id_field", "time_field")
        }
        for kind, records, first, where in split_records(file, named):
            if decoder is None:
                form: Any = "text" if kind == "text" else "json"
                settings = PostSettings(input_format=form, keep=self.keep, **fields)
                decoder = Decoder(settings, with_objects=self.with_objects)
            if kind == "text":
                records = [line.rstrip(b"\r\n") for line in records]
            posts = decoder.decode(records, self._place(first))
            for option, line in decoder.unseen().items():
                # A pipe may have sent only one post yet, and a kept field may be a rare one.
                if not file.is_pipe and not option.startswith("--keep"):
                    raise SettingsError(f"{file.name}: {line}")
            usual = kind != "text" and set(fields.values()) == {None}
            yield Chunk(
                file.name, posts, where, file.share_read(), records=records if usual else None
            )
        for line in decoder.warnings() if decoder else ():
            file.warn(line)
