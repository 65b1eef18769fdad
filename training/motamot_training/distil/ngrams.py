"""The teacher that needs no download: an SVM on word and character n-grams."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.svm import LinearSVC

from motamot.text.pipeline import slices
from motamot.text.tokeniser import Tokeniser
from motamot_export.linear import Floats

_BUCKETS = 1 << 19
_POSTS_AT_ONCE = 50_000
_LONGEST_WORD = 40


class NgramTeacher:
    """Far too slow to serve, but what it knows can be taught to the CNN."""

    def __init__(
        self,
        texts: Sequence[str],
        numbers: NDArray[np.int64],
        weights: Floats,
        *,
        names: Sequence[str],
        seed: int,
    ) -> None:
        self._tokeniser = Tokeniser()
        self._names = dict.fromkeys(names, "@")
        counts = self._counts(texts)
        self._tfidf = [TfidfTransformer(sublinear_tf=True).fit(part) for part in counts]
        self._svm = LinearSVC(C=0.1, tol=1e-2, random_state=seed)
        self._svm.fit(self._features(counts), numbers, sample_weight=weights)

    def logits(self, texts: Sequence[str]) -> Floats:
        margins = np.concatenate([self._margins(part) for part in _runs(texts)])
        if margins.ndim == 1:
            margins = np.column_stack([-margins, margins])
        # About the scale at which an SVM's margins read as logits; calibration refines it.
        return 2 * margins

    def _margins(self, texts: Sequence[str]) -> Floats:
        margins: Floats = self._svm.decision_function(self._features(self._counts(texts)))
        return margins

    def _features(self, counts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        parts = [tfidf.transform(part) for tfidf, part in zip(self._tfidf, counts, strict=True)]
        return sparse.hstack(parts, format="csr")

    def _counts(self, texts: Sequence[str]) -> list[sparse.csr_matrix]:
        posts = [
            [self._names.get(word, word[:_LONGEST_WORD]) for word in words] or ["."]
            for part in slices(texts)
            for words in self._tokeniser.words(part)
        ]
        hashing = {
            "n_features": _BUCKETS,
            "alternate_sign": False,
            "norm": None,
            "dtype": np.float32,
        }
        phrases = HashingVectorizer(
            tokenizer=str.split, token_pattern=None, ngram_range=(1, 2), **hashing
        ).transform(map(" ".join, posts))
        # Spelling out each distinct word once is several times faster than each use of it.
        words = CountVectorizer(analyzer=list, dtype=np.float32)
        uses = words.fit_transform(posts)
        spelled = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **hashing)
        return [phrases, uses @ spelled.transform(words.get_feature_names_out())]


def _runs(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[at : at + _POSTS_AT_ONCE] for at in range(0, len(texts), _POSTS_AT_ONCE))
