"""A fine-tuned transformer whose work is kept in a folder, since all of it is slow."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from motamot_export.linear import Floats
from motamot_training.distil.transformer import Transformer
from motamot_training.progress import Progress

_TEXTS_A_FILE = 4096
_SAMPLE_POSTS = 24
_WEIGHTS = "weights.pt"


class TeacherCache:
    def __init__(
        self,
        source: str,
        texts: Sequence[str],
        numbers: NDArray[np.int64],
        passes: NDArray[np.int64],
        *,
        seed: int,
        cache: Path,
        progress: Progress,
    ) -> None:
        lesson = repr((source, list(texts), numbers.tolist(), passes.tolist(), seed))
        self._folder = cache / f"{Path(source).name}-{_digest(lesson).hex()}"
        self._source, self._progress, self._classes = source, progress, int(numbers.max()) + 1
        self._sample = texts[:: -(-len(texts) // _SAMPLE_POSTS)]
        if not (self._folder / _WEIGHTS).exists():
            progress.note(f"fine-tuning {source} on {np.count_nonzero(passes):,} posts")
            model = Transformer(source, self._classes, self._sample)
            model.fit(texts, numbers, passes, seed=seed, report=progress.task("fine-tuning"))
            self._folder.mkdir(parents=True, exist_ok=True)
            model.save(self._folder / "partial")
            (self._folder / "partial").rename(self._folder / _WEIGHTS)

    def logits(self, texts: Sequence[str]) -> Floats:
        return self._recall("logits", texts, lambda new: self._model.logits(new))

    def word_vectors(self, words: Sequence[str]) -> Floats:
        return self._recall("vectors", words, lambda new: self._model.word_vectors(new))

    @cached_property
    def _model(self) -> Transformer:
        model = Transformer(self._source, self._classes, self._sample)
        model.load(self._folder / _WEIGHTS)
        return model

    def _recall(
        self, kind: str, texts: Sequence[str], ask: Callable[[list[str]], Floats]
    ) -> Floats:
        known: dict[bytes, Floats] = {}
        for path in self._folder.glob(f"{kind}-*.npz"):
            with np.load(path) as file:
                known.update(zip(file["keys"].tolist(), file["answers"], strict=True))
        new = sorted(
            {text for text in texts if _digest(text) not in known}, key=lambda t: (len(t), t)
        )
        report = self._progress.task(f"{self._source}: {kind}")
        for start in range(0, len(new), _TEXTS_A_FILE):
            part = new[start : start + _TEXTS_A_FILE]
            keys, answers = [_digest(text) for text in part], ask(part).astype(np.float16)
            partial = self._folder / f"partial-{keys[0].hex()}.npz"
            np.savez(partial, keys=np.array(keys, "V8"), answers=answers)
            partial.replace(self._folder / f"{kind}-{keys[0].hex()}.npz")
            known.update(zip(keys, answers, strict=True))
            report(start + len(part), len(new))
        report(1, 1)
        return np.array([known[_digest(text)] for text in texts], np.float32)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
