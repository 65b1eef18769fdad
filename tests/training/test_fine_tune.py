"""A user's own labels never make the model that they start from worse."""

import random
from pathlib import Path

import numpy as np
import pytest

from motamot import Classifier
from motamot.model.bundle import DEFAULT_BUNDLE
from motamot.model.predictions import LABELS
from motamot_export.bundling import TOLERANCES, make_bundle
from motamot_training.data.dataset import Dataset, LabelledPosts
from motamot_training.data.written import written
from motamot_training.fit.fine_tune import BaseModel
from motamot_training.fit.plan import Plan, train
from tests.training.corpora import THINGS, TIMES, Notes, accuracy, posts

BASE = Classifier.load()
PLAIN = LabelledPosts.of(random.Random(0).sample(written(), 900))


def tuned(dataset, folder=DEFAULT_BUNDLE):
    notes = Notes()
    checkpoint = train(Plan(dataset=dataset, base=BaseModel(folder)), notes)
    return Classifier(make_bundle(checkpoint)), notes.text


@pytest.fixture(scope="module")
def with_slang():
    rows = [(thing, time) for thing in THINGS for time in TIMES[:4]]
    words = {"zibber": "positive", "quoff": "negative", "listed": "neutral"}
    slang = LabelledPosts(
        [f"{thing} {word} {time}" for word in words for thing, time in rows],
        [label for label in words.values() for _ in rows],
    )
    return tuned(Dataset(train=slang, unlabelled=PLAIN.texts[:300]))


def test_new_words_are_learnt_and_the_gain_is_reported(with_slang):
    classifier, log = with_slang
    results = classifier.classify(["tea zibber", "tea quoff"])
    assert [result.label for result in results] == ["positive", "negative"]
    assert results[0].score > 0 > results[1].score
    assert "a clear gain" in log


def test_rounding_leaves_a_fine_tuned_model_room_in_the_export_check(monkeypatch):
    for what, (on_average, at_most) in TOLERANCES.items():
        monkeypatch.setitem(TOLERANCES, what, (on_average / 2.5, at_most))
    classifier, _ = tuned(Dataset(train=PLAIN.take(range(300))))
    assert classifier.version != BASE.version


def test_what_the_base_knew_is_kept(with_slang):
    classifier, others = with_slang[0], PLAIN.take(range(300, 900))
    assert accuracy(classifier, others) > accuracy(BASE, others) - 0.03
    before, after = (each.columns(others.texts) for each in (BASE, classifier))
    assert np.mean(np.equal(before["complaint"], after["complaint"])) > 0.95
    assert sum(after["complaint"]) > 50
    assert after["strength"].count("strong") == pytest.approx(
        before["strength"].count("strong"), rel=0.4
    )
    (french,) = classifier.classify(["Le train est encore en retard ce matin, c'est insupportable"])
    assert french.reason == "unsupported_language"


def test_labels_that_teach_nothing_leave_the_base_as_it_was_and_say_so():
    noise = LabelledPosts(PLAIN.texts[:150], random.Random(0).choices(LABELS, k=150))
    classifier, log = tuned(Dataset(train=noise, dev=PLAIN.take(range(150, 300))))
    assert "no gain" in log
    before, after = (each.columns(PLAIN.texts)["label"] for each in (BASE, classifier))
    assert np.mean(np.equal(before, after)) > 0.99


def test_a_bundle_of_format_1_can_be_fine_tuned():
    folder = Path(__file__).parents[1] / "model/formats/1/bundle"
    classifier, _ = tuned(Dataset(train=posts(60)), folder)
    texts = posts(100, seed=3).texts
    before, after = (each.columns(texts) for each in (Classifier.load(folder), classifier))
    assert before["label"] == after["label"]
    np.testing.assert_allclose(before["score"], after["score"], atol=0.1)
