"""Altered posts. Their labels come from a teacher, so they may mean anything."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

LONGEST_PART = 20
REPLACED_SHARE = 0.25


def vary(
    texts: Sequence[str], weights: Sequence[float], folds: NDArray[np.int64], count: int, seed: int
) -> tuple[list[str], NDArray[np.int64]]:
    """`count` texts and their folds; a larger count gives the same ones first.

    Short cuts show what a phrase says by itself, splices how two opinions add up, and replaced
    words give rare words more places to be seen in.
    """
    chance = random.Random(seed)
    posts = [text.split() or [""] for text in texts]
    uses = Counter(word for words in posts for word in words if "/" not in word and "@" not in word)
    words = [word for word, times in uses.items() if times > 1] or [""]
    word_odds = np.cumsum([uses[word] ** 0.3 for word in words]).tolist()
    members = [np.flatnonzero(folds == fold).tolist() for fold in np.unique(folds)]
    odds = [np.cumsum([weights[index] for index in fold]).tolist() for fold in members]

    def cut(fold: int, shortest: int, longest: int) -> list[str]:
        (index,) = chance.choices(members[fold], cum_weights=odds[fold])
        length = chance.randint(shortest, longest)
        start = chance.randint(0, max(0, len(posts[index]) - length))
        return posts[index][start : start + length]

    def variation(fold: int) -> list[str]:
        way = chance.random()
        if way < 0.3:
            return cut(fold, 1, 7)
        if way < 0.55:
            return cut(fold, 3, LONGEST_PART // 2) + cut(fold, 3, LONGEST_PART // 2)
        return [
            chance.choices(words, cum_weights=word_odds)[0]
            if chance.random() < REPLACED_SHARE
            else word
            for word in cut(fold, 5, LONGEST_PART)
        ]

    chosen = np.arange(count) % len(members)
    return [" ".join(variation(fold)) for fold in chosen.tolist()], np.unique(folds)[chosen]
