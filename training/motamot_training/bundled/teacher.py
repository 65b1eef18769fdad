"""What the bundled teacher is shown, and in what order."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from motamot.model.predictions import LABELS
from motamot.model.transformer.adapters import Task
from motamot_training.bundled.corpora import Corpora, all_written, core_written
from motamot_training.data.examples import Example
from motamot_training.distil.teacher import Teacher, TeacherShape
from motamot_training.distil.teacher_training import Pass, fine_tune
from motamot_training.progress import Progress

TEACHER = "FacebookAI/xlm-roberta-large"
# The learning rate before each pass, and after the last.
RATES = (7e-4, 6e-4, 5e-4, 4e-4, 3e-4, 0.0)
PASSES = len(RATES) - 1
# The corpora with heads of their own.
SEMEVAL, VADER = 1, 2


def train_teacher(corpora: Corpora, cache: Path, progress: Progress) -> Path:
    passes = [partial(_pass, corpora, number) for number in range(PASSES)]
    return fine_tune(partial(_untrained, corpora), passes, cache / "teacher", progress)


def _untrained(corpora: Corpora) -> Teacher:
    texts = [example.text for example in corpora.rated("train") if 60 < len(example.text) < 100]
    sample = random.Random(0).sample(texts, 40)
    tasks: tuple[Task, ...] = "rating", "complaint", "toward"
    return Teacher.untrained(TEACHER, LABELS, tasks, sample, corpora=3, shape=TeacherShape())


def _pass(corpora: Corpora, number: int) -> Pass:
    def some(examples: Sequence[Example], count: int) -> list[Example]:
        """Others than the earlier passes had, for as long as there are any."""
        shuffled = random.Random(0).sample(examples, len(examples))
        return [
            shuffled[place % len(shuffled)] for place in range(number * count, (number + 1) * count)
        ]

    rated = corpora.rated("train")
    examples = [
        # The further ratings are of hard posts, so it starts and ends with a fair sample too.
        *(rated if number in (0, PASSES - 1) else ()),
        *some(corpora.further_rated("round-[1-6]"), 19_000),
        *some(all_written(), 3500),
        *some([example for example in core_written() if example.targets], 200),
        *some(corpora.labelled("en-tweets/train", SEMEVAL), 1200),
        *some(corpora.labelled("en-extra/valence", VADER), 1000),
        *some([example for example in corpora.targeted("mams") if len(example.text) < 160], 450),
        *some(corpora.targeted("tweets"), 250),
        *some(corpora.targeted("dong"), 600),
    ]
    return Pass(examples, RATES[number], RATES[number + 1], posts_a_run=12)
