"""Has teachers label a dataset's posts, its unlabelled text and variations of both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from motamot.model.bands import SIDES
from motamot.model.predictions import Label
from motamot.reports.evaluation.scores import accuracy, macro_recall
from motamot_export.linear import Floats
from motamot_training.calibration import fit_blend
from motamot_training.data.dataset import Dataset, label_weights
from motamot_training.data.lexicon import FOLDS
from motamot_training.data.written import written
from motamot_training.distil.augment import vary
from motamot_training.distil.ngrams import NgramTeacher
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.progress import Progress

Reader = Callable[[Sequence[str]], Floats]
"""For each text, a logit for each label; and then, if it knows them, a rating and a complaint's."""

# How much of a labelled post's target is its own label, the rest being the teachers' opinion.
OWN_LABEL_SHARE = 0.2
BACKGROUND_LABEL_SHARE = 0.1
VARIATIONS_A_POST = 3
MOST_VARIATIONS = 120_000
# In fine-tuning: how much of a target is the post's own label, and how much all the posts that
# nobody labelled count beside those that somebody did.
FINE_TUNING_LABEL_SHARE = 0.7
REPLAY_WEIGHT = 1.0
REPLAYED_POSTS = 2000


@dataclass(frozen=True)
class Distiller:
    labels: tuple[Label, ...]
    names: Sequence[str]
    seed: int
    progress: Progress

    def plain(self, dataset: Dataset, folds: NDArray[np.int64]) -> SoftTargets:
        """The labelled posts as they are."""
        numbers, emphasis = dataset.labelled.numbers(self.labels), dataset.emphasis()
        weights = label_weights(numbers, len(self.labels), dataset.balance)[numbers]
        posts = SoftTargets.of(dataset.labelled, self.labels, folds)
        return posts.weighted(weights * emphasis / emphasis.mean())

    def distil(
        self, dataset: Dataset, folds: NDArray[np.int64], teacher: Reader | None
    ) -> SoftTargets:
        labelled, emphasis = dataset.labelled, dataset.emphasis()
        texts = [*labelled.texts, *dataset.unlabelled]
        folds = np.concatenate([folds, np.arange(len(dataset.unlabelled)) % FOLDS])
        odds = [*emphasis.tolist(), *[1] * len(dataset.unlabelled)]
        count = min(VARIATIONS_A_POST * len(texts), MOST_VARIATIONS)
        varied, varied_folds = vary(texts, odds, folds, count, self.seed)
        texts += varied
        teachers = [self._ngrams(dataset), *filter(None, [teacher])]
        targets = self._ask(teachers, [1 / len(teachers)] * len(teachers), dataset, texts)

        numbers = labelled.numbers(self.labels)
        own = np.arange(len(labelled)) < len(dataset.train)
        share = np.where(own, OWN_LABEL_SHARE, BACKGROUND_LABEL_SHARE)[:, None]
        given = np.diag(label_weights(numbers[own], len(self.labels), dataset.balance))[numbers]
        mixed = share * given + (1 - share) * targets[: len(labelled)]
        targets[: len(labelled)] = mixed * np.sqrt(emphasis)[:, None]
        extras = np.full((len(texts), 2), np.nan)
        extras[: len(labelled)] = labelled.known_extras()
        return SoftTargets(texts, targets, extras, np.concatenate([folds, varied_folds]))

    def adjust(
        self, dataset: Dataset, folds: NDArray[np.int64], base: Reader, teacher: Reader | None
    ) -> SoftTargets:
        """For fine-tuning. What the labels do not speak of keeps the answer that the base gives."""
        random, classes = np.random.default_rng(self.seed), len(self.labels)
        examples = written()
        replayed = [examples[index].text for index in random.choice(len(examples), REPLAYED_POSTS)]
        own = self.plain(dataset, folds)
        texts = [*own.texts, *dataset.unlabelled, *replayed]
        answers = base(texts)
        targets = softmax(answers[:, :classes], axis=1)
        if dataset.unlabelled:
            # Another teacher is heard only as far as the dev posts show that it adds to the base.
            teachers = [base, self._ngrams(dataset), *filter(None, [teacher])]
            trust = [1.0] + [0.0] * (len(teachers) - 1)
            asked = self._ask(teachers, trust, dataset, dataset.unlabelled)
            targets[len(own) : -len(replayed)] = asked
        weights = np.full(len(texts), min(1.0, REPLAY_WEIGHT * len(own) / (len(texts) - len(own))))
        weights[: len(own)] = 1 - FINE_TUNING_LABEL_SHARE
        # Posts of other kinds than the user's hold back less as the user's labels grow in number.
        weights[-len(replayed) :] = weights[-1].clip(max=0.1)
        targets *= weights[:, None]
        targets[: len(own)] += FINE_TUNING_LABEL_SHARE * own.targets

        extras = np.full((len(texts), 2), np.nan)
        if answers.shape[1] > classes:
            extras = np.column_stack([answers[:, classes], expit(answers[:, classes + 1])])
            # Where the base had the label wrong, it had the rating wrong too.
            wrong = np.flatnonzero(answers[: len(own), :classes].argmax(1) != own.targets.argmax(1))
            extras[wrong, 0] = [SIDES[dataset.labelled.labels[index]] for index in wrong.tolist()]
            np.copyto(extras[: len(own)], own.extras, where=np.isfinite(own.extras))
        return replace(
            own, texts=texts, targets=targets, extras=extras, folds=np.zeros(len(texts), int)
        )

    def _ngrams(self, dataset: Dataset) -> Reader:
        posts = dataset.labelled
        self.progress.note(f"fitting the n-gram teacher on {len(posts):,} posts")
        numbers, weights = posts.numbers(self.labels), dataset.emphasis() * 1.0
        return NgramTeacher(posts.texts, numbers, weights, names=self.names, seed=self.seed).logits

    def _ask(
        self, teachers: list[Reader], trust: list[float], dataset: Dataset, texts: Sequence[str]
    ) -> Floats:
        """The teachers' probabilities, blended as the dev set favours, starting from `trust`."""
        classes, dev = len(self.labels), dataset.dev.numbers(self.labels)
        dev_logits = [teacher(dataset.dev.texts)[:, :classes] for teacher in teachers]
        weights = label_weights(dev, classes, dataset.balance)[dev]
        blend = fit_blend(dev_logits, dev, weights, offsets=True, start=trust)
        chosen = blend(dev_logits).argmax(1)
        self.progress.note(
            f"the teachers' dev accuracy is {accuracy(dev, chosen):.3f}, "
            f"macro-recall {macro_recall(dev, chosen):.3f}"
        )
        self.progress.note(f"the teachers label {len(texts):,} texts")
        logits = blend([teacher(texts)[:, :classes] for teacher in teachers])
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities
