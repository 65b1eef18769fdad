"""Posts as bags of words, for the systems that ignore word order."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from motamot.text.pipeline import Pipeline, TextSettings, slices
from motamot.text.token_table import PAD, WordLists
from motamot.text.tokeniser import Tokeniser
from motamot_training.data.vocabulary import common_words, count_words
from motamot_training.fit.recipes import RECIPES


class Bags:
    """Counts the words that occur twice in `texts`, and tags. A negated word is another term."""

    def __init__(
        self,
        texts: Sequence[str],
        settings: TextSettings,
        lexicon: Mapping[str, str] | None = None,
        most_words: int = RECIPES["paper-cnn"].most_words,
    ) -> None:
        counts = count_words(Tokeniser(settings.cleaning), texts)
        words = common_words(counts, least_count=2, most_words=most_words)
        self._pipeline = Pipeline(settings, WordLists(words, lexicon=lexicon or {}))
        # The pad's two empty terms keep the matrix from having no columns when no word repeats.
        self._terms = np.union1d(self._all_terms(texts).indices, [PAD, PAD + 1])

    def count(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._all_terms(texts)[:, self._terms]

    def _all_terms(self, texts: Sequence[str]) -> sparse.csr_matrix:
        parts = []
        for encoded in map(self._pipeline.encode, slices(texts)):
            terms, real = 2 * encoded.ids, encoded.ids != PAD
            terms[encoded.negated] += 1
            entries = np.ones(real.sum(), np.float32), (encoded.posts[real], terms[real])
            parts.append(sparse.csr_matrix(entries, (len(encoded), 2 * self._pipeline.size)))
        return sparse.vstack(parts, format="csr")
