"""Writes a file or a folder whole, or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a free path of the same name, at which to make the file or folder.

    It takes the place and the permissions of `path` when the block ends. After an exception
    `path` is as it was, and nothing is left beside it. A link is followed, and stays a link.
    """
    target = path.resolve()
    with tempfile.TemporaryDirectory(".partial", f".{target.name[:40]}.", target.parent) as staging:
        new, old = Path(staging, target.name), Path(staging, f"~{target.name[:40]}")
        yield new
        if target.exists():
            shutil.copymode(target, new)
        try:
            # A rename replaces a file, but no folder that holds anything.
            if new.is_dir() and target.is_dir():
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
