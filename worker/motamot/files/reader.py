"""Any file to batches of posts, in constant memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from motamot.files.delimited import read_delimited
from motamot.files.documents import split_documents
from motamot.files.formats import format_by_name, format_by_start
from motamot.files.keys import field_paths
from motamot.files.source import Source, line_blocks
from motamot.files.table import BATCH_ROWS, Cells, table_posts
from motamot.records.batch import Posts
from motamot.records.decoder import Decoder
from motamot.records.limits import MAX_RECORD_BYTES
from motamot.records.paths import Keeper
from motamot.records.settings import FileFormat, FileSettings, PostSettings


@dataclass(frozen=True, slots=True)
class Chunk:
    """Some of a file's rows. The posts' origins, notices and rejects index these."""

    file: str
    posts: Posts
    where: Callable[[int], str]
    """Names a row as a message would: "posts.csv, row 3 (line 4)"."""
    share_read: float | None
    columns: Sequence[str] | None = None
    """A table's column names."""
    types: Mapping[str, Any] = field(default_factory=dict)
    records: Sequence[bytes] | None = None
    """The rows as JSON, if a worker with default settings would find the same posts in them."""

    def problems(self) -> list[str]:
        hints = {"invalid_utf8": ". Name the file's encoding with --encoding"}
        return [
            f"{self.where(reject.index)}: {reject.detail}{hints.get(reject.reason, '')}"
            for reject in self.posts.rejects
        ]


def read_files(
    paths: Sequence[Path],
    settings: FileSettings,
    *,
    keep: tuple[str, ...] = (),
    with_fields: bool = False,
) -> Iterator[Chunk]:
    """Raises MotamotError for a file that cannot be read on; a bad row is only a reject."""
    for path in paths:
        with closing(Source(path, settings.encoding)) as source:
            prefix = f"{source.name}:" if len(paths) > 1 else ""
            yield from _File(source, settings, prefix, keep, with_fields).chunks()


def read_json(path: Path) -> Iterator[tuple[list[bytes], Callable[[int], str]]]:
    """Batches of a JSON file's records, unread, and the place of each."""
    with closing(Source(path, "utf-8")) as source:
        file = _File(source, FileSettings(), "", (), False)
        kind, batches = file._batches(format_by_name(source))
        first = 1
        for batch in batches:
            yield batch, file._where("record" if kind == "json" else "line", first)
            first += len(batch)


@dataclass(frozen=True, slots=True)
class _File:
    source: Source
    settings: FileSettings
    prefix: str
    keep: tuple[str, ...]
    with_fields: bool

    def chunks(self) -> Iterator[Chunk]:
        source, settings = self.source, self.settings
        match named := settings.input_format or format_by_name(source):
            case "csv" | "tsv":
                cells = read_delimited(source, settings, "," if named == "csv" else "\t")
                return self._table(cells, "line")
            case "xlsx":
                from motamot.files.workbook import read_workbook

                return self._table(read_workbook(source, settings), "sheet row")
            case "parquet":
                from motamot.files.parquet import read_parquet

                whole = self.with_fields or bool(self.keep)
                return self._table(read_parquet(source, settings, whole=whole), "")
            case _:
                return self._records(named)

    def _place(self, first: int) -> Callable[[int], str]:
        prefix = self.prefix
        return lambda index: f"{prefix}{first + index}"

    def _where(
        self, unit: str, first: int, lines: Sequence[int] | None = None, line_unit: str = ""
    ) -> Callable[[int], str]:
        def where(index: int) -> str:
            line = f" ({line_unit} {lines[index]})" if lines else ""
            return f"{self.source.name}, {unit} {first + index}{line}"

        return where

    def _table(self, batches: Iterable[Cells], line_unit: str) -> Iterator[Chunk]:
        keeper = Keeper(self.keep) if self.keep else None
        first = 1
        for cells in batches:
            yield Chunk(
                self.source.name,
                table_posts(cells, self._place(first), keeper, self.with_fields),
                self._where("row", first, cells.lines, line_unit),
                cells.share_read or self.source.share_read(),
                cells.layout.names,
                cells.types,
            )
            first += cells.size

    def _batches(self, named: FileFormat | None) -> tuple[FileFormat, Iterator[list[bytes]]]:
        blocks, start = self.source.blocks(), b""
        for block in blocks:
            start += block
            if b"\n" in start.lstrip() or len(start) > MAX_RECORD_BYTES:
                break
        kind = named if named == "text" else format_by_start(start, named, self.source)
        blocks = chain([start], blocks)
        batches = (
            split_documents(blocks, self.source.name) if kind == "json" else line_blocks(blocks)
        )
        return kind, batches

    def _records(self, named: FileFormat | None) -> Iterator[Chunk]:
        kind, batches = self._batches(named)
        decoder, first = None, 1
        for batch in batches:
            if decoder is None:
                text, id_ = (
                    (None, None)
                    if kind == "text"
                    else field_paths(batch, self.settings, self.source.name)
                )
                settings = PostSettings(
                    input_format="text" if kind == "text" else "json",
                    text_field=text,
                    id_field=id_,
                    keep=self.keep,
                )
                usual = kind != "text" and text is id_ is None
                decoder = Decoder(settings, with_fields=self.with_fields)
            if kind == "text":
                batch = [line.rstrip(b"\r\n") for line in batch]
            for at in range(0, len(batch), BATCH_ROWS):
                records = batch[at : at + BATCH_ROWS]
                yield Chunk(
                    self.source.name,
                    decoder.decode(records, self._place(first)),
                    self._where("record" if kind == "json" else "line", first),
                    self.source.share_read(),
                    records=records if usual else None,
                )
                first += len(records)
