"""Scores a bundle on the public test sets: `python -m benchmarks.accuracy DATA`."""

import random
from pathlib import Path

import click
import numpy as np

from motamot import Classifier
from motamot.files.corpus import read_columns, read_corpus, read_texts
from motamot.model.bands import SIDES
from motamot.model.predictions import LABELS, STRENGTHS, Prediction
from motamot.reports.evaluation.scores import DECLINED, Confusion, calibration_error

LABELLED = ("bn-posts", "en-tweets", "bn-latin", "bn-sail")
GRADED = ("graded/en-test", "graded/bn-test")
FOREIGN = ("other-languages/test", "hi-sail/test")
# Some that the model knows as names, and some that no list of ours holds.
LISTED_BRANDS = ("robi", "airtel", "samsung", "google", "amazon", "apple", "microsoft", "bkash")
OTHER_BRANDS = ("kodak", "siemens", "subaru", "fujitsu", "zorvex", "heineken", "rolex", "canon")


def row(*cells: object) -> None:
    click.echo(
        "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |"
    )


def header(*cells: str) -> None:
    click.echo()
    row(*cells)
    click.echo("|---" * len(cells) + "|")


def by_strength(results: list[Prediction], values: np.ndarray) -> list[str]:
    groups = [values[[result.strength == band for result in results]] for band in STRENGTHS]
    return [f"{group.mean():.2f} ({len(group):,})" if len(group) else "none" for group in groups]


def labelled_tables(classifier: Classifier, data: Path) -> None:
    header("test", "accuracy", "macro-F1", "macro-recall", "calibration error", "declined")
    bands = {}
    for name in LABELLED:
        corpus = read_corpus([data / name / "test.jsonl"])
        results = classifier.classify(corpus.texts)
        truth = np.array([LABELS.index(label) for label in corpus.labels])
        given = np.array([LABELS.index(r.label) if r.label else DECLINED for r in results])
        table = Confusion.of(truth, given)
        confidence = np.array([result.confidence for result in results], float)
        foreign = np.mean([result.reason == "unsupported_language" for result in results])
        scores = map(float, (table.accuracy(), table.macro_f1(), table.macro_recall()))
        row(f"`{name}`", *scores, calibration_error(confidence, truth == given), f"{foreign:.1%}")
        bands[name] = by_strength(results, truth == given)
    header("accuracy (posts)", *STRENGTHS)
    for name, cells in bands.items():
        row(f"`{name}`", *cells)


def graded_table(classifier: Classifier, data: Path) -> None:
    header("test", "Pearson", "declined", *STRENGTHS)
    for name in GRADED:
        columns = read_columns([data / f"{name}.jsonl"], ["valence"])
        results, valence = classifier.classify(columns["text"]), np.array(columns["valence"], float)
        # A declined post has no score, and counts as having claimed the middle.
        pearson = np.corrcoef([result.score or 0.0 for result in results], valence)[0, 1]
        toward = valence * [SIDES[result.label or "neutral"] for result in results]
        declined = np.mean([result.label is None for result in results])
        row(f"`{name}`", float(pearson), f"{declined:.1%}", *by_strength(results, toward))


def foreign_table(classifier: Classifier, data: Path) -> None:
    header("test", "declined as `unsupported_language`")
    for name in FOREIGN:
        results = classifier.classify(read_texts([data / f"{name}.jsonl"]))
        row(f"`{name}`", f"{np.mean([r.reason == 'unsupported_language' for r in results]):.1%}")


def brand_table(classifier: Classifier, data: Path) -> None:
    texts = read_texts([data / name / "test.jsonl" for name in ("bn-latin", "en-tweets")])
    posts = [words for text in texts if set(words := text.lower().split()) & set(LISTED_BRANDS)]
    before, chance = classifier.classify(map(" ".join, posts)), random.Random(0)
    header(f"brand swapped, in {len(posts)} posts, for", "labels changed")
    for kind, brands in (("a listed one", LISTED_BRANDS), ("an unlisted one", OTHER_BRANDS)):
        after = classifier.classify(
            " ".join(chance.choice(brands) if word in LISTED_BRANDS else word for word in words)
            for words in posts
        )
        row(
            kind, f"{np.mean([a.label != b.label for a, b in zip(after, before, strict=True)]):.1%}"
        )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", type=click.Path(path_type=Path), help="A bundle; by default, ours.")
def main(data: Path, model: Path | None) -> None:
    """Print the tables of docs/accuracy.md for the corpora in DATA."""
    classifier = Classifier.load(model)
    click.echo(classifier.version)
    for table in (labelled_tables, graded_table, foreign_table, brand_table):
        table(classifier, data)


if __name__ == "__main__":
    main()
