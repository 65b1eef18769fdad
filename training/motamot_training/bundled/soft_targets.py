"""All that the bundled CNN is shown: rated posts, posts made of them, and distilled ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from motamot.model.bands import SIDES
from motamot.model.predictions import LABELS
from motamot.subjects.mentions import Subjects
from motamot_export.checkpoint import Checkpoint
from motamot_export.linear import Floats
from motamot_training.bundled import compositions
from motamot_training.bundled.corpora import Corpora, all_written, core_written
from motamot_training.bundled.templates import templated
from motamot_training.calibration import fit_blend
from motamot_training.data import lists
from motamot_training.data.dataset import Dataset, LabelledPosts
from motamot_training.data.examples import Example, label_of
from motamot_training.data.lexicon import FOLDS
from motamot_training.data.written import written
from motamot_training.distil.augment import vary
from motamot_training.distil.ngrams import NgramTeacher
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.progress import Progress

SMOOTHING = 0.09
TEMPLATE_REPEATS = 4
CONTRASTS = 50_000
RENAMED = 30_000
VARIATIONS = 300_000
# People labelled these in their own ways, so a label counts as evidence and not as the answer.
LABELLED_BY_PEOPLE = (
    *("en-tweets/train", "en-extra/tweets", "en-extra/dynasent", "en-sentiment140/train"),
    *("bn-latin/train", "bn-extra/mixed-sources", "text/shop-reviews"),
)
# How far a rating moves as a post goes from surely neutral to surely positive.
RATING_A_SIDE = 1.25
# F1 is best where a post is flagged at a chance of about 0.4.
COMPLAINT_OFFSET = 0.5
_SIDES = np.array([SIDES[label] for label in LABELS])


def rated_targets(dataset: Dataset, folds: NDArray[np.int64]) -> SoftTargets:
    """The rated posts, and those whose answers follow from them by rule."""
    rated = SoftTargets.of(dataset.labelled, LABELS, folds, SMOOTHING)
    by_model = {example.text for example in all_written()}
    plain = rated.take(np.flatnonzero([text in by_model for text in rated.texts]))
    short = sum([templated()] * TEMPLATE_REPEATS, LabelledPosts.of(_excerpts()))
    return SoftTargets.join(
        [
            *(rated, plain, plain),
            SoftTargets.of(short, LABELS, np.arange(len(short)) % FOLDS, SMOOTHING),
            compositions.joined(SoftTargets.join([rated, plain, plain]), CONTRASTS, seed=0),
            _renamed(SoftTargets.join([rated, *[plain] * 4])),
            about_people(),
        ]
    )


def about_people() -> SoftTargets:
    """Short posts that name someone, as written and with other words in the name's place."""
    posts = LabelledPosts.of(written(folder="people"))
    targets = SoftTargets.of(posts, LABELS, np.arange(len(posts)) % FOLDS, SMOOTHING)
    return SoftTargets.join([targets, targets, _renamed(targets)])


def _renamed(posts: SoftTargets) -> SoftTargets:
    names = set(lists.words("names.txt", "identities.txt", "people.txt"))
    others = lists.words("identities-ambiguous.txt")
    return compositions.renamed(posts, names, others, RENAMED, seed=0)


def _excerpts() -> list[Example]:
    """What is said of each brand in a post that names two, as the CNN is given it for subjects."""
    posts = [example for example in core_written() if example.targets]
    excerpts = []
    for post in posts:
        sides = {post.text[start:end]: SIDES[label] for start, end, label in post.targets}
        for name, excerpt in Subjects({name: [] for name in sides}).excerpts(post.text):
            if not excerpt.by_rule:
                rating = -sides[name] if excerpt.opposite else sides[name]
                excerpts.append(Example(excerpt.text, label_of(rating), rating))
    return excerpts


def corpus_targets(corpora: Corpora, dataset: Dataset) -> SoftTargets:
    """Unlabelled posts, as far as their own corpus's labels tell ours."""
    texts = dataset.unlabelled
    evidence = _evidence(corpora, dataset.labelled, texts)
    targets = SoftTargets(
        texts,
        evidence / evidence.sum(1, keepdims=True),
        np.full((len(texts), 2), np.nan),
        np.arange(len(texts)) % FOLDS,
    )
    return _with_valences(targets, corpora.labelled("en-extra/valence", 0))


