"""Fits the SVM that grades strength."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from motamot.text.hashing import Indexes
from motamot.text.pipeline import Pipeline, slices
from motamot_export.linear import Floats, Svm, lean, term_matrix
from motamot_export.network import Network
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.train_loop import logits

MOST_POSTS = 60_000
MOST_TERMS = 30_000
# The CNN's lean enters small, so that the SVM pays for using it and weighs the words about as
# much. The words alone follow people's ratings less well; the lean alone is hardly ever strong.
LEAN_SIZE = 0.45


def terms_of(pipeline: Pipeline, texts: Sequence[str]) -> sparse.csr_matrix:
    parts = [term_matrix(pipeline.encode(part), pipeline.size) for part in slices(texts)]
    return sparse.vstack(parts, format="csr")


def reduce_terms(
    matrix: sparse.csr_matrix, *, components: int, seed: int
) -> tuple[Indexes, TfidfTransformer, TruncatedSVD, Floats]:
    """The commonest terms, TF-IDF and SVD fitted on them, and the posts so reduced."""
    uses = matrix.getnnz(axis=0)
    kept = np.clip(np.count_nonzero(uses), 2, MOST_TERMS)
    terms = np.sort(np.argsort(-uses, kind="stable")[:kept])
    tfidf = TfidfTransformer()
    svd = TruncatedSVD(min(components, kept - 1, matrix.shape[0]), n_iter=3, random_state=seed)
    return terms, tfidf, svd, svd.fit_transform(tfidf.fit_transform(matrix[:, terms]))


def fit_svm(
    lessons: SoftTargets,
    network: Network,
    fold_pipelines: Sequence[Pipeline],
    *,
    components: int,
    seed: int,
) -> Svm:
    """Sets the most positive label against the most negative, on the lessons that take a side."""
    sided = np.flatnonzero(np.isin(lessons.targets.argmax(1), (0, lessons.targets.shape[1] - 1)))
    sided = np.random.default_rng(seed).permutation(sided)[:MOST_POSTS]
    sided = sided[np.argsort(lessons.folds[sided], kind="stable")]
    matrices, leans = [], []
    for fold in np.unique(lessons.folds[sided]):
        texts = [lessons.texts[index] for index in sided[lessons.folds[sided] == fold]]
        matrices.append(terms_of(fold_pipelines[fold], texts))
        leans.append(lean(logits(network, fold_pipelines[fold], texts)))
    matrix = sparse.vstack(matrices, format="csr")
    terms, tfidf, svd, reduced = reduce_terms(matrix, components=components, seed=seed)
    scale = LEAN_SIZE / np.sqrt(len(sided))
    features: Floats = np.column_stack([reduced, np.concatenate(leans) * scale])
    classifier = LinearSVC(C=1.0, class_weight="balanced", dual=False)
    classifier.fit(features, lessons.targets[sided].argmax(1) > 0)
    classifier.coef_[0, -1] *= scale
    return Svm(terms, tfidf, svd, classifier)
