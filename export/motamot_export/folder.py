"""Puts a bundle on disk, whole or not at all."""

import shutil
import tempfile
from pathlib import Path

import msgspec

from motamot.errors import SettingsError
from motamot.model.bundle import CARD, GRAPH, LEXICON, MANIFEST, NAMES, VOCABULARY, Bundle, contents
from motamot.model.classifier import Classifier
from motamot_export.card import model_card
from motamot_export.checkpoint import Provenance


def check_destination(out: Path) -> None:
    """Refuse, before any long work, a place where writing would destroy something else."""
    if out.exists() and not out.is_dir():
        raise SettingsError(f"--out {out} is a file. Give a folder for the bundle.")
    found = {entry.name for entry in out.iterdir()} if out.exists() else set()
    others = found - {MANIFEST, GRAPH, VOCABULARY, NAMES, LEXICON, CARD}
    if others or (found and not found >= {MANIFEST, GRAPH}):
        raise SettingsError(
            f"--out {out} holds {min(others or found)!r}, which is not part of a bundle and would "
            "be lost. Give a new folder, or one that holds only a bundle."
        )
    out.resolve().parent.mkdir(parents=True, exist_ok=True)


def write_bundle(bundle: Bundle, provenance: Provenance, out: Path) -> None:
    """Write beside `out`, load what was written, and only then rename it into place."""
    check_destination(out)
    out = out.resolve()
    files = contents(bundle.graph, bundle.lists) | {
        MANIFEST: msgspec.json.format(msgspec.json.encode(bundle.manifest)) + b"\n",
        CARD: model_card(bundle, provenance).encode(),
    }
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        new.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        Classifier.load(new)
        if out.exists():
            shutil.copymode(out, new)
            out.rename(old)
        try:
            new.rename(out)
        finally:
            if old.exists() and not out.exists():
                old.rename(out)
