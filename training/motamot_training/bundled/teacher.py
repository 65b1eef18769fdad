"""What the bundled teacher is shown, and in what order."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch

from motamot.model.predictions import LABELS
from motamot_training.bundled.corpora import Corpora, written
from motamot_training.data.examples import Example
from motamot_training.distil.teacher import Teacher, TeacherShape
from motamot_training.distil.teacher_training import Pass, fit_pass
from motamot_training.progress import Progress

BASE = "FacebookAI/xlm-roberta-large"
SEMEVAL, VADER = 1, 2
RATE = 6e-4


def _some(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    return random.Random(seed).sample(examples, count)


def _first(corpora: Corpora) -> Pass:
    short = [example for example in corpora.targeted("mams") if len(example.text) < 160]
    examples = [
        *corpora.rated("train"),
        *_some(written(), 3000),
        *_some(corpora.labelled("en-tweets/train", SEMEVAL), 1000),
        *_some(corpora.labelled("en-extra/valence", VADER), 600),
        *_some(short, 700),
        *_some(corpora.targeted("tweets"), 300),
        *_some(corpora.targeted("dong"), 400),
    ]
    return Pass(examples, RATE, RATE * 0.7)


PASSES: tuple[Callable[[Corpora], Pass], ...] = (_first,)


def train_teacher(corpora: Corpora, cache: Path, progress: Progress) -> Iterator[Path]:
    """Yields the adapters after each pass."""
    cache.mkdir(parents=True, exist_ok=True)
    teacher = None
    for number, make in enumerate(PASSES, 1):
        adapters = cache / f"pass-{number}.safetensors"
        if not adapters.exists():
            teacher = teacher or _untrained(corpora)
            fit_pass(
                teacher,
                make(corpora),
                seed=number,
                start=cache / f"pass-{number - 1}.pt" if number > 1 else None,
                state=cache / f"pass-{number}.pt",
                report=progress.task(f"the teacher's pass {number}"),
            )
            teacher.save(adapters)
        yield adapters


def _untrained(corpora: Corpora) -> Teacher:
    torch.manual_seed(0)
    texts = [example.text for example in corpora.rated("train") if 60 < len(example.text) < 100]
    sample = random.Random(0).sample(texts, 40)
    tasks = "rating", "complaint", "toward"
    return Teacher.untrained(BASE, LABELS, tasks, sample, corpora=3, shape=TeacherShape())