def distilled_targets(
    corpora: Corpora,
    first: Checkpoint,
    dataset: Dataset,
    folds: NDArray[np.int64],
    progress: Progress,
) -> SoftTargets:
    """Every post, and variations, as a wider CNN and an n-gram SVM label them together.

    The two err in different places, so together they are better than either. A rated post is
    among them too, since one reading of a doubtful post is no sure answer.
    """
    posts, names = dataset.labelled, first.pipeline.lists.names
    progress.note(f"fitting the n-gram teacher on {len(posts):,} posts")
    ngrams = NgramTeacher(
        posts.texts, posts.numbers(LABELS), np.ones(len(posts)), names=names, seed=0
    )

    def read(texts: Sequence[str]) -> tuple[list[Floats], Floats]:
        logits, extras = np.hsplit(first.network.read(first.pipeline, texts), [len(LABELS)])
        return [logits, ngrams.logits(texts)], extras

    numbers = dataset.dev.numbers(LABELS)
    blend = fit_blend(read(dataset.dev.texts)[0], numbers, np.ones(len(numbers)), offsets=True)
    varied, varied_folds = vary(posts.texts, [1] * len(posts), folds, VARIATIONS, seed=0)
    texts = [*dataset.unlabelled, *posts.texts, *varied]
    progress.note(f"the two label {len(texts):,} posts and variations")
    logits, extras = read(texts)
    targets = softmax(blend(logits), axis=1) * _evidence(corpora, posts, texts)
    targets /= targets.sum(1, keepdims=True)
    moved = (targets - softmax(logits[0], axis=1)) @ _SIDES
    ratings = (extras[:, 0] + RATING_A_SIDE * moved).clip(-2, 2)
    distilled = SoftTargets(
        texts,
        targets,
        np.column_stack([ratings, expit(extras[:, 1] + COMPLAINT_OFFSET)]),
        np.concatenate([np.arange(len(dataset.unlabelled)) % FOLDS, folds, varied_folds]),
    )
    return _with_valences(distilled, corpora.labelled("en-extra/valence", 0))


def _evidence(corpora: Corpora, rated: LabelledPosts, texts: Sequence[str]) -> Floats:
    """For each text and each of our labels, how likely its corpus was to label it as it did.

    The posts that have both kinds of label show how each corpus's labels relate to ours.
    """
    ours, place = dict(zip(rated.texts, rated.numbers(LABELS), strict=True)), _places(texts)
    evidence = np.ones((len(texts), len(LABELS)))
    for name in LABELLED_BY_PEOPLE:
        theirs = {row["text"]: row.get("label") or row.get("stars") for row in corpora.rows(name)}
        counts = {label: np.ones(len(LABELS)) for label in dict.fromkeys(theirs.values())}
        for text in theirs.keys() & ours.keys():
            counts[theirs[text]][ours[text]] += 1
        total = sum(counts.values())
        for text in theirs.keys() & place.keys():
            evidence[place[text]] = counts[theirs[text]] / total
    return evidence


def _with_valences(distilled: SoftTargets, rated: Sequence[Example]) -> SoftTargets:
    """Where people gave a valence, it counts twice as much as the models' opinion."""
    place = _places(distilled.texts)
    pairs = [(place[each.text], each.rating) for each in rated if each.text in place]
    rows, ratings = np.array([row for row, _ in pairs]), np.array([rating for _, rating in pairs])
    targets, extras = distilled.targets.copy(), distilled.extras.copy()
    nearness = softmax(-3 * (ratings.clip(-1, 1)[:, None] - _SIDES) ** 2, axis=1)
    targets[rows] = (targets[rows] + 2 * nearness) / 3
    extras[rows, 0] = np.nanmean([extras[rows, 0], ratings, ratings], axis=0)
    return replace(distilled, targets=targets, extras=extras)


def _places(texts: Collection[str]) -> dict[str, int]:
    return {text: place for place, text in reversed(list(enumerate(texts)))}
