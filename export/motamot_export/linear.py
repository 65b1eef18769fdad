"""The SVM and the language gate: linear models over a post's terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

from motamot.text.pipeline import Encoded

Floats = NDArray[np.floating]


def term_matrix(encoded: Encoded, vocabulary_size: int) -> sparse.csr_matrix:
    """A row a post, with a one for each term that it holds. Id i is terms 2i and, negated, 2i+1."""
    posts, terms = encoded.term_posts, encoded.term_ids
    ones = np.ones(len(terms), np.float32)
    return sparse.csr_matrix((ones, (posts, terms)), (len(encoded), 2 * vocabulary_size))


@dataclass(frozen=True)
class Svm:
    """TF-IDF, TruncatedSVD and a linear SVM, whose last feature is the CNN's polarity."""

    terms: NDArray[np.intp]
    tfidf: TfidfTransformer
    svd: TruncatedSVD
    coefficients: Floats
    intercept: Floats

    def margins(self, matrix: sparse.csr_matrix, polarity: Floats) -> Floats:
        reduced = self.svd.transform(self.tfidf.transform(matrix[:, self.terms]))
        margins: Floats = np.column_stack([reduced, polarity]) @ self.coefficients[0]
        return margins + self.intercept

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "terms": self.terms,
            "idf": self.tfidf.idf_,
            "components": self.svd.components_,
            "coefficients": self.coefficients,
            "intercept": self.intercept,
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Svm":
        tfidf, svd = TfidfTransformer(), TruncatedSVD()
        tfidf.idf_, svd.components_ = arrays["idf"], arrays["components"]
        terms = arrays["terms"].astype(np.intp)
        return cls(terms, tfidf, svd, arrays["coefficients"], arrays["intercept"])


@dataclass(frozen=True)
class Gate:
    """Evidence that a post is in a language to decline: it is, where the sum passes zero."""

    words: Floats
    """For each id; it counts once a term."""
    pieces: Floats
    """For each bucket; it counts once for each piece of an unknown word."""
    bias: Floats

    @classmethod
    def open(cls, words: int, piece_bits: int) -> "Gate":
        """One that declines nothing."""
        return cls(np.zeros(words), np.zeros(1 << piece_bits), np.array([-1.0]))
