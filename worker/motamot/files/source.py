"""A file or standard input, as UTF-8 bytes."""

import codecs
import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from motamot.errors import MotamotError, SettingsError
from motamot.printable import printable
from motamot.records.outcomes import MAX_RECORD_BYTES

STDIN = Path("-")
_BLOCK_BYTES = 1 << 19
_COMPRESSIONS = {".gz": "gzip", ".zst": "Zstandard"}


def format_suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


class InputFile:
    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        try:
            "".encode(encoding)
            self._encoding = codecs.lookup(encoding).name
        except LookupError:
            raise SettingsError(f"--encoding {encoding} is not an encoding") from None
        self.name = "stdin" if path == STDIN else os.fsencode(path).decode(errors="replace")
        self._compression = _COMPRESSIONS.get(path.suffix.lower())
        self.suffix = format_suffix(path)
        self._owned = path != STDIN
        self._file = path.open("rb") if self._owned else cast(io.BufferedReader, sys.stdin.buffer)
        self._size = _regular_size(self._file) if self._owned else None
        self.is_pipe = self._size is None

    def close(self) -> None:
        if self._owned:
            self._file.close()

    def warn(self, line: str) -> None:
        print(printable(f"warning: {self.name}: {line}"), file=sys.stderr)

    def share_read(self) -> float | None:
        return self._file.tell() / self._size if self._size else None

    def seekable(self) -> BinaryIO:
        """For the formats that keep their index at the end."""
        if self._size and not self._compression:
            return self._file
        return io.BytesIO(b"".join(self._raw_blocks()))

    def blocks(self) -> Iterator[bytes]:
        """From a pipe, whatever has arrived."""
        blocks = self._raw_blocks()
        if self._encoding not in ("utf-8", "utf-8-sig"):
            blocks = map(str.encode, codecs.iterdecode(blocks, self._encoding))
        try:
            first = next(blocks, b"")
            # A post may hold a NUL, but only UTF-16 and binary files are full of them.
            if first.count(0, 0, 4096) > 8 or first[:2] in (
                b"\xff\xfe",
                b"\xfe\xff",
                b"\x1f\x8b",
                b"(\xb5",
            ):
                raise self.wrong_encoding()
            yield first.removeprefix(codecs.BOM_UTF8)
            yield from blocks
        except UnicodeError:
            raise self.wrong_encoding() from None

    def wrong_encoding(self) -> MotamotError:
        return MotamotError(
            f"{self.name} is not {self._encoding} text. Name its encoding, such as --encoding "
            "utf-16 or cp1252; or, if it is not text, give it its usual extension"
        )

    def _raw_blocks(self) -> Iterator[bytes]:
        stream = gzip.GzipFile(fileobj=self._file) if self._compression == "gzip" else self._file
        read = stream.read1 if self.is_pipe else stream.read
        try:
            blocks = iter(lambda: read(_BLOCK_BYTES), b"")
            yield from _unpacked(blocks) if self._compression == "Zstandard" else blocks
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise MotamotError(
                f"{self.name} is not a whole {self._compression} file: {error}"
            ) from None


def _unpacked(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """zstandard's own reader takes a file that is cut off for a short one."""
    import zstandard

    # Reddit's dumps are packed with the largest window that there is.
    unpacker = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    frame, ready = unpacker.decompressobj(), bytearray()
    # In small pieces, since each may unpack to 32,000 times its size.
    for piece in (block[at : at + 512] for block in blocks for at in range(0, len(block), 512)):
        while piece:
            frame = unpacker.decompressobj() if frame.eof else frame
            try:
                ready += frame.decompress(piece)
            except zstandard.ZstdError as error:
                raise EOFError(error) from None
            piece = frame.unused_data
        while len(ready) >= _BLOCK_BYTES:
            yield bytes(ready[:_BLOCK_BYTES])
            del ready[:_BLOCK_BYTES]
    if not frame.eof:
        raise EOFError("it is cut off")
    yield bytes(ready)


def _regular_size(file: BinaryIO) -> int | None:
    status = os.fstat(file.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def line_blocks(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Whole lines, with their ends. An endless line is cut short, though still over the limit."""
    partial = bytearray()
    for block in blocks:
        # Not str.splitlines, which also splits at U+2028 and others that posts do hold.
        lines = block.splitlines(True) if b"\r" in block else io.BytesIO(block).readlines()
        if partial.endswith(b"\r") and lines and lines[0] != b"\n":
            lines.insert(0, b"")
        tail = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        if lines:
            lines[0] = bytes(partial) + lines[0]
            partial.clear()
            yield lines
        if len(partial) <= MAX_RECORD_BYTES:
            partial += tail
    if partial:
        yield [bytes(partial)]
