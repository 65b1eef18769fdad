"""Runs a bundle's transformer on posts."""

import os
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from motamot.model.bundle import EMBEDDINGS, SUBWORDS, TRANSFORMER_GRAPH, BundleFiles
from motamot.model.cascade import Doubles, Opinions, softmax
from motamot.model.manifest import SampleOpinion, SecondOpinion
from motamot.model.predictions import Label
from motamot.model.transformer.embeddings import Embeddings
from motamot.model.transformer.session import start_session
from motamot.model.transformer.subwords import (
    MOST_CHARACTERS,
    MOST_SUBWORDS,
    SubwordTokeniser,
    subwords_of,
)

Subwords = tuple[int, ...]
Part = TypeVar("Part")

# Enough rows to pay for fetching the weights, and few enough to stay in the CPU's cache.
SUBWORDS_A_RUN = 256
CACHED_POSTS = 10_000
# `batch_limit` posts of full length take this long on a core of this speed, which is a slow one.
BATCH_SECONDS = 5
MULTIPLICATIONS_A_SECOND = 50e9
_POSTS_TOKENISED_AT_ONCE = 1024
# A mention past the end of what is read gets a reading that starts this far before it.
_CHARACTERS_BEFORE_A_MENTION = 60
_MOST_READINGS_OF_A_POST = 3

# By checksum, so that a hot swap loads only the files that have changed.
_loaded: WeakValueDictionary[str, Any] = WeakValueDictionary()


class _Answer(NamedTuple):
    outputs: NDArray[np.float32]
    toward: NDArray[np.float32] | None
    """Logits for each subword."""


