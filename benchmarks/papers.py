"""The study behind docs/papers.md: `python -m benchmarks.papers DATA` prints its tables."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import click
import msgspec
import numpy as np

from motamot.files.corpus import Corpus, read_corpus
from motamot.reports.evaluation.answers import class_numbers
from motamot.reports.table import Table
from motamot_training.data.dataset import LabelledPosts
from motamot_training.data.word_lists import read_lexicon
from motamot_training.papers import comparison
from motamot_training.papers.comparison import Run
from motamot_training.papers.names import SystemName
from motamot_training.papers.systems import SYSTEMS, Trial
from motamot_training.papers.translation import Dictionary

LINEAR: tuple[SystemName, ...] = (
    "majority",
    "naive-bayes",
    "naive-bayes-negation",
    "svm",
    "svm-negation",
)
CLAIMS: tuple[tuple[SystemName, SystemName], ...] = (
    ("paper-cnn-tags", "dbn"),
    ("paper-cnn-tags", "paper-cnn"),
    ("svm", "naive-bayes"),
    ("svm-negation", "svm"),
    ("naive-bayes-negation", "naive-bayes"),
    ("default", "paper-cnn"),
    ("default", "svm"),
)
SMALL_CORPUS = 2_000

note = partial(click.echo, err=True)


@dataclass(frozen=True)
class Study:
    name: str
    train: LabelledPosts
    tests: Mapping[str, LabelledPosts]
    seeds: int
    lexicon: Mapping[str, str] = field(default_factory=dict)
    systems: Sequence[SystemName] = tuple(SYSTEMS)

    def seeds_for(self, system: SystemName) -> range:
        costly = system == "default" and len(self.train) > SMALL_CORPUS
        return comparison.seeds_for(system, 1 if costly else self.seeds)


def studies(data: Path) -> Iterator[Study]:
    """The samples and seeds are what one core does in about 15 minutes."""
    dictionary = Dictionary(data / "dictionary/en-bn.txt")

    def read(name: str) -> LabelledPosts:
        corpus = read_corpus([data / f"{name}.jsonl"])
        return LabelledPosts(corpus.texts, corpus.labels)

    def split(name: str, most: int | None = None) -> tuple[LabelledPosts, dict[str, LabelledPosts]]:
        note(name)
        test = read(f"{name}/test")
        train = comparison.training_posts(read(f"{name}/train"), [test], most, note)
        return train, {name: comparison.answerable(test, train, note)}

    def tags(name: str) -> Mapping[str, str]:
        return read_lexicon([data / "lexicons" / name])

    def translated(posts: LabelledPosts) -> LabelledPosts:
        ids = [""] * len(posts)
        done = dictionary.translate(Corpus(list(posts.texts), list(posts.labels), ids))
        note(f"translated {len(done.corpus):,} posts and {done.coverage:.0%} of their words")
        return LabelledPosts(done.corpus.texts, done.corpus.labels)

    def in_bengali(name: str, study: Study, systems: Sequence[SystemName]) -> Study:
        tests = {f"{each}, translated": translated(test) for each, test in study.tests.items()}
        return Study(name, translated(study.train), tests | native, study.seeds, systems=systems)

    english = tags("en-vader")
    tweets = Study("tweets", *split("en-sentiment140", 10_000), 3, english)
    reviews = Study("reviews", *split("en-reviews"), 1, english)
    balanced = Study("balanced reviews", _balanced(reviews.train), reviews.tests, 3, english)
    native = {
        name: comparison.answerable(read(f"{name}/test"), tweets.train, note)
        for name in ("bn-posts", "bn-sail")
    }
    own = comparison.answerable(split("bn-posts")[0], tweets.train, lambda _: None)

    yield Study("Bengali", *split("bn-sail"), 5, tags("bn-sentiwordnet"))
    yield Study("Hindi", *split("hi-sail"), 3, tags("hi-sentiwordnet"))
    yield Study("Tamil", *split("ta-comments", 3_000), 3, tags("ta"))
    yield tweets
    yield Study("more tweets", *split("en-sentiment140", 40_000), 1, systems=LINEAR)
    yield reviews
    yield balanced
    yield in_bengali("translated tweets", tweets, (*LINEAR, "default"))
    yield in_bengali("translated balanced reviews", balanced, LINEAR)
    yield Study("native Bengali", own, native, 1, systems=LINEAR)


def _balanced(posts: LabelledPosts) -> LabelledPosts:
    """As many of each label, as the SVM paper's reviews had."""
    random, labels, counts = np.random.default_rng(0), np.array(posts.labels), Counter(posts.labels)
    chosen = [
        random.choice(np.flatnonzero(labels == label), min(counts.values()), replace=False)
        for label in sorted(counts)
    ]
    return posts.take(sorted(np.concatenate(chosen).tolist()))


def _cached_run(cache: Path, study: Study, system: SystemName, seed: int) -> Run:
    trial, tests = Trial(study.train, seed, study.lexicon), list(study.tests.values())
    inputs = msgspec.json.encode([trial, tests], enc_hook=np.ndarray.tolist)
    digest = hashlib.sha256(inputs).hexdigest()[:16]
    path = cache / f"{system}.{digest}.json"
    if not path.exists():
        run = comparison.run(system, trial, tests)
        note(f"{study.name}: {system}, seed {seed}: {run.seconds:.0f} s")
        path.write_bytes(msgspec.json.encode(run))
    return msgspec.json.decode(path.read_bytes(), type=Run)


def _claims(runs: Mapping[SystemName, list[Run]], test: LabelledPosts, number: int) -> Table:
    """Differences on the same posts, each post averaged over seeds, with 95% intervals."""
    truth = class_numbers(test.labels)
    right = {
        system: np.mean([run.predicted[number] == truth for run in its_runs], axis=0)
        for system, its_runs in runs.items()
    }

    def mean_over(groups: list[np.ndarray]) -> str:
        gain = np.mean([group.mean() for group in groups])
        error = np.sqrt(sum(group.var(ddof=1) / len(group) for group in groups)) / len(groups)
        return f"{gain:+.3f} ± {1.96 * error:.3f}"

    rows = [["difference", "accuracy", "macro-recall"]]
    for system, rival in CLAIMS:
        if system in right and rival in right:
            gains = right[system] - right[rival]
            by_class = [gains[truth == label] for label in np.unique(truth)]
            rows.append([f"{system} less {rival}", mean_over([gains]), mean_over(by_class)])
    return Table("Paired differences", rows)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--cache",
    type=Path,
    default="build/papers",
    show_default=True,
    help="Finished runs, which are not repeated. Delete a system's files after changing its code.",
)
@click.option("--without", multiple=True, type=click.Choice(SYSTEMS), help="Leave out a system.")
def main(data: Path, cache: Path, without: tuple[SystemName, ...]) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    for study in studies(data):
        runs = {
            system: [_cached_run(cache, study, system, seed) for seed in study.seeds_for(system)]
            for system in study.systems
            if system not in without
        }
        for number, (name, test) in enumerate(study.tests.items()):
            title = f"{study.name} ({len(study.train):,} posts), scored on {name} ({len(test):,})"
            standings = [comparison.standing(*each, test, number) for each in runs.items()]
            for table in (comparison.table(title, standings), _claims(runs, test, number)):
                click.echo(table.text() + "\n")


if __name__ == "__main__":
    main()
