"""The CNN's training loop: weight averaging, early stopping and calibration."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import binomtest
from torch.nn import functional

from motamot.model.predictions import Label
from motamot.text.pipeline import Pipeline
from motamot_export.linear import Floats
from motamot_export.network import Network
from motamot_training.calibration import fit_blend
from motamot_training.data.dataset import Dataset, label_weights
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.recipes import Recipe
from motamot_training.fit.student import Student
from motamot_training.progress import Progress

SMALLEST_BATCH = 16
STEPS_AN_EPOCH = 200
AVERAGES_AN_EPOCH = 16
RATING_WEIGHT = 0.5
LEAST_EXTRAS_WEIGHT = 0.5


@dataclass(frozen=True)
class Pipelines:
    served: Pipeline
    by_fold: Sequence[Pipeline]
    """The same but for their lexicons: each tags its fold's posts."""


@dataclass(frozen=True)
class DevSet:
    texts: list[str]
    numbers: NDArray[np.int64]
    weights: Floats

    @classmethod
    def of(cls, dataset: Dataset, labels: Sequence[Label]) -> "DevSet":
        numbers = dataset.dev.numbers(labels)
        weights = label_weights(numbers, len(labels), dataset.balance)[numbers]
        return cls(list(dataset.dev.texts), numbers, weights)


class _Scored(NamedTuple):
    network: Network
    loss: float
    right: NDArray[np.bool_]


def train_network(
    recipe: Recipe,
    targets: SoftTargets,
    pipelines: Pipelines,
    dev: DevSet,
    *,
    pretrained: Floats,
    base: Network | None,
    seed: int,
    progress: Progress,
) -> Network:
    """The network of the epoch that did best on `dev`, its temperature set there too.

    With a `base`, that is the base itself unless an epoch beats it.
    """
    torch.manual_seed(seed)
    student = Student(recipe, pipelines.served, targets.targets.shape[1], pretrained, base)
    before = _score(student.fold(), pipelines.served, dev, calibrate=False) if base else None
    best, best_epoch = None, 0
    for epoch, network in enumerate(
        _epochs(student, recipe, targets, pipelines, seed, progress), 1
    ):
        scored = _score(network, pipelines.served, dev, calibrate=True)
        progress.note(
            f"epoch {epoch}: dev loss {scored.loss:.4f}, accuracy {scored.right.mean():.3f}"
        )
        if best is None or scored.loss < best.loss:
            best, best_epoch = scored, epoch
        elif epoch - best_epoch >= recipe.patience:
            break
    assert best
    if before and not _is_gain(before, best, dev.weights, progress):
        return before.network
    progress.note(f"keeping epoch {best_epoch}")
    return best.network


def _score(network: Network, pipeline: Pipeline, dev: DevSet, *, calibrate: bool) -> _Scored:
    logits = network.read(pipeline, dev.texts)[:, : network.labels]
    calibration = fit_blend([logits], dev.numbers, dev.weights, offsets=False)
    if calibrate:
        network.scale_logits(float(calibration.scales[0]))
    return _Scored(network, calibration.loss, logits.argmax(1) == dev.numbers)


def _is_gain(before: _Scored, after: _Scored, weights: Floats, progress: Progress) -> bool:
    figures = (
        f"of {len(before.right):,} held-out posts, the base gets {before.right.mean():.1%} right "
        f"and the fine-tuned model {after.right.mean():.1%}"
    )
    if after.loss >= before.loss or weights @ after.right <= weights @ before.right:
        progress.note(
            f"no gain: {figures}. The bundle keeps the base's weights. More labels may help: "
            "`motamot suggest` picks posts that are worth labelling."
        )
        return False
    wins, changes = (
        int((after.right & ~before.right).sum()),
        int((after.right != before.right).sum()),
    )
    chance = binomtest(wins, changes, alternative="greater").pvalue > 0.05
    progress.note(figures + (", a gain that could be chance" if chance else ", a clear gain"))
    return True


def _epochs(
    student: Student,
    recipe: Recipe,
    targets: SoftTargets,
    pipelines: Pipelines,
    seed: int,
    progress: Progress,
) -> Iterator[Network]:
    """The running average of the weights, after each epoch."""
    random = np.random.default_rng(seed)
    size = int(np.clip(len(targets) // STEPS_AN_EPOCH, SMALLEST_BATCH, recipe.largest_batch))
    folds = [np.flatnonzero(targets.folds == fold) for fold in np.unique(targets.folds)]
    steps = sum(-(-len(fold) // size) for fold in folds)
    dense = [student.projection, *student.network.parameters()]
    optimisers = [
        torch.optim.SparseAdam([student.table], lr=recipe.vector_learning_rate, eps=1e-7),
        torch.optim.Adam(dense, lr=recipe.learning_rate, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.05, steps * recipe.epochs)
        for optimiser in optimisers
    ]
    average, interval = copy.deepcopy(student), max(1, steps // AVERAGES_AN_EPOCH)
    for epoch in range(recipe.epochs):
        batches = [
            batch
            for fold in folds
            for batch in np.array_split(random.permutation(fold), -(-len(fold) // size))
        ]
        report = progress.task(f"epoch {epoch + 1}")
        for step, index in enumerate(random.permutation(steps), 1):
            batch = targets.take(batches[index])
            encoded = pipelines.by_fold[batch.folds[0]].encode(batch.texts)
            _loss(student(encoded, random), batch).backward()  # type: ignore[no-untyped-call]
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            if (steps - step) % interval == 0:
                # The first epoch's weights are still too far from any good ones to be averaged.
                _follow(average, student, recipe.averaging ** (interval / steps) if epoch else 0.0)
            report(step, steps)
        yield average.fold()


def _loss(outputs: torch.Tensor, batch: SoftTargets) -> torch.Tensor:
    targets = torch.from_numpy(batch.targets).float()
    logits, extras = outputs.tensor_split([targets.shape[1]], 1)
    loss = functional.cross_entropy(logits, targets)
    if not extras.shape[1]:
        return loss
    wanted = torch.from_numpy(batch.extras).float()
    weights = wanted.isfinite() * targets.sum(1, keepdim=True).clamp(min=LEAST_EXTRAS_WEIGHT)
    rating, complaint = wanted.nan_to_num().T
    flagged = functional.binary_cross_entropy_with_logits(extras[:, 1], complaint, weights[:, 1])
    misrated = torch.mean(weights[:, 0] * (extras[:, 0] - rating).square())
    return loss + RATING_WEIGHT * misrated + flagged


@torch.no_grad()
def _follow(average: Student, student: Student, kept: float) -> None:
    for old, new in zip(average.parameters(), student.parameters(), strict=True):
        old.lerp_(new, 1 - kept)
