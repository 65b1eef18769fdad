"""Puts a bundle on disk, whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from motamot.atomic import replacing
from motamot.errors import SettingsError
from motamot.model import bundle as names
from motamot.model.bundle import CARD, GRAPH, MANIFEST, Bundle, contents

_FILES = {MANIFEST, GRAPH, CARD, names.VOCABULARY, names.NAMES, names.LEXICON}
_FILES |= {names.ROLES, names.SUBWORDS, names.EMBEDDINGS}
_TRANSFORMER_GRAPH = re.compile(r"transformer-\d+\.onnx")


def check_destination(out: Path) -> None:
    """Refuse, before any long work, a place where writing would destroy something else."""
    if out.exists() and not out.is_dir():
        raise SettingsError(f"--out {out} is a file. Give a folder for the bundle.")
    found = {entry.name for entry in out.iterdir()} if out.exists() else set()
    others = {name for name in found - _FILES if not _TRANSFORMER_GRAPH.fullmatch(name)}
    if others or (found and not found >= {MANIFEST, GRAPH}):
        raise SettingsError(
            f"--out {out} holds {min(others or found)!r}, which is not part of a bundle and would "
            "be lost. Give a new folder, or one that holds only a bundle."
        )
    if out.resolve().is_mount():
        raise SettingsError(
            f"--out {out} is a mount point, which cannot be replaced in one step. "
            f"Give a folder inside it, such as {out / 'model'}."
        )
    out.resolve().parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A new folder beside `out`, which takes its place if the block ends without an error."""
    check_destination(out)
    with replacing(out) as new:
        new.mkdir()
        yield new


def write_files(folder: Path, bundle: Bundle, card: str) -> None:
    """All but the files of a second opinion."""
    files = contents(bundle.graph, bundle.lists) | {
        MANIFEST: msgspec.json.format(msgspec.json.encode(bundle.manifest)) + b"\n",
        CARD: card.encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
