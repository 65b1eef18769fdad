"""Where `label` writes: standard output, or a file that appears only once it is complete."""

import gzip
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from motamot.errors import SettingsError
from motamot.files.source import STDIN, format_suffix
from motamot.files.writers import WRITERS, Writer


@contextmanager
def open_output(path: Path | None, inputs: Sequence[Path]) -> Iterator[Writer]:
    suffix = format_suffix(path) if path else ""
    if suffix not in WRITERS:
        known = ", ".join(filter(None, WRITERS))
        raise SettingsError(f"cannot write {suffix} files. Give the output one of: {known}")
    with open_destination(path, inputs) as file, closing(WRITERS[suffix](file)) as writer:
        yield writer


@contextmanager
def open_destination(path: Path | None, inputs: Sequence[Path]) -> Iterator[BinaryIO]:
    """Standard output for None or `-`. Never one of `inputs`. Gzipped if its name says so."""
    path = None if path == STDIN else path
    _refuse_to_overwrite(path, inputs)
    if path is None:
        yield sys.stdout.buffer
    elif path.suffix.lower() == ".gz":
        with _replacing(path) as file, gzip.GzipFile(path.stem, "wb", 6, file) as zipped:
            yield cast(BinaryIO, zipped)
    else:
        with _replacing(path) as file:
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
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A run that fails leaves an earlier output as it was, and no half of a new one."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise SettingsError(f"cannot write {path}: there is no folder {path.parent}")
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
