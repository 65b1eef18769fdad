"""The SVM and the language gate: linear models over a post's terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from motamot.text.pipeline import Encoded

Floats = NDArray[np.floating]


def term_matrix(encoded: Encoded, vocabulary_size: int) -> sparse.csr_matrix:
    """A row a post, with a one for each term that it holds. Id i is terms 2i and, negated, 2i+1."""
    posts, terms = encoded.terms()
    ones = np.ones(len(terms), np.float32)
    return sparse.csr_matrix((ones, (posts, terms)), (len(encoded), 2 * vocabulary_size))


def lean(logits: Floats) -> Floats:
    """The CNN's log-odds of its most positive label against its most negative."""
    return logits[:, -1] - logits[:, 0]


@dataclass(frozen=True)
class Svm:
    """TF-IDF, TruncatedSVD and LinearSVC, whose last feature is the CNN's lean."""

    terms: NDArray[np.intp]
    tfidf: TfidfTransformer
    svd: TruncatedSVD
    classifier: LinearSVC

    def features(self, matrix: sparse.csr_matrix, leans: Floats) -> Floats:
        reduced = self.svd.transform(self.tfidf.transform(matrix[:, self.terms]))
        return np.column_stack([reduced, leans])

    def margins(self, matrix: sparse.csr_matrix, leans: Floats) -> Floats:
        margins: Floats = self.classifier.decision_function(self.features(matrix, leans))
        return margins

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        return {
            "terms": self.terms,
            "idf": self.tfidf.idf_,
            "components": self.svd.components_,
            "coefficients": self.classifier.coef_,
            "intercept": self.classifier.intercept_,
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[np.generic]]) -> "Svm":
        tfidf, svd, classifier = TfidfTransformer(), TruncatedSVD(), LinearSVC()
        tfidf.idf_ = arrays["idf"]
        svd.components_ = arrays["components"]
        classifier.coef_, classifier.intercept_ = arrays["coefficients"], arrays["intercept"]
        return cls(arrays["terms"].astype(np.intp), tfidf, svd, classifier)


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
