"""Fine-tunes a teacher on a CPU, in passes that resume where they were interrupted."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from motamot.atomic import replacing
from motamot.model.transformer.subwords import subwords_of
from motamot_training.data.examples import Example
from motamot_training.distil.teacher import Teacher
from motamot_training.progress import Progress, Report

# A step is two runs of posts of about one length: little padding, and yet a mix of kinds.
RUNS_A_STEP = 2
HEAD_RATE_SHARE = 0.4
RATING_WEIGHT = 0.5
WARM_UP_STEPS = 50
SECONDS_BETWEEN_SAVES = 120
_NO_LABEL = -1


@dataclass(frozen=True)
class Pass:
    """One showing of some examples, while the learning rate moves from one value to another."""

    examples: Sequence[Example]
    first_rate: float
    last_rate: float
    posts_a_run: int = 8


def fine_tune(
    untrained: Callable[[], Teacher],
    passes: Sequence[Callable[[], Pass]],
    folder: Path,
    progress: Progress,
) -> Path:
    """The adapters after the last pass. `folder` keeps the work, and none of it is redone."""
    folder.mkdir(parents=True, exist_ok=True)
    teacher = None
    for number, make in enumerate(passes, 1):
        adapters = folder / f"pass-{number}.safetensors"
        if not adapters.exists():
            torch.manual_seed(0)
            teacher = teacher or untrained()
            _fit_pass(
                teacher,
                make(),
                seed=number,
                start=folder / f"pass-{number - 1}.pt" if number > 1 else None,
                state=folder / f"pass-{number}.pt",
                report=progress.task(f"fine-tuning, pass {number} of {len(passes)}"),
            )
            teacher.save(adapters)
    return adapters


def _fit_pass(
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
    steps = list(_steps(np.array([len(encoding) for encoding in encodings]), one.posts_a_run, seed))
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
            (loss / (one.posts_a_run * RUNS_A_STEP)).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(learning.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        report(step + 1, len(steps))
        if step + 1 == len(steps) or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            weights = {name: value.detach() for name, value in learning.items()}
            with replacing(state) as path:
                torch.save(
                    {"weights": weights, "optimiser": optimiser.state_dict(), "steps": step + 1},
                    path,
                )
            saved_at = time.monotonic()


def _post_loss(teacher: Teacher, examples: Sequence[Example], means: Tensor) -> Tensor:
    labels = teacher.settings.labels
    heads = teacher.head(means).unflatten(1, (-1, len(labels) + 2))
    outputs = heads[torch.arange(len(examples)), [example.corpus for example in examples]]
    numbers = [labels.index(each.label) if each.label else _NO_LABEL for each in examples]
    wanted = torch.from_numpy(np.array([(e.rating, e.complaint) for e in examples], np.float32))
    known, (rating, complaint) = wanted.isfinite().float(), wanted.nan_to_num().T
    surprise = functional.cross_entropy(
        outputs[:, :-2], torch.tensor(numbers), ignore_index=_NO_LABEL, reduction="none"
    )
    flagged = functional.binary_cross_entropy_with_logits(
        outputs[:, -1], complaint, known[:, 1], reduction="sum"
    )
    weights = torch.tensor([example.weight for example in examples])
    loss: Tensor = (
        weights @ surprise + RATING_WEIGHT * known[:, 0] @ (outputs[:, -2] - rating) ** 2 + flagged
    )
    return loss


def _steps(lengths: NDArray[np.int64], size: int, seed: int) -> Iterator[list[NDArray[np.intp]]]:
    random = np.random.default_rng(seed)
    ordered = np.argsort(lengths + random.random(len(lengths)))
    runs = np.array_split(ordered, max(1, len(ordered) // size))
    order = random.permutation(len(runs))
    for start in range(0, len(runs), RUNS_A_STEP):
        yield [runs[index] for index in order[start : start + RUNS_A_STEP]]
