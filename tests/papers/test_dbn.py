import copy

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax

from motamot_training.papers.dbn import Dbn, DbnSettings

SMALL = DbnSettings(layers=(30, 10, 10), max_epochs=400)


def posts(count, seed):
    """Each class draws on its own third of the terms."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=count)
    own = np.arange(30) // 10 == truth[:, None]
    values = random.random((count, 30)) < np.where(own, 0.7, 0.05)
    return csr_array(values.astype(np.float32)), truth


def test_pretraining_alone_learns_to_rebuild_the_posts():
    features, _ = posts(300, 0)
    network = Dbn(30, 3, SMALL, seed=0)

    def likeness():
        first = network.layers[0]
        rebuilt = expit(features @ first.weights + first.bias) @ first.weights.T
        centred = [each - each.mean(axis=0) for each in (rebuilt, features.toarray())]
        return np.corrcoef(*map(np.ravel, centred))[0, 1]

    before = likeness()
    network.pretrain(features)
    assert likeness() > before + 0.05


def test_it_learns_and_repeats_with_a_seed():
    features, truth = posts(100, 2)
    runs = []
    for _ in range(2):
        network = Dbn(30, 3, SMALL, seed=1)
        network.pretrain(posts(200, 0)[0])
        network.fine_tune(*posts(200, 0), *posts(50, 1))
        runs.append(network)
    assert np.mean(runs[0].predict(features) == truth) > 0.9
    assert np.array_equal(runs[0].layers[0].weights, runs[1].layers[0].weights)


def test_a_step_follows_the_gradient_of_the_cross_entropy():
    features, truth = posts(10, 0)
    network = Dbn(30, 3, DbnSettings(layers=(6, 5, 4), max_epochs=1), seed=0)
    before = copy.deepcopy(network.layers)
    network.fine_tune(features, truth, features, truth)

    def loss(layer, nudge):
        values = features.toarray().astype(float)
        for each in before:
            logits = values @ (each.weights + (nudge if each is layer else 0)) + each.bias
            values = expit(logits)
        return -log_softmax(logits, axis=1)[np.arange(10), truth].mean()

    for old, new in zip(before, network.layers, strict=True):
        step = (new.weights - old.weights).astype(float)
        slope = (loss(old, 0.01 * step) - loss(old, -0.01 * step)) / 0.02
        assert slope < 0
        assert slope == pytest.approx(-np.sum(step**2) / 0.1, rel=0.02)


def test_posts_with_no_terms_do_no_harm():
    empty, truth = csr_array((12, 5), dtype=np.float32), np.array([0] * 2 + [1] * 10)
    network = Dbn(5, 2, DbnSettings(layers=(4, 3, 3), max_epochs=20), seed=0)
    network.pretrain(empty)
    network.fine_tune(empty, truth, empty, truth)
    assert network.predict(empty).tolist() == [1] * 12
