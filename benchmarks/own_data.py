"""What `motamot train` makes of a user's posts: `python -m benchmarks.own_data DATA`."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks.accuracy import header, row
from benchmarks.peer_models import train_fasttext
from benchmarks.peers.records import prepared
from motamot import Classifier
from motamot.files.corpus import read_corpus
from motamot.model.predictions import LABELS
from motamot.reports.evaluation.scores import accuracy, macro_recall
from motamot.tools.suggest import suggest

Pairs = Sequence[tuple[str, str]]
# Which posts are labelled moves the result by more than the ways of picking them do.
DRAWS = 4


class Scores(NamedTuple):
    accuracy: float
    macro_recall: float

    def __str__(self) -> str:
        return f"{self.accuracy:.3f} / {self.macro_recall:.3f}"


def pairs(data: Path, *names: str) -> Pairs:
    corpus = read_corpus([data / f"{name}.jsonl" for name in names])
    shuffled = list(zip(corpus.texts, corpus.labels, strict=True))
    random.Random(0).shuffle(shuffled)
    return shuffled


def scores(given: Sequence[str | None], test: Pairs) -> Scores:
    truth = [LABELS.index(label) for _, label in test]
    chosen = [LABELS.index(label) if label else -1 for label in given]
    return Scores(accuracy(truth, chosen), macro_recall(truth, chosen))


def judge(bundle: Path | None, test: Pairs) -> Scores:
    results = Classifier.load(bundle).classify(text for text, _ in test)
    return scores([result.label for result in results], test)


def train(posts: Pairs, folder: Path, *options: object) -> tuple[Path, float, float]:
    """The bundle that the command writes, and its seconds on the clock and of CPU."""
    file, out = folder / "posts.jsonl", folder / "bundle"
    file.write_text("".join(json.dumps({"text": a, "label": b}) + "\n" for a, b in posts))
    command = [sys.executable, "-m", "motamot", "train", file, "--out", out, *options]
    start, before = time.monotonic(), sum(os.times()[2:4])
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return out, time.monotonic() - start, sum(os.times()[2:4]) - before


def fasttext_models(posts: Pairs, folder: Path) -> list[Any]:
    texts, labels = zip(*posts, strict=True)
    return [
        train_fasttext(kind, texts * repeats, labels * repeats, folder)
        for kind, repeats in (("subwords", 1), ("subwords", 3), ("words", 1), ("words", 3))
    ]


def best_fasttext(models: Sequence[Any], test: Pairs) -> Scores:
    """The best on the test itself, which can only flatter it."""
    texts, tried = [prepared(text) for text, _ in test], []
    for model in models:
        given, _ = model.predict(texts)
        tried.append(scores([label.removeprefix("__label__") for (label,) in given], test))
    return max(tried)


def plain(data: Path, folder: Path) -> None:
    header("20,000 posts of", "seconds (of CPU)", "`motamot train`", "fastText")
    bengali = pairs(data, "bn-posts/train", "bn-extra/comments", "bn-extra/cricket-restaurant")
    bengali_tests = {
        "Bengali, on the rest": bengali[20_000:],
        "Bengali, on bn-posts": pairs(data, "bn-posts/test"),
    }
    for posts, tests in (
        (pairs(data, "en-tweets/train")[:20_000], {"English": pairs(data, "en-tweets/test")}),
        (bengali[:20_000], bengali_tests),
    ):
        bundle, seconds, cpu = train(posts, folder)
        cost, peers = f"{seconds:.0f} ({cpu:.0f})", fasttext_models(posts, folder)
        for name, test in tests.items():
            row(name, cost, judge(bundle, test), best_fasttext(peers, test))


def fine_tuning(data: Path, folder: Path) -> None:
    """On a corpus that the bundled model never learnt from, with habits of its own."""
    header("labels", "as it is", "`--from default`", "with `--unlabelled`", "picked by `suggest`")
    posts = pairs(data, "bn-extra/comments")
    test, rest = posts[:3000], posts[3000:]
    base, more = ("--from", "default"), folder / "more.txt"

    def one_draw(count: int, seed: int) -> list[Scores]:
        pool = random.Random(seed).sample(rest, 7000)
        texts = [" ".join(text.split()) for text, _ in pool]
        more.write_text("\n".join(texts))
        runs = (
            (pool[:count], base),
            (pool[:count], (*base, "--unlabelled", more)),
            ([pool[index] for index in suggest(Classifier.load(), texts, count)], base),
        )
        return [judge(train(chosen, folder, *options)[0], test) for chosen, options in runs]

    for count in (300, 2000):
        means = np.mean([one_draw(count, seed) for seed in range(DRAWS)], axis=0)
        row(f"{count:,}", judge(None, test), *map(Scores._make, means))


def second_opinion(data: Path, folder: Path) -> None:
    """The comments draw the lines in another way, so they are background."""
    options = [
        *("--dev", data / "bn-posts/dev.jsonl", "--background", data / "bn-extra/comments.jsonl"),
        *("--second-opinion", "FacebookAI/xlm-roberta-large", "--teacher-cache", "build/teachers"),
    ]
    bundle, _, _ = train(pairs(data, "bn-posts/train"), folder, *options)
    header("test", "`--second-opinion`")
    row("bn-posts/test", judge(bundle, pairs(data, "bn-posts/test")))


PARTS = {part.__name__: part for part in (plain, fine_tuning, second_opinion)}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(data: Path, only: tuple[str, ...]) -> None:
    """Print the tables of docs/training.md, as accuracy / macro-recall."""
    for name in only or (plain.__name__, fine_tuning.__name__):
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](data, Path(folder))


if __name__ == "__main__":
    main()
