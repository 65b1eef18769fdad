from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.errors import MotamotError
from motamot.model.predictions import LABELS
from motamot.text.pipeline import Pipeline, TextSettings
from motamot.text.token_table import WordLists
from motamot_export.bundling import make_bundle
from motamot_training.data.dataset import Dataset, LabelledPosts, prepare
from motamot_training.data.lexicon import FOLDS, induce
from motamot_training.fit.plan import Plan, train
from motamot_training.fit.recipes import RECIPES
from motamot_training.progress import Progress
from tests.training.corpora import THINGS, TINY, Notes, accuracy, posts


def fit(dataset, progress=None, **choices):
    return Classifier(
        make_bundle(train(Plan(dataset=dataset, **{"recipe": TINY} | choices), progress))
    )


def test_a_model_learns_its_corpus_and_the_emoji_that_it_lacks(checkpoint):
    classifier = Classifier(make_bundle(checkpoint))
    assert accuracy(classifier, posts(100, seed=1)) > 0.95
    assert [result.label for result in classifier.classify(["😍", ":("])] == [
        "positive",
        "negative",
    ]
    assert classifier.pipeline.lists.lexicon["lovely"] == "positive"


def test_the_seed_decides_the_bundle(checkpoint):
    dataset = Dataset(train=posts(200))
    assert fit(dataset).version == make_bundle(checkpoint).version != fit(dataset, seed=1).version


@pytest.mark.parametrize("labels", [("negative", "positive"), ("negative", "neutral")])
def test_two_labels_are_enough(labels):
    classifier = fit(Dataset(train=posts(150, labels)))
    assert classifier.manifest.labels == labels
    assert accuracy(classifier, posts(100, labels, seed=1)) > 0.95


def test_the_papers_cnn_exports_and_serves_with_its_tags():
    recipe = replace(RECIPES["paper-cnn"], epochs=4)
    classifier = fit(Dataset(train=posts(300)), recipe=recipe, lexicon={"Delightful": "positive"})
    texts = [*posts(40, seed=2).texts, "lovely", "", "zzxq"]
    assert classifier.classify(texts) == [classifier.classify([text])[0] for text in texts]
    assert accuracy(classifier, posts(100, seed=1)) > 0.9
    assert classifier.pipeline.lists.lexicon == {"Delightful": "positive"}


def test_without_examples_only_unseen_scripts_are_declined(checkpoint):
    results = Classifier(make_bundle(checkpoint)).classify(["le train est en retard", "आज मौसम"])
    assert [result.reason for result in results] == [None, "unsupported_language"]


def test_examples_teach_a_language_to_decline():
    verbs, ends = ["est", "était", "sera", "semble"], ["en retard", "très beau", "trop cher"]
    french = [f"le {a} {b} {c}" for a in ["train", "repas", "film"] for b in verbs for c in ends]
    classifier = fit(Dataset(train=posts(200)), decline=french)
    results = classifier.classify(["le voyage était trop cher", "ঝঞ্ঝাট ঢেঁকি ফ্যাসাদ"])
    assert [result.reason for result in results] == ["unsupported_language", None]
    assert accuracy(classifier, posts(100, seed=1)) > 0.95


def test_training_stops_when_the_dev_set_stops_improving():
    corpus, notes = posts(400), Notes()
    noise = LabelledPosts(corpus.texts, list(np.random.default_rng(0).choice(LABELS, 400)))
    fit(Dataset(train=noise), notes, recipe=replace(TINY, extras=False, epochs=50))
    assert "epoch 3:" in notes.text
    assert "epoch 25:" not in notes.text


def test_duplicates_across_splits_are_dropped_and_reported():
    corpus, notes = posts(100), Notes()
    dev = LabelledPosts(
        [f"@example {t.upper()} https://example.org" for t in corpus.texts[:20]], corpus.labels[:20]
    )
    dataset = prepare(Dataset(train=corpus, dev=dev, unlabelled=corpus.texts[:20]), 0, notes.note)
    assert (dataset.train.texts, dataset.unlabelled) == (corpus.texts[20:], [])
    assert "dropped 20 of 100 training posts" in notes.text


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(60, 300), st.integers(0, 1000))
def test_the_held_out_set_has_every_label_and_no_training_post(count, seed):
    corpus = posts(count, seed=seed)
    dataset = prepare(Dataset(train=corpus + corpus), seed, Progress().note)
    assert sorted([*dataset.train.texts, *dataset.dev.texts]) == sorted(corpus.texts)
    assert set(dataset.dev.labels) == set(dataset.train.labels) == set(LABELS)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (Dataset(train=posts(100, ["positive"])), r"same label \(100 positive\)"),
        (Dataset(train=posts(12)), "too few distinct posts"),
        (
            Dataset(train=LabelledPosts(["", "@example"], ["positive", "negative"])),
            r"too few.*\(none\)",
        ),
        (Dataset(train=posts(90, ["positive"]) + posts(2, ["negative"])), "5 of each label"),
        (Dataset(train=posts(90), dev=posts(9, ["neutral"], 1)), "Give both the same labels"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(dataset, message):
    with pytest.raises(MotamotError, match=message):
        train(Plan(dataset=dataset, recipe=TINY))


def test_no_posts_own_label_decides_its_tags():
    pipeline = Pipeline(TextSettings(), WordLists(["marker", "dead", "good", *THINGS]))
    texts = ["marker"] * 40 + ["dead good"] * 40 + ["dead"] * 90 + ["good soup"] * 90
    folds = np.concatenate([np.zeros(40, int), np.arange(220) % FOLDS])
    numbers = np.repeat([2, 2, 0, 1], [40, 40, 90, 90])
    whole, by_fold = induce(pipeline, texts, numbers, np.ones(260), folds, LABELS)
    assert whole["marker"] == by_fold[1]["marker"] == whole["dead good"] == "positive"
    assert "marker" not in by_fold[0]
    numbers[folds == 0] = 0
    assert induce(pipeline, texts, numbers, np.ones(260), folds, LABELS)[1][0] == by_fold[0]
