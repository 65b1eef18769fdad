"""Fits the SVM that grades strength, and the scale of its score."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC, LinearSVR

from motamot.model.bands import BAND_EDGES
from motamot.model.manifest import Bands
from motamot.text.arrays import Indexes
from motamot.text.pipeline import Pipeline, slices
from motamot_export.checkpoint import Checkpoint
from motamot_export.linear import Floats, Svm, term_matrix
from motamot_export.network import Network
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.train_loop import Pipelines

MOST_POSTS = 60_000
MOST_TERMS = 30_000
STRONG_SHARE = 0.2
# The CNN's polarity enters small, so that the SVM pays for using it and weighs the words too.
# The words alone follow people's ratings less well; log-odds alone are hardly ever strong.
LOG_ODDS_SIZE = 0.45
RATING_SIZE = 4.0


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
    targets: SoftTargets, network: Network, pipelines: Pipelines, *, components: int, seed: int
) -> Svm:
    """Learns the ratings if there are any, or else the most positive label against the least."""
    rated = network.shape.extras
    sided = np.isin(targets.targets.argmax(1), (0, network.labels - 1))
    usable = np.flatnonzero(np.isfinite(targets.extras[:, 0]) if rated else sided)
    usable = np.random.default_rng(seed).permutation(usable)[:MOST_POSTS]
    chosen = targets.take(usable[np.argsort(targets.folds[usable], kind="stable")])
    matrices, opinions = [], []
    for fold in np.unique(chosen.folds):
        texts = chosen.take(np.flatnonzero(chosen.folds == fold)).texts
        matrices.append(terms_of(pipelines.by_fold[fold], texts))
        opinions.append(network.polarity(network.read(pipelines.by_fold[fold], texts)))
    matrix = sparse.vstack(matrices, format="csr")
    terms, tfidf, svd, reduced = reduce_terms(matrix, components=components, seed=seed)
    scale = (RATING_SIZE if rated else LOG_ODDS_SIZE) / np.sqrt(len(chosen))
    features: Floats = np.column_stack([reduced, np.concatenate(opinions) * scale])
    if rated:
        model = LinearSVR(loss="squared_epsilon_insensitive", dual=False)
        model.fit(features, chosen.extras[:, 0])
    else:
        model = LinearSVC(class_weight="balanced", dual=False)
        model.fit(features, chosen.targets.argmax(1) > 0)
    coefficients = model.coef_.reshape(1, -1)
    coefficients[0, -1] *= scale
    return Svm(terms, tfidf, svd, coefficients, model.intercept_)


def fit_bands(checkpoint: Checkpoint) -> Bands:
    """Zero lies between the sides, and STRONG_SHARE of the dev posts on a side are strong."""
    outputs, last = checkpoint.outputs(checkpoint.dev_texts), len(checkpoint.labels) - 1
    mean = 0.0 if checkpoint.network.shape.extras else checkpoint.dev_bands().mean
    sided = np.isin(outputs.probabilities.argmax(1), (0, last))
    sizes = np.abs(outputs.margins[sided if sided.any() else ...] - mean)
    return Bands(mean, float(max(np.quantile(sizes, 1 - STRONG_SHARE) / BAND_EDGES[-1], 1e-3)))
