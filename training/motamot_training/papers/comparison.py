"""Trains systems on the same posts, and scores them on the same posts."""

import time
from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np

from motamot.errors import MotamotError
from motamot.reports.evaluation.answers import class_numbers
from motamot.reports.evaluation.figures import MEASURES
from motamot.reports.evaluation.scores import Confusion
from motamot.reports.evaluation.tables import NAMES
from motamot.reports.table import Table
from motamot_training.data.dataset import Dataset, LabelledPosts, first_sightings, prepare
from motamot_training.papers.names import SystemName
from motamot_training.papers.systems import SYSTEMS, Trial

Note = Callable[[str], None]


class Run(msgspec.Struct, frozen=True):
    seconds: float
    """CPU time of training."""
    predicted: list[list[int]]
    """For each test set."""


class Spread(msgspec.Struct, frozen=True):
    mean: float
    sd: float | None
    runs: list[float]

    @classmethod
    def of(cls, values: Iterable[float]) -> "Spread":
        runs = list(values)
        sd = round(float(np.std(runs, ddof=1)), 4) if len(runs) > 1 else None
        return cls(round(float(np.mean(runs)), 4), sd, [round(run, 4) for run in runs])

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.sd is None else f" ± {self.sd:.3f}")


class Standing(msgspec.Struct, frozen=True):
    system: SystemName
    runs: int
    accuracy: Spread
    macro_f1: Spread
    macro_recall: Spread
    seconds: float


def training_posts(
    posts: LabelledPosts, tests: Sequence[LabelledPosts], most: int | None, note: Note
) -> LabelledPosts:
    """Distinct posts that no test holds, and a fixed sample of them if there are over `most`."""
    seen: set[str] = set()
    first_sightings([text for test in tests for text in test.texts], seen)
    kept = first_sightings(posts.texts, seen)
    if not kept:
        raise MotamotError("every training post is also a test post. Give a separate test file.")
    if dropped := len(posts) - len(kept):
        note(f"dropped {dropped:,} training posts: copies of test or other posts, or without words")
    if most is not None and len(kept) > most:
        note(f"sampled {most:,} of {len(kept):,} training posts")
        kept = sorted(np.random.default_rng(0).choice(kept, most, replace=False).tolist())
    chosen = posts.take(kept)
    # Too few posts, or one label, is refused now and not when the first network's turn comes.
    prepare(Dataset(train=chosen), seed=0, note=lambda _: None)
    return chosen


def answerable(test: LabelledPosts, train: LabelledPosts, note: Note) -> LabelledPosts:
    """No system can give a label that it never saw, as with neutral posts after two-class data."""
    known = set(train.labels)
    kept = test.take([index for index, label in enumerate(test.labels) if label in known])
    unseen = " and ".join(sorted(set(test.labels) - known))
    if not kept:
        raise MotamotError(f"every test post is {unseen}, and no training post is.")
    if unseen:
        note(
            f"left out {len(test) - len(kept):,} {unseen} test posts: no training post is {unseen}"
        )
    return kept


def seeds_for(system: SystemName, seeds: int) -> range:
    return range(seeds if SYSTEMS[system].random else 1)


def run(system: SystemName, trial: Trial, tests: Sequence[LabelledPosts]) -> Run:
    start = time.process_time()
    predict = SYSTEMS[system].fit(trial)
    return Run(time.process_time() - start, [predict(test.texts).tolist() for test in tests])


def standing(
    system: SystemName, runs: Sequence[Run], test: LabelledPosts, test_number: int = 0
) -> Standing:
    truth = class_numbers(test.labels)
    tables = [Confusion.of(truth, each.predicted[test_number]) for each in runs]
    scores = {name: Spread.of(map(float, map(of, tables))) for name, of in MEASURES.items()}
    seconds = round(float(np.mean([each.seconds for each in runs])), 1)
    return Standing(system=system, runs=len(runs), seconds=seconds, **scores)


def table(title: str, standings: Sequence[Standing]) -> Table:
    header = ["system", "runs", *(NAMES[name] for name in MEASURES), "CPU seconds a run"]
    rows = [
        [of.system, str(of.runs), *(str(getattr(of, name)) for name in MEASURES), f"{of.seconds}"]
        for of in standings
    ]
    return Table(title, [header, *rows])
