"""The CNN paper's rival: stacked RBMs, pre-trained one by one, then fine-tuned as a classifier.

At the paper's batch size of 10, a framework's overhead outweighs the arithmetic, so this is NumPy.
"""

import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm
from scipy.sparse import csr_array
from scipy.special import expit, logit

from motamot.reports.evaluation.scores import macro_f1

Matrix = NDArray[np.float32]
Classes = NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class DbnSettings:
    """All but `patience` are the paper's."""

    layers: tuple[int, ...] = (300, 50, 50)
    pretraining_epochs: int = 30
    pretraining_rate: float = 0.05
    max_epochs: int = 1000
    rate: float = 0.1
    batch_size: int = 10
    patience: int = 10


@dataclass
class Layer:
    weights: Matrix
    bias: Matrix

    @classmethod
    def random(cls, inputs: int, outputs: int, random: np.random.Generator) -> "Layer":
        weights = random.normal(0, (2 / (inputs + outputs)) ** 0.5, (inputs, outputs))
        return cls(weights.astype(np.float32), np.zeros(outputs, np.float32))

    def step(self, rate: float, inputs: Matrix, errors: Matrix) -> None:
        # In place: a temporary the size of the first layer would cost more than the product.
        sgemm(rate, errors.T, inputs.T, 1.0, self.weights.T, trans_b=True, overwrite_c=True)
        self.bias += rate * errors.sum(axis=0)


@dataclass(frozen=True)
class TermBatch:
    """A few posts, over only the terms that they hold."""

    posts: NDArray[np.intp]
    terms: NDArray[np.int32]
    values: Matrix


class Dbn:
    def __init__(self, terms: int, classes: int, settings: DbnSettings, seed: int) -> None:
        self._settings = settings
        self._random = np.random.default_rng(seed)
        sizes = (terms, *settings.layers, classes)
        self.layers = [Layer.random(*pair, self._random) for pair in pairwise(sizes)]

    def pretrain(self, features: csr_array) -> None:
        for layer in self.layers[:-1]:
            self._train_rbm(layer, features)
            features = csr_array(expit(features @ layer.weights + layer.bias))

    def fine_tune(
        self, features: csr_array, truth: Classes, dev: csr_array, dev_truth: Classes
    ) -> None:
        """Keeps the epoch that scores best on the dev posts."""
        batches = self._batches(features)
        targets = np.eye(len(self.layers[-1].bias), dtype=np.float32)[truth]
        shares = targets.mean(axis=0)
        guessing_error = 1 - shares @ shares
        best, best_score, waited = self.layers, -1.0, 0
        for _ in range(self._settings.max_epochs):
            shuffled = (batches[number] for number in self._random.permutation(len(batches)))
            error = sum(self._descend(batch, targets[batch.posts]) for batch in shuffled) / len(
                truth
            )
            score = macro_f1(dev_truth, self.predict(dev))
            if score > best_score:
                best, best_score, waited = copy.deepcopy(self.layers), score, 0
            # Three sigmoid layers learn nothing for tens of epochs, which is no reason to stop.
            elif error < guessing_error / 2:
                waited += 1
            if waited == self._settings.patience:
                break
        self.layers = best

    def predict(self, features: csr_array) -> Classes:
        return np.asarray(_forward(self.layers, features)[-1].argmax(axis=1))

    def _batches(self, features: csr_array) -> list[TermBatch]:
        order = self._random.permutation(features.shape[0])
        batches = []
        for start in range(0, len(order), self._settings.batch_size):
            posts = order[start : start + self._settings.batch_size]
            rows = features[posts]
            terms = np.unique(rows.indices)
            batches.append(TermBatch(posts, terms, rows[:, terms].toarray()))
        return batches

    def _train_rbm(self, layer: Layer, features: csr_array) -> None:
        """One step of contrastive divergence for each batch."""
        batches = self._batches(features)
        means = features.mean(axis=0).clip(1e-5, 1 - 1e-5)
        visible_bias = logit(means).astype(np.float32)
        for _ in range(self._settings.pretraining_epochs):
            for number in self._random.permutation(len(batches)):
                batch = batches[number]
                seen = np.zeros((len(batch.posts), len(visible_bias)), np.float32)
                seen[:, batch.terms] = batch.values
                hidden = expit(batch.values @ layer.weights[batch.terms] + layer.bias)
                states = (self._random.random(hidden.shape, np.float32) < hidden).astype(np.float32)
                dreamt = expit(states @ layer.weights.T + visible_bias)
                hidden_again = expit(dreamt @ layer.weights + layer.bias)
                rate = self._settings.pretraining_rate / len(seen)
                layer.step(rate, np.vstack([seen, dreamt]), np.vstack([hidden, -hidden_again]))
                visible_bias += rate * (seen - dreamt).sum(axis=0)

    def _descend(self, batch: TermBatch, targets: Matrix) -> float:
        """One step down the cross-entropy. Returns the squared error before it."""
        first = self.layers[0]
        touched = Layer(first.weights[batch.terms], first.bias)
        layers = [touched, *self.layers[1:]]
        *values, logits = _forward(layers, batch.values)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        errors = targets - odds / odds.sum(axis=1, keepdims=True)
        squared_error = float(np.vdot(errors, errors))
        rate = self._settings.rate / len(targets)
        for layer, inputs in zip(layers[:0:-1], values[:0:-1], strict=True):
            earlier = errors @ layer.weights.T * inputs * (1 - inputs)
            layer.step(rate, inputs, errors)
            errors = earlier
        if len(batch.terms):
            touched.step(rate, batch.values, errors)
            first.weights[batch.terms] = touched.weights
        return squared_error


def _forward(layers: list[Layer], features: Matrix | csr_array) -> list[Matrix]:
    """The input, each hidden layer's activations, and the logits."""
    values = [features]
    for layer in layers[:-1]:
        values.append(expit(values[-1] @ layer.weights + layer.bias))
    return [*values, values[-1] @ layers[-1].weights + layers[-1].bias]
