"""Trains the peers' models, once, on posts that the bundled model learns from too."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.peers.records import prepared
from motamot.files.corpus import read_corpus

# Chosen on the dev sets: these were both more accurate and faster than wider or longer ones.
_FASTTEXT = {"dim": 16, "minCount": 2, "thread": 1, "verbose": 0}
_KINDS = {
    "subwords": {"minn": 3, "maxn": 5, "bucket": 200_000, "epoch": 3, "lr": 0.3},
    "words": {"epoch": 5, "lr": 0.05},
}
# The in-domain Bengali counts three times, and so do the scarce English negatives.
_FILES = (
    *["bn-posts/train"] * 3,
    "bn-extra/comments",
    "bn-extra/cricket-restaurant",
    "bn-latin/train",
)


def train_fasttext(kind: str, texts: Sequence[str], labels: Sequence[str], folder: Path) -> Any:
    import fasttext

    lines = folder / "fasttext.txt"
    pairs = zip(texts, labels, strict=True)
    lines.write_text("".join(f"__label__{b} {prepared(a)}\n" for a, b in pairs), "utf-8")
    return fasttext.train_supervised(str(lines), **_FASTTEXT, **_KINDS[kind])


def fasttext_model(kind: str, data: Path, folder: Path) -> Path:
    path = folder / f"fasttext-{kind}.bin"
    if not path.exists():
        partial = path.with_suffix(".partial")
        train_fasttext(kind, *zip(*_examples(data), strict=True), folder).save_model(str(partial))
        partial.replace(path)
    return path


def paper_models(data: Path, folder: Path) -> Path:
    path = folder / "papers.pickle"
    if not path.exists():
        from benchmarks.peers.paper_models import PaperModels

        PaperModels.fit(*map(list, zip(*_examples(data), strict=True))).save(path)
    return path


def _examples(data: Path) -> list[tuple[str, str]]:
    bengali = read_corpus([data / f"{name}.jsonl" for name in _FILES])
    english = read_corpus([data / "en-tweets/train.jsonl"])
    pairs = list(zip(english.texts, english.labels, strict=True))
    pairs += [pair for pair in pairs if pair[1] == "negative"] * 2
    pairs += zip(bengali.texts, bengali.labels, strict=True)
    random.Random(0).shuffle(pairs)
    return [(prepared(text), label) for text, label in pairs]
