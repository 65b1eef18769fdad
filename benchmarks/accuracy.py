"""Scores a model on the test sets: `python -m benchmarks.accuracy DATA [--model accurate]`."""

import csv
from collections import Counter
from pathlib import Path
from typing import Any

import click
import msgspec
import numpy as np

from motamot import Classifier
from motamot.model.bands import SIDES
from motamot.model.predictions import LABELS, STRENGTHS
from motamot.reports.evaluation.scores import DECLINED, Confusion, calibration_error
from motamot_training.bundled.garbling import garbled

WRITTEN_TESTS = Path(__file__).parents[1] / "tests" / "model"
BY_PEOPLE = ("unseen/bn-youtube", "unseen/en-airline", "en-tweets/test", "bn-posts/test")
Rows = list[dict[str, Any]]


def row(*cells: object) -> None:
    click.echo(
        "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |"
    )


def header(*cells: str) -> None:
    click.echo()
    row(*cells)
    click.echo("|---" * len(cells) + "|")


def read(data: Path, name: str) -> Rows:
    return msgspec.json.Decoder().decode_lines((data / f"{name}.jsonl").read_bytes())


def read_written(name: str) -> Rows:
    with (WRITTEN_TESTS / f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def labelled(classifier: Classifier, rows: Rows) -> Rows:
    """Each row, with its prediction as `given`."""
    results = classifier.classify(each["text"] for each in rows)
    return [each | {"given": result} for each, result in zip(rows, results, strict=True)]


def share(values: Any) -> float:
    return float(np.mean(list(values)))


def right(rows: Rows) -> float:
    return share(each["given"].label == each["label"] for each in rows)


def label_row(name: str, rows: Rows) -> None:
    truth = np.array([LABELS.index(each["label"]) for each in rows])
    results = [each["given"] for each in rows]
    given = np.array([LABELS.index(r.label) if r.label else DECLINED for r in results])
    table, confidence = Confusion.of(truth, given), np.array([r.confidence for r in results], float)
    row(
        *(name, len(rows), float(table.accuracy()), float(table.macro_recall())),
        calibration_error(confidence, truth == given),
        f"{share(r.reason == 'unsupported_language' for r in results):.1%}",
        f"{share(r.complaint for r in results):.1%}",
    )


def label_header() -> None:
    header(
        "test", "posts", "accuracy", "macro-recall", "calibration error", "declined", "complaints"
    )


def people(classifier: Classifier, data: Path) -> None:
    label_header()
    for name in BY_PEOPLE:
        rows = labelled(classifier, read(data, name))
        label_row(name, rows)
        if "airline" in name:
            label_row("its negative posts", [each for each in rows if each["label"] == "negative"])


def rated(classifier: Classifier, data: Path) -> None:
    rows = labelled(classifier, read(data, "rated/test"))
    label_header()
    label_row("rated/test", rows)
    for prefix in ("bn-", "bnlatn-", "en-"):
        label_row(
            f"sources {prefix}*", [each for each in rows if each["source"].startswith(prefix)]
        )
    flags = Counter((each["complaint"], each["given"].complaint) for each in rows)
    found, mistaken = 2 * flags[True, True], flags[True, False] + flags[False, True]
    sided = [each for each in rows if each["given"].strength]
    toward = [(each, SIDES[each["given"].label]) for each in sided]
    header(
        "complaint F1", "score against its label", *(f"{s}: share, mean rating" for s in STRENGTHS)
    )
    bands = (
        [each["rating"] * side for each, side in toward if each["given"].strength == strength]
        for strength in STRENGTHS
    )
    row(
        found / (found + mistaken),
        f"{share(each['given'].score * side < 0 for each, side in toward):.1%}",
        *(f"{len(band) / len(sided):.0%}, {share(band):.2f}" for band in bands),
    )


def graded(classifier: Classifier, data: Path) -> None:
    header("test", "Pearson", "strong")
    for name in ("graded/en-test", "graded/bn-test"):
        rows = labelled(classifier, read(data, name))
        # A declined post has no score, and counts as having claimed the middle.
        pairs = [(each["given"].score or 0.0, each["valence"]) for each in rows]
        strong = share(e["given"].strength == "strong" for e in rows if e["given"].strength)
        row(name, float(np.corrcoef(np.transpose(pairs))[0, 1]), f"{strong:.0%}")


def ordinary(classifier: Classifier, data: Path) -> None:
    rows = labelled(classifier, read_written("ordinary-posts"))
    header("ordinary posts", "accuracy")
    row("all", right(rows))
    for column in ("writing", "kind"):
        for value in dict.fromkeys(each[column] for each in rows):
            row(value, right([each for each in rows if each[column] == value]))
    urgent = [each["given"].strength == "strong" for each in rows if each["kind"] == "urgent"]
    row("urgent posts that are strong", share(urgent))


def swaps(classifier: Classifier, data: Path) -> None:
    """A sentence is steady under a word if that gives it the label that most words give it."""
    words, names = read_written("swap-words"), set(classifier.pipeline.lists.names)
    outcomes = []
    for frame in read_written("swaps"):
        fitting = [
            w["word"]
            for w in words
            if (w["writing"], w["slot"]) == (frame["writing"], frame["slot"])
        ]
        given = classifier.columns([frame["text"].format(word) for word in fitting])["label"]
        ((usual, _),) = Counter(given).most_common(1)
        listed = [set(tokens) <= names for tokens in classifier.pipeline.tokeniser.words(fitting)]
        outcomes += [
            (on, label == frame["label"], label == usual)
            for on, label in zip(listed, given, strict=True)
        ]
    header("swapped word", "sentences", "right", "steady")
    for name, kinds in (("any", (True, False)), ("listed", (True,)), ("unlisted", (False,))):
        _, correct, steady = zip(*(each for each in outcomes if each[0] in kinds), strict=True)
        row(name, len(correct), share(correct), share(steady))


def declined(classifier: Classifier, data: Path) -> None:
    groups: dict[str, list[str]] = {}
    for each in read(data, "other-languages/test"):
        groups.setdefault(each["language"], []).append(each["text"])
    groups["Hindi"] = [each["text"] for each in read(data, "hi-sail/test")]
    unseen = [each["text"] for name in BY_PEOPLE[:2] for each in read(data, name)]
    groups["garbled"] = garbled(unseen, 400, seed=0)
    header("posts", "declined")
    for name, texts in groups.items():
        row(name, f"{share(result.label is None for result in classifier.classify(texts)):.1%}")


PARTS = {part.__name__: part for part in (rated, ordinary, swaps, graded, declined, people)}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="default", help="`default`, `accurate` or a bundle's folder.")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(data: Path, model: str, only: tuple[str, ...]) -> None:
    """Print the figures of docs/accuracy.md for the corpora in DATA."""
    classifier = Classifier.load(model)
    click.echo(classifier.version)
    for name in only or PARTS:
        PARTS[name](classifier, data)


if __name__ == "__main__":
    main()
