"""Fits the language gate: the posts that a model is for, against examples to decline."""

import random
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from motamot.text.pieces import PIECES
from motamot.text.pipeline import Pipeline, slices
from motamot.text.token_table import RESERVED, UNKNOWN
from motamot_export.linear import Gate, term_matrix
from motamot_training.distil.augment import vary
from motamot_training.fit.student import vocabulary_pieces

MOST_POSTS_A_GROUP = 30_000
MOST_FOREIGN_POSTS = 60_000
PIECE_SCALE = 0.3
# Declining a post that the model could have labelled is the worse mistake.
DECLINE_WEIGHT = 0.15
# Chosen with one language held out of the examples, to decline most of it and little else.
THRESHOLD = -0.9
VOWEL_SHIFT = 0.35
CROWDED_SHARE = 0.25
_VOWEL = re.compile("[aeiouáéíóúèàäöü]")


def fit_gate(
    pipeline: Pipeline, ours: Sequence[Sequence[str]], foreign: Sequence[str], seed: int
) -> Gate:
    """Logistic regression on a post's words, their pieces and their rarity.

    Two things carry over to a language with no examples: it lacks our common words, and it may
    look like a listed one with other vowels.
    """
    chance = random.Random(seed)

    def shift(vowel: re.Match[str]) -> str:
        return chance.choice("aeiou") if chance.random() < VOWEL_SHIFT else vowel[0]

    cousins = [_VOWEL.sub(shift, text) for text in [*foreign, *foreign]]
    own = [_examples(pipeline, texts, MOST_POSTS_A_GROUP, chance) for texts in ours]
    groups = [
        [text for texts in own for text in (*texts, *_crowded(texts, chance))],
        _examples(pipeline, [*foreign, *cousins], MOST_FOREIGN_POSTS, chance),
    ]
    if not all(groups):
        return Gate.open(pipeline.size, pipeline.settings.piece_bits)
    by_id = _id_features(pipeline)
    matrix = sparse.vstack(
        [_features(pipeline, part, by_id) for texts in groups for part in slices(texts)], "csr"
    )
    sizes = [len(texts) for texts in groups]
    weights = {0: 1.0, 1: DECLINE_WEIGHT * sizes[0] / sizes[1]}
    model = LogisticRegression(
        C=0.1, class_weight=weights, tol=1e-3, solver="liblinear", random_state=seed
    )
    (coefficients,) = model.fit(matrix, np.repeat([0, 1], sizes)).coef_
    pieces = coefficients[: 1 << pipeline.settings.piece_bits] * PIECE_SCALE
    return Gate(by_id @ coefficients, pieces, model.intercept_ - THRESHOLD)


def _examples(
    pipeline: Pipeline, texts: Sequence[str], most: int, chance: random.Random
) -> list[str]:
    """The posts that the gate would be asked about, and variations of them.

    Cuts and splices stand for the short posts and mixed languages that a corpus may lack.
    """
    asked = np.concatenate([pipeline.encode(part).doubtful for part in slices(texts)])
    chosen = [texts[index] for index in np.flatnonzero(asked).tolist()]
    chosen = chance.sample(chosen, min(len(chosen), most))
    folds, seed = np.zeros(len(chosen), np.int64), chance.getrandbits(32)
    return chosen and chosen + vary(chosen, [1] * len(chosen), folds, len(chosen) // 2, seed)[0]


def _crowded(texts: Sequence[str], chance: random.Random) -> list[str]:
    """Openings of posts, then rare words, since later posts are full of new names and hashtags."""
    uses = Counter(word for text in texts for word in text.lower().split())
    rare = [word for word, times in uses.items() if times == 1 and word.lstrip("#").isalpha()]

    def crowd(text: str) -> str:
        lengths = chance.choices((1, 2), (3, 2), k=chance.randint(1, 5))
        coined = ["".join(chance.choices(rare, k=length)) for length in lengths]
        return " ".join(text.split()[: chance.randint(1, 8)] + coined)

    return rare and list(map(crowd, chance.sample(texts, int(len(texts) * CROWDED_SHARE))))


def _id_features(pipeline: Pipeline) -> sparse.csr_matrix:
    """A row an id. Its columns are the piece buckets, then the ids, then rarity."""
    buckets, spelled = vocabulary_pieces(pipeline)
    (ids,) = spelled.nonzero()
    pieces = _bucket_counts(ids.repeat(PIECES), buckets[ids].ravel(), pipeline.size, pipeline)
    # Ids run from the commonest word to the rarest.
    rarity = np.where(spelled, np.log1p(np.arange(pipeline.size)) / np.log(pipeline.size), 0)
    identity = np.ones(pipeline.size)
    identity[: len(RESERVED)] = 0
    identity[UNKNOWN] = 1
    dense = np.column_stack([rarity, spelled]) * 3
    return sparse.hstack([pieces, sparse.diags(identity), dense], "csr", dtype=np.float32)


def _features(
    pipeline: Pipeline, texts: Sequence[str], by_id: sparse.csr_matrix
) -> sparse.csr_matrix:
    encoded = pipeline.encode(texts)
    terms = term_matrix(encoded, pipeline.size)
    posts = np.tile(encoded.posts[encoded.unknown], PIECES)
    unknown = _bucket_counts(posts, encoded.pieces.ravel(), len(texts), pipeline)
    unknown.resize(len(texts), by_id.shape[1])
    return (terms[:, ::2] + terms[:, 1::2]) @ by_id + unknown


def _bucket_counts(
    rows: np.typing.ArrayLike, buckets: np.typing.ArrayLike, height: int, pipeline: Pipeline
) -> sparse.csr_matrix:
    values = np.full(np.size(rows), PIECE_SCALE, np.float32)
    return sparse.csr_matrix((values, (rows, buckets)), (height, 1 << pipeline.settings.piece_bits))
