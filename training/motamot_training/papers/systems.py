"""Each system of the two papers by name, between the majority baseline and our default recipe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from motamot.model.classifier import Classifier
from motamot.reports.evaluation.answers import class_numbers
from motamot.text.negation import Negation
from motamot.text.pipeline import TextSettings
from motamot_export.bundling import make_bundle
from motamot_training.data.dataset import Dataset, LabelledPosts, prepare
from motamot_training.fit.plan import Plan, train
from motamot_training.fit.recipes import RECIPES, RecipeName
from motamot_training.fit.strength import reduce_terms
from motamot_training.papers.bags import Bags
from motamot_training.papers.dbn import Dbn, DbnSettings
from motamot_training.papers.names import SystemName

SVD_COMPONENTS = 2000
# The size of the paper's input layer. Pre-training's time grows with it.
DBN_WORDS = 6225

Predictor = Callable[[Sequence[str]], NDArray[np.intp]]
"""From texts to indexes into LABELS, or DECLINED."""


@dataclass(frozen=True)
class Trial:
    posts: LabelledPosts
    seed: int = 0
    lexicon: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class System:
    fit: Callable[[Trial], Predictor]
    random: bool = True


def _majority(trial: Trial) -> Predictor:
    commonest = np.bincount(class_numbers(trial.posts.labels)).argmax()
    return lambda texts: np.full(len(texts), commonest)


def _naive_bayes(negation: Negation, trial: Trial) -> Predictor:
    bags = Bags(trial.posts.texts, TextSettings(negation=negation, piece_bits=0))
    model = make_pipeline(TfidfTransformer(), MultinomialNB())
    model.fit(bags.count(trial.posts.texts), class_numbers(trial.posts.labels))
    return lambda texts: model.predict(bags.count(texts))


def _svm(negation: Negation, trial: Trial) -> Predictor:
    bags = Bags(trial.posts.texts, TextSettings(negation=negation, piece_bits=0))
    terms, tfidf, svd, reduced = reduce_terms(
        bags.count(trial.posts.texts), components=SVD_COMPONENTS, seed=trial.seed
    )
    # On dense rows the dual solver needs a fraction of the primal's passes.
    model = LinearSVC(dual=True, random_state=trial.seed)
    model.fit(reduced, class_numbers(trial.posts.labels))
    return lambda texts: model.predict(svd.transform(tfidf.transform(bags.count(texts)[:, terms])))


def _dbn(trial: Trial) -> Predictor:
    dataset = prepare(Dataset(train=trial.posts), trial.seed, note=lambda _: None)
    bags = Bags(dataset.train.texts, RECIPES["paper-cnn"].text, trial.lexicon, DBN_WORDS)
    tfidf = TfidfTransformer(norm=None).fit(bags.count(dataset.train.texts))
    rarest = np.log(len(dataset.train)) + 1

    def features(texts: Sequence[str]) -> csr_array:
        # An RBM reads its inputs as probabilities. Rows of unit length are too faint to learn from.
        scaled = tfidf.transform(bags.count(texts)) / rarest
        return csr_array(scaled.minimum(1), dtype=np.float32)

    classes, truth = np.unique(class_numbers(dataset.train.labels), return_inverse=True)
    dev_truth = classes.searchsorted(class_numbers(dataset.dev.labels))
    seen = features(dataset.train.texts)
    network = Dbn(seen.shape[1], len(classes), DbnSettings(), trial.seed)
    network.pretrain(seen)
    network.fine_tune(seen, truth, features(dataset.dev.texts), dev_truth)
    return lambda texts: classes[network.predict(features(texts))]


def _cnn(recipe: RecipeName, trial: Trial, *, tags: bool = False) -> Predictor:
    """Scored as it would be served: from its exported bundle."""
    plan = Plan(
        dataset=Dataset(train=trial.posts),
        recipe=RECIPES[recipe],
        seed=trial.seed,
        lexicon=trial.lexicon if tags else {},
    )
    classifier = Classifier(make_bundle(train(plan)))
    return lambda texts: class_numbers(classifier.predict(texts).columns().label)


SYSTEMS: dict[SystemName, System] = {
    "majority": System(_majority, random=False),
    "naive-bayes": System(partial(_naive_bayes, "none"), random=False),
    "naive-bayes-negation": System(partial(_naive_bayes, "sentence"), random=False),
    "svm": System(partial(_svm, "none")),
    "svm-negation": System(partial(_svm, "sentence")),
    "dbn": System(_dbn),
    "paper-cnn": System(partial(_cnn, "paper-cnn")),
    "paper-cnn-tags": System(partial(_cnn, "paper-cnn", tags=True)),
    "default": System(partial(_cnn, "default")),
}
