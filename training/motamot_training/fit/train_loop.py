"""The CNN's training loop: weight averaging, early stopping and calibration."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from motamot.reports.evaluation.scores import accuracy
from motamot.text.pipeline import Pipeline, slices
from motamot_export.linear import Floats
from motamot_export.network import Network
from motamot_training.calibration import fit_blend
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.recipes import Recipe
from motamot_training.fit.student import Student
from motamot_training.progress import Progress

SMALLEST_BATCH = 16
STEPS_AN_EPOCH = 200
AVERAGES_AN_EPOCH = 16


@dataclass(frozen=True)
class Pipelines:
    served: Pipeline
    by_fold: Sequence[Pipeline]
    """The same but for their lexicons: each tags its fold's lessons."""


@dataclass(frozen=True)
class Dev:
    texts: list[str]
    numbers: NDArray[np.int64]
    weights: Floats


def logits(network: Network, pipeline: Pipeline, texts: Sequence[str]) -> Floats:
    with torch.no_grad():
        return torch.cat([network(pipeline.encode(part)) for part in slices(texts)]).numpy()


def learn(
    recipe: Recipe,
    lessons: SoftTargets,
    pipelines: Pipelines,
    dev: Dev,
    *,
    pretrained: Floats,
    base: Network | None,
    seed: int,
    progress: Progress,
) -> Network:
    """The network of the epoch that did best on `dev`, its temperature set there too."""
    torch.manual_seed(seed)
    student = Student(recipe, pipelines.served, lessons.targets.shape[1], pretrained, base)
    random = np.random.default_rng(seed)
    size = int(np.clip(len(lessons.texts) // STEPS_AN_EPOCH, SMALLEST_BATCH, recipe.largest_batch))
    folds = [np.flatnonzero(lessons.folds == fold) for fold in np.unique(lessons.folds)]
    steps = sum(-(-len(fold) // size) for fold in folds)
    targets = torch.from_numpy(lessons.targets).float()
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
    history: list[float] = []
    for epoch in range(recipe.epochs):
        batches = [
            batch
            for fold in folds
            for batch in np.array_split(random.permutation(fold), -(-len(fold) // size))
        ]
        report = progress.task(f"epoch {epoch + 1}")
        for step, index in enumerate(random.permutation(steps), 1):
            batch = batches[index]
            tagger = pipelines.by_fold[lessons.folds[batch[0]]]
            encoded = tagger.encode([lessons.texts[lesson] for lesson in batch])
            loss = torch.nn.functional.cross_entropy(student(encoded, random), targets[batch])
            loss.backward()  # type: ignore[no-untyped-call]
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            if (steps - step) % interval == 0:
                # The first epoch's weights are still too far from any good ones to be averaged.
                _follow(average, student, recipe.averaging ** (interval / steps) if epoch else 0.0)
            report(step, steps)

        network = average.fold()
        dev_logits = logits(network, pipelines.served, dev.texts)
        calibration = fit_blend([dev_logits], dev.numbers, dev.weights, offsets=False)
        progress.note(
            f"epoch {epoch + 1}: dev loss {calibration.loss:.4f}, "
            f"accuracy {accuracy(dev.numbers, dev_logits.argmax(1)):.3f}"
        )
        history.append(calibration.loss)
        best_epoch = int(np.argmin(history))
        if best_epoch == epoch:
            best = network
            for parameter in best.output.parameters():
                parameter.mul_(float(calibration.scales[0]))
        elif epoch - best_epoch >= recipe.patience:
            break
    progress.note(f"keeping epoch {best_epoch + 1}")
    return best


@torch.no_grad()
def _follow(average: Student, student: Student, kept: float) -> None:
    for old, new in zip(average.parameters(), student.parameters(), strict=True):
        old.lerp_(new, 1 - kept)
