"""Has a course's teachers label its posts, its unlabelled text and variations of both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.decomposition import PCA

from motamot.model.predictions import Label
from motamot.reports.evaluation.scores import accuracy, macro_recall
from motamot_export.linear import Floats
from motamot_training.calibration import fit_blend
from motamot_training.data.dataset import Dataset, label_weights
from motamot_training.data.lexicon import FOLDS
from motamot_training.distil.augment import vary
from motamot_training.distil.ngrams import NgramTeacher
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.progress import Progress

# How much of a labelled post's target is its own label, the rest being the teachers' opinion.
OWN_LABEL_SHARE = 0.2
BACKGROUND_LABEL_SHARE = 0.1
VARIATIONS_A_POST = 3
MOST_VARIATIONS = 120_000
LEAST_SHOWINGS = 14_000
MOST_PASSES = 4
PRETRAINED_DIMENSIONS = 128


@dataclass(frozen=True)
class Distiller:
    labels: tuple[Label, ...]
    names: Sequence[str]
    seed: int
    cache: Path
    progress: Progress

    def plain(self, course: Dataset, folds: NDArray[np.int64]) -> SoftTargets:
        """The labelled posts as they are."""
        numbers, emphasis = course.labelled.numbers(self.labels), course.emphasis()
        weights = np.diag(label_weights(numbers, len(self.labels), course.balance))
        targets = weights[numbers] * (emphasis / emphasis.mean())[:, None]
        return SoftTargets(course.labelled.texts, targets, folds)

    def distil(
        self, course: Dataset, folds: NDArray[np.int64], words: Sequence[str]
    ) -> tuple[SoftTargets, Floats]:
        """Soft targets, and a pretrained vector for each of `words` (empty, with no teacher)."""
        labelled, emphasis = course.labelled, course.emphasis()
        numbers = labelled.numbers(self.labels)
        self.progress.note(f"fitting the n-gram teacher on {len(labelled):,} posts")
        ngrams = NgramTeacher(
            labelled.texts, numbers, emphasis * 1.0, names=self.names, seed=self.seed
        )
        teachers = [ngrams.logits]
        vectors: Floats = np.zeros((len(words), 0), np.float32)
        if course.teacher:
            from motamot_training.distil.teacher_cache import TeacherCache

            tutor = TeacherCache(
                course.teacher,
                *(labelled.texts, numbers, _passes(course, numbers, self.seed)),
                seed=self.seed,
                cache=self.cache,
                progress=self.progress,
            )
            teachers.append(tutor.logits)
            vectors = _reduce(tutor.word_vectors(words), self.seed)

        dev = course.dev.numbers(self.labels)
        dev_logits = [teacher(course.dev.texts) for teacher in teachers]
        dev_weights = label_weights(dev, len(self.labels), course.balance)[dev]
        blend = fit_blend(dev_logits, dev, dev_weights, offsets=True)
        chosen = blend(dev_logits).argmax(1)
        self.progress.note(
            f"the teachers' dev accuracy is {accuracy(dev, chosen):.3f}, "
            f"macro-recall {macro_recall(dev, chosen):.3f}"
        )

        texts = [*labelled.texts, *course.unlabelled]
        folds = np.concatenate([folds, np.arange(len(course.unlabelled)) % FOLDS])
        odds = [*emphasis.tolist(), *[1] * len(course.unlabelled)]
        count = course.variations or min(VARIATIONS_A_POST * len(texts), MOST_VARIATIONS)
        varied, varied_folds = vary(texts, odds, folds, count, self.seed)
        texts += varied
        self.progress.note(f"the teachers label {len(texts):,} posts and variations")
        targets = softmax(blend([teacher(texts) for teacher in teachers]), axis=1)

        own = np.arange(len(labelled)) < len(course.train)
        share = np.where(own, OWN_LABEL_SHARE, BACKGROUND_LABEL_SHARE)[:, None]
        given = np.diag(label_weights(numbers[own], len(self.labels), course.balance))[numbers]
        mixed = share * given + (1 - share) * targets[: len(labelled)]
        targets[: len(labelled)] = mixed * np.sqrt(emphasis)[:, None]
        return SoftTargets(texts, targets, np.concatenate([folds, varied_folds])), vectors


def _passes(course: Dataset, numbers: NDArray[np.int64], seed: int) -> NDArray[np.int64]:
    """How often the transformer sees each labelled post: own posts and rare labels come first."""
    own = np.arange(len(numbers)) < len(course.train)
    odds = label_weights(numbers, int(numbers.max()) + 1, course.balance)[numbers]
    waits = np.random.default_rng(seed).exponential(1 / odds)
    chosen = np.lexsort((waits, ~own))[: course.teacher_posts]
    # A small corpus needs several passes to move a transformer at all.
    repeats = min(MOST_PASSES, -(-LEAST_SHOWINGS // len(course.train)))
    passes = np.zeros(len(numbers), np.int64)
    passes[chosen] = np.where(own[chosen], repeats, 1)
    return passes


def _reduce(vectors: Floats, seed: int) -> Floats:
    """The main directions of each half (input embedding, last layer), at about unit length."""
    halves = []
    for half in np.hsplit(vectors, 2):
        pca = PCA(min(PRETRAINED_DIMENSIONS, *half.shape), random_state=seed)
        reduced = pca.fit_transform(half)
        # Halfway to whitening: the weaker directions are heard, and the strongest still lead.
        reduced /= pca.explained_variance_.clip(min=1e-8) ** 0.25
        halves.append(reduced / np.linalg.norm(reduced, axis=1).mean())
    return np.hstack(halves).astype(np.float32)
