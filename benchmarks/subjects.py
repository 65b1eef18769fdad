"""Scores the label of each subject against the whole post's: `python -m benchmarks.subjects`."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.accuracy import header, row
from motamot import Classifier
from motamot.model.predictions import LABELS
from motamot.reports.evaluation.scores import DECLINED, Confusion
from motamot.subjects.mentions import Subjects

ROOT = Path(__file__).parent.parent
TWO_BRANDS = ROOT / "tests/model/two-brands.tsv"
WRITTEN = ROOT / "training/motamot_training/bundled/written"

# Each post, and the right label for each of its subjects.
Cases = dict[str, dict[str, str]]


def read_brands(path: Path) -> Cases:
    """Rows that end in a post and `Name=label;Name=label`."""
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    return {
        cells[-2]: dict(pair.strip().rsplit("=", 1) for pair in cells[-1].split(";"))
        for cells in rows
        if len(cells) > 1 and "=" in cells[-1] and not cells[0].startswith("# ")
    }


def read_targets(path: Path) -> Cases:
    cases: Cases = defaultdict(dict)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            cases[case["text"]][case["target"]] = case["label"]
    return cases


def score(classifier: Classifier, name: str, cases: Cases, show_errors: bool) -> None:
    """A post's own targets are its subjects. One that is not found counts as wrong."""
    truth, own, whole, missed = [], [], [], 0
    for text, wanted in cases.items():
        matchable = {target: [] for target in wanted if any(map(str.isalnum, target))}
        columns = Subjects(matchable or {name: []}).columns(classifier, [text])
        labels = columns["subject_labels"][0] or {}
        missed += len(wanted.keys() - columns["subjects"][0])
        truth += wanted.values()
        own += map(labels.get, wanted)
        whole += columns["label"] * len(wanted)
        if show_errors and labels != wanted:
            wrong = [
                f"{k}: {labels.get(k)}, not {v}" for k, v in wanted.items() if labels.get(k) != v
            ]
            click.echo(f"{text}\t{'; '.join(wrong)}", err=True)
    ours, posts = (Confusion.of(_numbers(truth), _numbers(given)) for given in (own, whole))
    figures = ours.accuracy(), posts.accuracy(), ours.macro_f1(), posts.macro_f1()
    row(name, len(truth), missed, *map(float, figures))


def _numbers(labels: list[str | None]) -> np.ndarray:
    return np.array([LABELS.index(label) if label else DECLINED for label in labels])


@click.command()
@click.argument("data", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="default", help="default, accurate or a bundle's folder.")
@click.option("--tuning", is_flag=True, help="Score the files that the rules were tuned on.")
@click.option("--most", type=int, help="Take at most this many posts of each file.")
@click.option("--errors", is_flag=True, help="List the posts that come out wrong, on stderr.")
def main(data: Path | None, model: str, tuning: bool, most: int | None, errors: bool) -> None:
    """DATA is the folder that holds `targets/`; without it, only model-written posts are scored."""
    classifier = Classifier.load(model)
    written = sorted(WRITTEN.glob("*-brands.tsv")) if tuning else [TWO_BRANDS]
    sets = {path.stem: read_brands(path) for path in written}
    for corpus in ("mams", "dong") if data else ():
        name = f"{corpus}-{'train' if tuning else 'test'}"
        sets[name] = read_targets(data / "targets" / f"{name}.jsonl.gz")
    header("posts", "labels", "not found", "accuracy", "the post's", "macro-F1", "the post's")
    for name, cases in sets.items():
        score(classifier, name, dict(list(cases.items())[:most]), errors)


if __name__ == "__main__":
    main()
