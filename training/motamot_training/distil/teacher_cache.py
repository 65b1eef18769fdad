"""A teacher whose answers are kept in a folder, since each is slow to get."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from motamot.atomic import replacing
from motamot_export.linear import Floats
from motamot_training.data.examples import digest
from motamot_training.distil.teacher import Teacher
from motamot_training.progress import Progress

PRETRAINED_DIMENSIONS = 96
_TEXTS_A_FILE = 2048


def main_directions(vectors: Floats, count: int, seed: int) -> Floats:
    """At about unit length, and halfway to whitened: the weak are heard; the strong lead."""
    pca = PCA(min(count, *vectors.shape), random_state=seed)
    reduced = pca.fit_transform(vectors) / pca.explained_variance_.clip(min=1e-8) ** 0.25
    scaled: Floats = (reduced / np.linalg.norm(reduced, axis=1).mean()).astype(np.float32)
    return scaled


class TeacherCache:
    def __init__(self, adapters: Path, cache: Path, progress: Progress) -> None:
        self.adapters, self._progress = adapters, progress
        self._folder = cache / f"answers-{hashlib.sha256(adapters.read_bytes()).hexdigest()[:16]}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def read(self, texts: Sequence[str]) -> Floats:
        """For each post: a logit for each label, the rating, and the logit of a complaint."""
        return self._recall("posts", texts, lambda new: self._teacher.read(new))

    def word_vectors(self, words: Sequence[str], seed: int) -> Floats:
        """The main directions of its input embeddings and of its last layer."""
        vectors = self._recall("words", words, lambda new: self._teacher.word_vectors(new))
        halves = np.hsplit(vectors, 2)
        return np.hstack([main_directions(half, PRETRAINED_DIMENSIONS, seed) for half in halves])

    @cached_property
    def _teacher(self) -> Teacher:
        return Teacher.load(self.adapters)

    def _recall(
        self, kind: str, texts: Sequence[str], ask: Callable[[list[str]], Floats]
    ) -> Floats:
        known: dict[bytes, Floats] = {}
        for path in self._folder.glob(f"{kind}-*.npz"):
            with np.load(path) as file:
                known.update(zip(file["keys"].tolist(), file["answers"], strict=True))
        new = [text for text in dict.fromkeys(texts) if digest(text) not in known]
        report = self._progress.task(f"the teacher reads {len(new):,} {kind}")
        for start in range(0, len(new), _TEXTS_A_FILE):
            part = new[start : start + _TEXTS_A_FILE]
            keys, answers = [digest(text) for text in part], ask(part).astype(np.float16)
            with replacing(self._folder / f"{kind}-{keys[0].hex()}.npz") as path:
                np.savez(path, keys=np.array(keys, "V8"), answers=answers)
            known.update(zip(keys, answers, strict=True))
            report(start + len(part), len(new))
        report(1, 1)
        return np.array([known[digest(text)] for text in texts], np.float32)
