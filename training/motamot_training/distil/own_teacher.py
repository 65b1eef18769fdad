"""Fine-tunes a transformer on a user's dataset."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from motamot.model.transformer.adapters import Task
from motamot_training.data.dataset import Dataset, label_weights, labels_of
from motamot_training.data.examples import Example, digest
from motamot_training.distil.teacher import Teacher, TeacherShape
from motamot_training.distil.teacher_cache import TeacherCache
from motamot_training.distil.teacher_training import Pass, fine_tune
from motamot_training.progress import Progress

RATE = 6e-4
# A small corpus needs several passes to move a transformer at all.
LEAST_SHOWINGS = 9000
MOST_PASSES = 4
_SAMPLE_POSTS = 32
_EXTRAS: tuple[Task, ...] = ("rating", "complaint")


def tune_teacher(
    base: str, dataset: Dataset, *, most_posts: int, seed: int, cache: Path, progress: Progress
) -> TeacherCache:
    """Background posts are shown once, first, and to a head of their own."""
    labels, examples = labels_of(dataset), _examples(dataset, most_posts, seed)
    own = [example for example in examples if example.corpus == 0]
    count = min(MOST_PASSES, math.ceil(LEAST_SHOWINGS / len(own)))
    rates = np.linspace(RATE, 0, count + 1).tolist()
    passes = [partial(Pass, own if n else examples, *rates[n : n + 2]) for n in range(count)]
    known = [np.isfinite(column).any() for column in dataset.train.known_extras().T]
    tasks = tuple(task for task, learnt in zip(_EXTRAS, known, strict=True) if learnt)
    sample = [example.text for example in examples[:: -(-len(examples) // _SAMPLE_POSTS)]]

    def untrained() -> Teacher:
        progress.note(f"fine-tuning {base} on {len(examples):,} posts")
        return Teacher.untrained(base, labels, tasks, sample, corpora=2, shape=TeacherShape())

    folder = cache / f"{Path(base).name}-{digest(ascii((base, examples))).hex()}"
    return TeacherCache(fine_tune(untrained, passes, folder, progress), folder, progress)


def _examples(dataset: Dataset, most_posts: int, seed: int) -> list[Example]:
    """Where there are too many, own posts and rare labels come first."""
    posts, labels = dataset.labelled, labels_of(dataset)
    numbers, background = posts.numbers(labels), np.arange(len(posts)) >= len(dataset.train)
    weights = label_weights(numbers, len(labels), dataset.balance)[numbers]
    waits = np.random.default_rng(seed).exponential(1 / weights)
    extras = [[None if math.isnan(x) else x for x in row] for row in posts.known_extras().tolist()]
    return [
        Example(
            posts.texts[index],
            posts.labels[index],
            extras[index][0],
            None if extras[index][1] is None else bool(extras[index][1]),
            corpus=int(background[index]),
            weight=float(weights[index]) if len(posts) <= most_posts else 1.0,
        )
        for index in np.lexsort((waits, background))[:most_posts].tolist()
    ]
