"""What the bundled teacher is shown, and in what order."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from motamot.model.predictions import LABELS
from motamot.model.transformer.adapters import Task
from motamot_training.bundled.corpora import Corpora, core_written, more_written
from motamot_training.data.examples import Example
from motamot_training.data.written import written
from motamot_training.distil.teacher import Teacher, TeacherShape
from motamot_training.distil.teacher_training import Pass, fine_tune
from motamot_training.progress import Progress

TEACHER = "FacebookAI/xlm-roberta-large"
TEACHER_RATE = 6e-4
# The corpora with heads of their own.
SEMEVAL, VADER = 1, 2


def train_teacher(corpora: Corpora, cache: Path, progress: Progress) -> Path:
    makers = _first_pass, _second_pass, _third_pass, _fourth_pass, _last_pass
    passes = [partial(make, corpora) for make in makers]
    return fine_tune(partial(_untrained, corpora), passes, cache / "teacher", progress)


def _untrained(corpora: Corpora) -> Teacher:
    texts = [example.text for example in corpora.rated("train") if 60 < len(example.text) < 100]
    sample = random.Random(0).sample(texts, 40)
    tasks: tuple[Task, ...] = "rating", "complaint", "toward"
    return Teacher.untrained(TEACHER, LABELS, tasks, sample, corpora=3, shape=TeacherShape())


def _some(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    return random.Random(seed).sample(examples, count)


def _first_pass(corpora: Corpora) -> Pass:
    short = [example for example in corpora.targeted("mams") if len(example.text) < 160]
    examples = [
        *corpora.rated("train"),
        *_some(core_written(), 3000),
        *_some(corpora.labelled("en-tweets/train", SEMEVAL), 1000),
        *_some(corpora.labelled("en-extra/valence", VADER), 600),
        *_some(short, 700),
        *_some(corpora.targeted("tweets"), 300),
        *_some(corpora.targeted("dong"), 400),
    ]
    return Pass(examples, TEACHER_RATE, TEACHER_RATE * 0.7)


def _second_pass(corpora: Corpora) -> Pass:
    """Harder posts, more English, and again some of the first pass's."""
    further = corpora.further_rated("round-[12]")
    latin = [example for example in further if example.text.isascii()]
    short = [example for example in corpora.targeted("mams") if len(example.text) < 160]
    examples = [
        *_some(latin, 5500),
        *_some([example for example in further if not example.text.isascii()], 4200),
        *_some(corpora.rated("train"), 1200, seed=1),
        *_some(more_written(), 3000),
        *_some(core_written(), 1000, seed=1),
        *(example for example in core_written() if example.targets),
        *_some(corpora.labelled("en-tweets/train", SEMEVAL), 600, seed=1),
        *_some(short, 500, seed=1),
        *_some(corpora.targeted("dong"), 400, seed=1),
    ]
    return Pass(examples, TEACHER_RATE * 0.7, 0.0)


def _third_pass(corpora: Corpora) -> Pass:
    """Posts that it has not met, the plainest of the written ones among them."""
    further = corpora.further_rated("round-3")
    met = {example.text for example in _second_pass(corpora).examples}
    earlier = [each for each in corpora.further_rated("round-[12]") if each.text not in met]
    examples = [
        *_some([example for example in further if example.text.isascii()], 5000),
        *_some([example for example in earlier if example.text.isascii()], 2500),
        *_some([example for example in further if not example.text.isascii()], 5000),
        *_some(corpora.rated("train"), 1500, seed=2),
        *_some(written(folder="plain"), 2200),
        *_some(corpora.labelled("en-extra/valence", VADER), 500, seed=2),
        *_some(corpora.targeted("dong"), 500, seed=2),
    ]
    return Pass(examples, TEACHER_RATE * 0.65, TEACHER_RATE * 0.5)


def _fourth_pass(corpora: Corpora) -> Pass:
    """Posts that a CNN was unsure of, half of them English."""
    short = [example for example in corpora.targeted("mams") if len(example.text) < 160]
    examples = [
        *_some(corpora.further_rated("round-4"), 9500),
        *_some(corpora.further_rated("round-5"), 8500),
        *_some(corpora.labelled("en-tweets/train", SEMEVAL), 700, seed=3),
        *_some(corpora.labelled("en-extra/valence", VADER), 500, seed=3),
        *_some(short, 400, seed=3),
        *_some(corpora.targeted("tweets"), 400, seed=3),
    ]
    return Pass(examples, TEACHER_RATE * 0.5, TEACHER_RATE * 0.45)


def _last_pass(corpora: Corpora) -> Pass:
    """As the rate falls to nothing: posts that no model picked, and customers' own words."""
    short = [example for example in corpora.targeted("mams") if len(example.text) < 160]
    examples = [
        *_some(corpora.rated("train"), 4500, seed=4),
        *_some(corpora.further_rated("round-4"), 1500, seed=4),
        *_some(corpora.further_rated("round-5"), 2000, seed=4),
        *_some(written(folder="customers"), 2400),
        *_some(written(folder="plain"), 500, seed=4),
        *_some(core_written(), 500, seed=4),
        *_some([example for example in core_written() if example.targets], 300),
        *_some(short, 200, seed=4),
        *_some(corpora.targeted("dong"), 200, seed=4),
    ]
    return Pass(examples, TEACHER_RATE * 0.45, 0.0)
