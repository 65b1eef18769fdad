"""Picks the posts whose labels would teach a model the most."""

import heapq
from collections import Counter
from collections.abc import Sequence

import numpy as np

from motamot.model.classifier import Classifier
from motamot.text.pipeline import slices

# Only this many times the wanted number, the least sure, are compared with each other.
CANDIDATES_A_PICK = 8
# A word's worth falls by this much with each picked post that holds it.
REPEAT_WORTH = 0.5
# The commonest words of the vocabulary are ones that the model has learnt well already.
WELL_KNOWN_WORDS = 300


def suggest(classifier: Classifier, texts: Sequence[str], count: int) -> list[int]:
    """Indexes into `texts`, the most useful first. Declined posts and copies are left out.

    A post is useful if the model is unsure of it, and if its words are common in these posts and
    not yet in a picked one. Unsureness alone would pick many of one kind, and oddities.
    """
    posts = [words for part in slices(texts) for words in classifier.pipeline.tokeniser.words(part)]
    readings = classifier.read_first(texts)
    distinct = {tuple(words): index for index, words in reversed(list(enumerate(posts)))}
    usable = np.array(sorted(distinct.values()), np.intp)
    usable = usable[(readings.readable & ~readings.foreign)[usable]]
    uses = Counter(word for index in usable.tolist() for word in set(posts[index]))
    known = set(classifier.pipeline.lists.vocabulary[:WELL_KNOWN_WORDS])
    worth = {word: 0.0 if word in known else float(np.log(times)) for word, times in uses.items()}
    doubt = 1 - readings.probabilities.max(axis=1)
    candidates = usable[np.argsort(-doubt[usable], kind="stable")][: CANDIDATES_A_PICK * count]

    def cost(index: int) -> tuple[float, int]:
        words = sorted(set(posts[index]))
        return -doubt[index] * sum(map(worth.__getitem__, words)) / len(words) ** 0.5, index

    # Worth only falls, so a post that is still first once it is valued again is the best.
    queue, picked = sorted(map(cost, candidates.tolist())), list[int]()
    while queue and len(picked) < count:
        _, index = heapq.heappop(queue)
        if queue and (now := cost(index)) > queue[0]:
            heapq.heappush(queue, now)
            continue
        picked.append(index)
        for word in set(posts[index]):
            worth[word] *= REPEAT_WORTH
    return picked
