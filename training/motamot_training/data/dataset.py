"""The data that a model learns from, split so that the dev set is truly unseen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.model.predictions import LABELS, Label
from motamot.text.pipeline import slices
from motamot.text.tokeniser import Tokeniser
from motamot_training.data.examples import Example

LEAST_POSTS = 30
LEAST_POSTS_A_LABEL = 5
DEV_SHARE = 0.1
# More, since these posts also tell whether the new model is better than its base.
FINE_TUNING_DEV_SHARE = 0.2
LARGEST_DEV = 3000
# How many times more a dataset's own posts count than its background.
EMPHASIS = 4


@dataclass(frozen=True)
class LabelledPosts:
    texts: Sequence[str] = ()
    labels: Sequence[Label] = ()
    extras: NDArray[np.float64] | None = None
    """A row a post: its rating, and 1 for a complaint or else 0. NaN where that is not known."""

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "LabelledPosts":
        labelled = [(example, example.label) for example in examples if example.label]
        extras = np.array([(each.rating, each.complaint) for each, _ in labelled], float)
        texts, labels = [each.text for each, _ in labelled], [label for _, label in labelled]
        return cls(texts, labels, extras.reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "LabelledPosts") -> "LabelledPosts":
        extras = np.vstack([self.known_extras(), other.known_extras()])
        return LabelledPosts([*self.texts, *other.texts], [*self.labels, *other.labels], extras)

    def take(self, indexes: Sequence[int]) -> "LabelledPosts":
        texts, labels = [self.texts[i] for i in indexes], [self.labels[i] for i in indexes]
        return LabelledPosts(texts, labels, self.known_extras()[list(indexes)])

    def known_extras(self) -> NDArray[np.float64]:
        return np.full((len(self), 2), np.nan) if self.extras is None else self.extras

    def numbers(self, labels: Sequence[Label]) -> NDArray[np.int64]:
        return np.array([labels.index(label) for label in self.labels], np.int64)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    train: LabelledPosts
    dev: LabelledPosts = field(default_factory=LabelledPosts)
    background: LabelledPosts = field(default_factory=LabelledPosts)
    """Labelled posts from other domains."""
    unlabelled: Sequence[str] = ()
    balance: float = 0.0
    """From 0, which keeps the labels' shares in the data, to 1, which treats them as equal."""

    @property
    def labelled(self) -> LabelledPosts:
        return self.train + self.background

    def emphasis(self) -> NDArray[np.int64]:
        """A whole-number weight for each of `labelled`."""
        own = EMPHASIS if len(self.background) else 1
        return np.repeat([own, 1], [len(self.train), len(self.background)])


def label_weights(numbers: NDArray[np.int64], classes: int, balance: float) -> NDArray[np.float64]:
    """A weight for each label, such that the posts' mean weight is one."""
    weights = np.bincount(numbers, minlength=classes).clip(min=1) ** -float(balance)
    scaled: NDArray[np.float64] = weights / weights[numbers].mean()
    return scaled


def labels_of(dataset: Dataset) -> tuple[Label, ...]:
    return tuple(label for label in LABELS if label in set(dataset.train.labels))


def prepare(
    dataset: Dataset, seed: int, note: Callable[[str], None], *, fine_tuning: bool = False
) -> Dataset:
    """Drop copies, hold out a dev set unless there is one, and refuse too little data."""
    seen: set[str] = set()
    given_dev, train, background = (
        _drop_copies(posts, seen, name, note)
        for name, posts in (
            ("dev", dataset.dev),
            ("training", dataset.train),
            ("background", dataset.background),
        )
    )
    counts = Counter(train.labels)
    _require_enough(counts)
    dev = given_dev
    if len(dataset.dev):
        if set(dev.labels) != set(counts):
            raise MotamotError(
                f"the dev posts are labelled {sorted(set(dev.labels))} and the training posts "
                f"{sorted(counts)}. Give both the same labels, or leave out --dev."
            )
    else:
        train, dev = _hold_out(train, FINE_TUNING_DEV_SHARE if fine_tuning else DEV_SHARE, seed)
        note(f"held out {len(dev):,} posts as the dev set")
    usable = [i for i, label in enumerate(background.labels) if label in counts]
    if len(usable) < len(background):
        note(f"dropped {len(background) - len(usable):,} background posts with another label")
    unlabelled = [dataset.unlabelled[i] for i in first_sightings(dataset.unlabelled, seen)]
    return replace(
        dataset, train=train, dev=dev, background=background.take(usable), unlabelled=unlabelled
    )


def first_sightings(texts: Sequence[str], seen: set[str]) -> list[int]:
    """Posts are copies if the pipeline cannot tell them apart, as with another link or mention."""
    tokeniser, fresh = Tokeniser(), []
    keys = (" ".join(words) for part in slices(texts) for words in tokeniser.words(part))
    for index, key in enumerate(keys):
        if key and key not in seen:
            seen.add(key)
            fresh.append(index)
    return fresh


def _drop_copies(
    posts: LabelledPosts, seen: set[str], name: str, note: Callable[[str], None]
) -> LabelledPosts:
    kept = posts.take(first_sightings(posts.texts, seen))
    if len(kept) < len(posts):
        note(
            f"dropped {len(posts) - len(kept):,} of {len(posts):,} {name} posts: duplicates, "
            "within or across splits, or posts without words"
        )
    return kept


def _require_enough(counts: Counter[Label]) -> None:
    found = ", ".join(f"{counts[label]} {label}" for label in LABELS if label in counts) or "none"
    if len(counts) == 1:
        raise MotamotError(f"every post has the same label ({found}). Training needs at least two.")
    if counts.total() < LEAST_POSTS or min(counts.values()) < LEAST_POSTS_A_LABEL:
        raise MotamotError(
            f"too few distinct posts to train on ({found}). Training needs at least "
            f"{LEAST_POSTS}, and {LEAST_POSTS_A_LABEL} of each label."
        )


def _hold_out(posts: LabelledPosts, share: float, seed: int) -> tuple[LabelledPosts, LabelledPosts]:
    random, labels = np.random.default_rng(seed), np.array(posts.labels)
    share = min(share, LARGEST_DEV / len(posts))
    held = np.zeros(len(posts), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        held[members[: max(2, round(len(members) * share))]] = True
    return posts.take(np.flatnonzero(~held).tolist()), posts.take(np.flatnonzero(held).tolist())
