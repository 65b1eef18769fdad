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

LEAST_POSTS = 30
LEAST_POSTS_A_LABEL = 5
DEV_SHARE = 0.1
LARGEST_DEV = 3000
# How many times more a course's own posts count than its background.
EMPHASIS = 4


@dataclass(frozen=True)
class Posts:
    texts: Sequence[str] = ()
    labels: Sequence[Label] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Posts") -> "Posts":
        return Posts([*self.texts, *other.texts], [*self.labels, *other.labels])

    def take(self, indexes: Sequence[int]) -> "Posts":
        return Posts([self.texts[i] for i in indexes], [self.labels[i] for i in indexes])

    def numbers(self, labels: Sequence[Label]) -> NDArray[np.int64]:
        return np.array([labels.index(label) for label in self.labels], np.int64)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """One kind of post. A model for several languages takes a course for each."""

    train: Posts
    dev: Posts = field(default_factory=Posts)
    background: Posts = field(default_factory=Posts)
    """Labelled posts from other domains."""
    unlabelled: Sequence[str] = ()
    teacher: str | None = None
    teacher_posts: int = 50_000
    """The most labelled posts that the teacher is fine-tuned on, since it is slow."""
    balance: float = 0.0
    """From 0, which keeps the labels' shares in the data, to 1, which treats them as equal."""
    variations: int | None = None
    """How many altered posts the teacher labels; by default, a number that suits the data."""

    @property
    def labelled(self) -> Posts:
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


def labels_of(courses: Sequence[Dataset]) -> tuple[Label, ...]:
    found = {label for course in courses for label in course.train.labels}
    return tuple(label for label in LABELS if label in found)


def prepare(course: Dataset, seed: int, note: Callable[[str], None]) -> Dataset:
    """Drop copies, hold out a dev set unless there is one, and refuse too little data."""
    seen: set[str] = set()
    given_dev, train, background = (
        _drop_copies(posts, seen, name, note)
        for name, posts in (
            ("dev", course.dev),
            ("training", course.train),
            ("background", course.background),
        )
    )
    counts = Counter(train.labels)
    _require_enough(counts)
    dev = given_dev
    if len(course.dev):
        if set(dev.labels) != set(counts):
            raise MotamotError(
                f"the dev posts are labelled {sorted(set(dev.labels))} and the training posts "
                f"{sorted(counts)}. Give both the same labels, or leave out --dev."
            )
    else:
        train, dev = _hold_out(train, seed)
        note(f"held out {len(dev):,} posts as the dev set")
    usable = [i for i, label in enumerate(background.labels) if label in counts]
    if len(usable) < len(background):
        note(f"dropped {len(background) - len(usable):,} background posts with another label")
    unlabelled = [course.unlabelled[i] for i in first_sightings(course.unlabelled, seen)]
    return replace(
        course, train=train, dev=dev, background=background.take(usable), unlabelled=unlabelled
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


def _drop_copies(posts: Posts, seen: set[str], name: str, note: Callable[[str], None]) -> Posts:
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


def _hold_out(posts: Posts, seed: int) -> tuple[Posts, Posts]:
    random, labels = np.random.default_rng(seed), np.array(posts.labels)
    share = min(DEV_SHARE, LARGEST_DEV / len(posts))
    held = np.zeros(len(posts), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        held[members[: max(2, round(len(members) * share))]] = True
    return posts.take(np.flatnonzero(~held).tolist()), posts.take(np.flatnonzero(held).tolist())