class Transformer:
    """Threads may share one. Nothing that it keeps between calls changes a result."""

    def __init__(
        self,
        opinion: SecondOpinion,
        files: BundleFiles,
        labels: tuple[Label, ...],
        *,
        threads: int = 1,
        cache: bool = True,
    ) -> None:
        def load(name: str, make: Callable[[bytes], Part]) -> Part:
            key = opinion.checksums.get(name, "")
            if (part := _loaded.get(key)) is None:
                part = _loaded[key] = make(files.read(name, opinion.checksums))
            else:
                files.verify(name, opinion.checksums)
            return cast(Part, part)

        self._tokeniser = load(SUBWORDS, lambda data: SubwordTokeniser(Tokenizer.from_buffer(data)))
        self._embeddings = load(EMBEDDINGS, lambda data: Embeddings(data, opinion.embedding_width))
        names = map(TRANSFORMER_GRAPH.format, range(opinion.graphs))
        self._sessions = [load(name, start_session) for name in names]
        self.tasks = opinion.tasks
        self._columns = [labels.index(label) for label in opinion.labels]
        self._label_count = len(labels)
        self._threads = min(threads, os.cpu_count() or 1)
        posts = BATCH_SECONDS * MULTIPLICATIONS_A_SECOND / (opinion.weights * MOST_SUBWORDS)
        self.batch_limit = self._threads * int(np.clip(posts, 1, _POSTS_TOKENISED_AT_ONCE))
        # By subwords, in which retweets of one post by different accounts are the same.
        self._cache: OrderedDict[Subwords, _Answer] | None = OrderedDict() if cache else None
        self._lock = threading.Lock()

    def read(self, texts: Sequence[str]) -> Opinions:
        known = len(self._columns)
        outputs = np.full((len(texts), known + 2), np.nan)
        for start in range(0, len(texts), _POSTS_TOKENISED_AT_ONCE):
            posts = self._subwords(texts[start : start + _POSTS_TOKENISED_AT_ONCE])
            for row, answer in enumerate(self._answers(posts), start):
                outputs[row, : len(answer.outputs)] = answer.outputs
        logits = np.full((len(texts), self._label_count), np.nan)
        logits[:, self._columns] = outputs[:, :known]
        return Opinions(
            logits,
            outputs[:, known] if "rating" in self.tasks else None,
            outputs[:, known + 1] if "complaint" in self.tasks else None,
        )

    def toward(self, texts: Sequence[str], spans: Sequence[tuple[int, int, int]]) -> Doubles:
        """Probabilities for each (post, start, end).

        A mention far into a long post, beyond its last reading, takes that reading as a whole.
        """
        by_post: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for row, (post, start, end) in enumerate(spans):
            by_post[post].append((start, end, row))
        readings: list[Subwords] = []
        found: list[tuple[int, int, list[int]]] = []
        for post, mentions in by_post.items():
            for ids, places_by_row in self._readings(texts[post], sorted(mentions)):
                found += [(row, len(readings), places) for row, places in places_by_row.items()]
                readings.append(ids)
        answers = self._answers(readings)
        logits = np.full((len(spans), self._label_count), -np.inf)
        for row, reading, places in found:
            outputs, toward = answers[reading]
            own = toward[places].mean(axis=0) if places and toward is not None else outputs
            logits[row, self._columns] = own[: len(self._columns)]
        return softmax(logits)

    def samples(self, texts: Sequence[str]) -> tuple[SampleOpinion, ...]:
        posts = self._subwords(texts)
        return tuple(
            SampleOpinion(text, ids, tuple(round(value, 4) for value in answer.outputs.tolist()))
            for text, ids, answer in zip(texts, posts, self._compute(posts), strict=True)
        )

    def _readings(
        self, text: str, mentions: list[tuple[int, int, int]]
    ) -> list[tuple[Subwords, dict[int, list[int]]]]:
        """The parts of a post to read, each with the places of its mentions by their rows."""
        readings: list[tuple[Subwords, dict[int, list[int]]]] = []

        def read_from(offset: int) -> tuple[int, Encoding]:
            (encoding,) = self._tokeniser.encode([text[offset:]])
            readings.append((tuple(encoding.ids), {}))
            return offset, encoding

        def find(start: int, end: int) -> list[int]:
            if end - offset > MOST_CHARACTERS:
                return []
            return subwords_of(text[offset:], encoding, start - offset, end - offset)

        offset, encoding = read_from(0)
        for start, end, row in mentions:
            places, earliest = find(start, end), start - _CHARACTERS_BEFORE_A_MENTION
            if not places and earliest > offset and len(readings) < _MOST_READINGS_OF_A_POST:
                offset, encoding = read_from(max(earliest, text.find(" ", earliest, start)))
                places = find(start, end)
            readings[-1][1][row] = places
        return [reading for reading in readings if reading[1]]

    def _subwords(self, texts: Sequence[str]) -> list[Subwords]:
        return [tuple(encoding.ids) for encoding in self._tokeniser.encode(texts)]

    def _answers(self, posts: list[Subwords]) -> list[_Answer]:
        if (cache := self._cache) is None:
            return self._compute(posts)
        with self._lock:
            answers = {ids: cache[ids] for ids in posts if ids in cache}
        new = [ids for ids in dict.fromkeys(posts) if ids not in answers]
        answers.update(zip(new, self._compute(new), strict=True))
        with self._lock:
            for ids, answer in answers.items():
                cache[ids] = answer
                cache.move_to_end(ids)
            while len(cache) > CACHED_POSTS:
                cache.popitem(last=False)
        return [answers[ids] for ids in posts]

    def _compute(self, posts: list[Subwords]) -> list[_Answer]:
        """In runs of about equal size, as many for each thread."""
        ends = np.cumsum([len(ids) for ids in posts]).tolist()
        total = ends[-1] if posts else 0
        count = -(-total // (SUBWORDS_A_RUN * self._threads)) * self._threads
        runs: defaultdict[int, list[Subwords]] = defaultdict(list)
        for ids, end in zip(posts, ends, strict=True):
            runs[(2 * end - len(ids)) * count // (2 * total)].append(ids)
        if min(self._threads, len(runs)) <= 1:
            return [answer for run in runs.values() for answer in self._run(run)]
        with ThreadPoolExecutor(self._threads, "transformer") as pool:
            return [answer for run in pool.map(self._run, runs.values()) for answer in run]

    def _run(self, posts: list[Subwords]) -> list[_Answer]:
        inputs = self._embeddings.look_up(posts)
        *layers, heads = self._sessions
        for layer in layers:
            (inputs["vectors"],) = layer.run(None, inputs)
        outputs, *toward = heads.run(None, inputs)
        ends = np.cumsum(inputs["lengths"])
        # Copies, so that a cached answer does not keep its whole run alive.
        return [
            _Answer(row.copy(), toward[0][end - len(ids) : end].copy() if toward else None)
            for row, ids, end in zip(outputs, posts, ends, strict=True)
        ]
