"""Where a command writes: standard output, or a file that appears only once it is complete."""

import gzip
import os
import signal
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from motamot.atomic import replacing
from motamot.errors import SettingsError
from motamot.files.source import STDIN, format_suffix
from motamot.files.writers import TABLE_WRITERS

_ARROW_TYPES: dict[frozenset[type], str] = {
    frozenset([int]): "int64",
    frozenset([float]): "double",
    frozenset([int, float]): "double",
    frozenset([bool]): "bool",
}


def output_suffix(path: Path | None, known: Collection[str] = TABLE_WRITERS) -> str:
    """Raises SettingsError for a format that cannot be written."""
    suffix = format_suffix(path) if path else ""
    if suffix not in known:
        choice = ", ".join(filter(None, known))
        raise SettingsError(f"cannot write {path}. End the output's name in one of: {choice}")
    return suffix


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], inputs: Sequence[Path] = ()
) -> None:
    """A table that fits in memory, in the format of `path`'s extension. Text stays text."""
    open_table = TABLE_WRITERS[output_suffix(path)]
    columns = list(zip(*rows, strict=True)) or [()] * len(header)
    kinds = (frozenset(map(type, column)) - {type(None)} for column in columns)
    types = [_ARROW_TYPES.get(kind) for kind in kinds]
    with open_destination(path, inputs) as file, closing(open_table(file, header, types)) as table:
        table.add(columns)


@contextmanager
def open_destination(path: Path | None, inputs: Sequence[Path]) -> Iterator[BinaryIO]:
    """Standard output for None or `-`. Never one of `inputs`. Compressed if its name says so."""
    path = None if path == STDIN else path
    _refuse_to_overwrite(path, inputs)
    if path is None:
        yield sys.stdout.buffer
    elif path.suffix.lower() == ".gz":
        with _whole_file(path) as file, gzip.GzipFile(path.stem, "wb", 6, file) as zipped:
            yield cast(BinaryIO, zipped)
    elif path.suffix.lower() == ".zst":
        import zstandard

        with _whole_file(path) as file, zstandard.open(file, "wb", closefd=False) as packed:
            yield packed
    else:
        with _whole_file(path) as file:
            yield file


def _refuse_to_overwrite(path: Path | None, inputs: Sequence[Path]) -> None:
    target = _identity(path, sys.stdout)
    for each in inputs:
        if target and target == _identity(None if each == STDIN else each, sys.stdin):
            name = "standard input" if each == STDIN else each
            raise SettingsError(f"the output is the same file as {name}. Write to another")


def _identity(path: Path | None, stream: object) -> tuple[int, int] | None:
    """The same for every name and link of a regular file."""
    with suppress(OSError, ValueError):
        status = path.stat() if path else os.fstat(cast(BinaryIO, stream).fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def _whole_file(path: Path) -> Iterator[BinaryIO]:
    """A run that fails leaves an earlier output as it was, and no half of a new one."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    if not path.resolve().parent.is_dir():
        raise SettingsError(f"cannot write {path}: there is no folder {path.parent}")
    with replacing(path) as partial, partial.open("xb") as file:
        yield file


@contextmanager
def stoppable() -> Iterator[None]:
    """A stop signal unwinds the stack, as Ctrl-C does, so that no partial file is left."""
    # Under nohup, a hang-up is ignored and must stay so.
    heeded = [
        it for it in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(it) == signal.SIG_DFL
    ]
    for number in heeded:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
