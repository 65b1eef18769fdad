"""Fine-tunes a teacher on a CPU, in passes that resume where they were interrupted."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from motamot.model.transformer.subwords import subwords_of
from motamot_training.data.examples import Example
from motamot_training.distil.teacher import Teacher
from motamot_training.progress import Report

# A step is two runs of posts of about one length: little padding, and yet a mix of kinds.
POSTS_A_RUN = 8
RUNS_A_STEP = 2
HEAD_RATE_SHARE = 0.4
RATING_WEIGHT = 0.5
WARM_UP_STEPS = 50
SECONDS_BETWEEN_SAVES = 120


@dataclass(frozen=True)
class Pass:
    """One showing of some examples, while the learning rate moves from one value to another."""

    examples: Sequence[Example]
    first_rate: float
    last_rate: float


def fit_pass(
    teacher: Teacher, one: Pass, *, seed: int, start: Path | None, state: Path, report: Report
) -> None:
    """Goes on from `state` if it exists, or else from `start`, the state of the pass before."""
    learning = {name: value for name, value in teacher.named_parameters() if value.requires_grad}
    heads = [*teacher.head.parameters(), *teacher.toward.parameters()]
    adapters = [value for value in teacher.encoder.parameters() if value.requires_grad]
    optimiser = torch.optim.AdamW([{"params": adapters}, {"params": heads}], fused=True)
    done = 0
    if source := state if state.exists() else start:
        saved = torch.load(source, weights_only=True)
        teacher.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"] if source == state else 0

    encodings = teacher.tokeniser.encode([example.text for example in one.examples])
    steps = list(_steps(np.array([len(encoding) for encoding in encodings]), seed))
    saved_at = time.monotonic()
    for step in range(done, len(steps)):
        rate = np.interp(step, [0, len(steps)], [one.first_rate, one.last_rate])
        rate *= min(1, (step + 1) / min(WARM_UP_STEPS, 1 + len(steps) // 8))
        for group, share in zip(optimiser.param_groups, (1, HEAD_RATE_SHARE), strict=True):
            group["lr"] = float(rate * share)
        for run in steps[step]:
            examples = [one.examples[index] for index in run]
            vectors, means = teacher([encodings[index].ids for index in run])
            loss = _post_loss(teacher, examples, means)
            for row, (example, index) in enumerate(zip(examples, run, strict=True)):
                for start_at, end_at, label in example.targets:
                    if places := subwords_of(example.text, encodings[index], start_at, end_at):
                        logits = teacher.toward(
                            torch.cat([vectors[row, places].mean(0), means[row]])
                        )
                        number = teacher.settings.labels.index(label)
                        loss = loss - logits.log_softmax(0)[number] / len(example.targets) ** 0.5
            (loss / (POSTS_A_RUN * RUNS_A_STEP)).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(learning.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        report(step + 1, len(steps))
        if step + 1 == len(steps) or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            partial = state.with_suffix(".partial")
            weights = {name: value.detach() for name, value in learning.items()}
            torch.save(
                {"weights": weights, "optimiser": optimiser.state_dict(), "steps": step + 1},
                partial,
            )
            partial.replace(state)
            saved_at = time.monotonic()


def _post_loss(teacher: Teacher, examples: Sequence[Example], means: Tensor) -> Tensor:
    labels = teacher.settings.labels
    outputs = teacher.head(means).unflatten(1, (-1, len(labels) + 2))
    loss = outputs.sum() * 0
    for example, heads in zip(examples, outputs, strict=True):
        logits, rating, complaint = heads[example.corpus].split([len(labels), 1, 1])
        if example.label is not None:
            loss = loss - example.weight * logits.log_softmax(0)[labels.index(example.label)]
        if example.rating is not None:
            loss = loss + RATING_WEIGHT * (rating[0] - example.rating) ** 2
        if example.complaint is not None:
            loss = loss + functional.softplus(-complaint[0] if example.complaint else complaint[0])
    return loss


def _steps(lengths: NDArray[np.int64], seed: int) -> Iterator[list[NDArray[np.intp]]]:
    random = np.random.default_rng(seed)
    ordered = np.argsort(lengths + random.random(len(lengths)))
    runs = np.array_split(ordered, max(1, len(ordered) // POSTS_A_RUN))
    order = random.permutation(len(runs))
    for start in range(0, len(runs), RUNS_A_STEP):
        yield [runs[index] for index in order[start : start + RUNS_A_STEP]]
