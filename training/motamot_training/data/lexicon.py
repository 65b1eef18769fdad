"""Induces a lexicon: the words and two-word phrases that lean hard toward one label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import Label
from motamot.text.pipeline import Pipeline, slices
from motamot.text.token_table import RESERVED

FOLDS = 5
LEAST_POSTS = 8
SMOOTHING = 2.0
# How far an entry's likeliest label must stand from chance, toward certainty.
WORD_LEAN = 0.55
PHRASE_LEAN = 0.7


def induce(
    pipeline: Pipeline,
    texts: Sequence[str],
    numbers: NDArray[np.int64],
    weights: NDArray[np.float64],
    folds: NDArray[np.int64],
    labels: Sequence[Label],
) -> tuple[dict[str, str], list[dict[str, str]]]:
    """The lexicon of all the posts, and for each fold one made without that fold's posts.

    Training tags each post with its fold's lexicon. Were its own label to decide its tags, they
    would be far surer in training than on any new post, and the CNN would trust them too much.
    """
    posts, keys = _occurrences(pipeline, texts)
    entries, which = np.unique(keys, return_inverse=True)
    common = np.bincount(which) >= LEAST_POSTS
    posts, which = posts[common[which]], (common.cumsum() - 1)[which[common[which]]]
    firsts, lasts = np.divmod(entries[common], pipeline.size)
    evidence, counts = np.zeros((FOLDS, len(lasts), len(labels))), np.zeros((FOLDS, len(lasts)))
    np.add.at(evidence, (folds[posts], which, numbers[posts]), weights[posts])
    np.add.at(counts, (folds[posts], which), 1)
    spellings, chance = [*RESERVED, *pipeline.lists.vocabulary], 1 / len(labels)

    def lexicon(used: NDArray[np.bool_]) -> dict[str, str]:
        shares = evidence[used].sum(0) + SMOOTHING
        leans = (shares.max(1) / shares.sum(1) - chance) / (1 - chance)
        listed = leans >= np.where(firsts, PHRASE_LEAN, WORD_LEAN)
        tags: dict[str, str] = {}
        # Words sort before phrases, so a phrase is listed only where its words do not say as much.
        for index in np.flatnonzero(listed & (counts[used].sum(0) >= LEAST_POSTS)):
            words = [spellings[word] for word in (firsts[index], lasts[index]) if word]
            tag = labels[shares[index].argmax()]
            if all(tags.get(word) != tag for word in words) and all(w[0].isalpha() for w in words):
                tags[" ".join(words)] = tag
        return tags

    return lexicon(np.ones(FOLDS, bool)), [lexicon(np.arange(FOLDS) != k) for k in range(FOLDS)]


def _occurrences(
    pipeline: Pipeline, texts: Sequence[str]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """LabelledPosts, and the keys of the known words and pairs in each, once a post.

    A negated word is left out: "not good" is no evidence against "good".
    """
    posts, keys, done, span = [], [], 0, pipeline.size**2
    for encoded in map(pipeline.encode, slices(texts)):
        ids, known = encoded.ids, encoded.ids >= len(RESERVED)
        pairs = np.flatnonzero(known[:-1] & known[1:])
        known[encoded.negated] = False
        found = [
            encoded.posts[known] * span + ids[known],
            encoded.posts[pairs] * span + ids[pairs] * pipeline.size + ids[pairs + 1],
        ]
        their_posts, their_keys = np.divmod(np.unique(np.concatenate(found)), span)
        posts.append(their_posts + done)
        keys.append(their_keys)
        done += len(encoded)
    return np.concatenate(posts), np.concatenate(keys)
