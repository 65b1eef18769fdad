"""Trains the peers' fastText, once, on the labelled posts that the bundled models learn from."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.peers.records import prepared
from motamot.atomic import replacing

Pairs = list[tuple[str, str]]

# Chosen on the dev sets: these were both more accurate and faster than wider or longer ones.
_FASTTEXT = {"dim": 16, "minCount": 2, "thread": 1, "verbose": 0}
KINDS = {
    "subwords": {"minn": 3, "maxn": 5, "bucket": 200_000, "epoch": 3, "lr": 0.3},
    "words": {"epoch": 5, "lr": 0.05},
}
# With all the labelled posts, fewer epochs did better on the dev sets.
_WITH_ALL = {"subwords": {"epoch": 2}, "words": {"epoch": 2, "lr": 0.1}}
_RATED_WEIGHT = 3
_BY_STARS = {1: "negative", 2: "negative", 3: "neutral", 4: "positive", 5: "positive"}


def train_fasttext(
    kind: str, texts: Sequence[str], labels: Sequence[str], folder: Path, **settings: object
) -> Any:
    import fasttext

    lines = folder / "fasttext.txt"
    pairs = zip(texts, labels, strict=True)
    lines.write_text("".join(f"__label__{b} {prepared(a)}\n" for a, b in pairs), "utf-8")
    return fasttext.train_supervised(str(lines), **_FASTTEXT | KINDS[kind] | settings)


def _labelled(data: Path) -> tuple[Pairs, Pairs]:
    """The model-labelled posts, and the rest, which people labelled."""
    from motamot_training.bundled import corpora
    from motamot_training.bundled.soft_targets import LABELLED_BY_PEOPLE
    from motamot_training.data.examples import label_of

    folder = corpora.Corpora(data)
    examples = *corpora.all_written(), *folder.rated("train"), *folder.further_rated()
    rated = {example.text: example.label for example in examples if example.label}
    by_people = {
        row["text"]: row.get("label") or _BY_STARS.get(row.get("stars"))
        for name in LABELLED_BY_PEOPLE
        for row in folder.rows(name)
    }
    for example in folder.labelled("en-extra/valence", 0):
        by_people.setdefault(example.text, label_of(round(example.rating)))
    rest = [(text, label) for text, label in by_people.items() if label and text not in rated]
    return list(rated.items()), rest


def fasttext_model(kind: str, data: Path, folder: Path) -> Path:
    path = folder / f"fasttext-{kind}.bin"
    if not path.exists():
        rated, by_people = _labelled(data)
        pairs = by_people + rated * _RATED_WEIGHT
        random.Random(0).shuffle(pairs)
        model = train_fasttext(kind, *zip(*pairs, strict=True), folder, **_WITH_ALL[kind])
        with replacing(path) as new:
            model.save_model(str(new))
    return path
