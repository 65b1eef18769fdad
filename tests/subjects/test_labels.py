"""The rules are tested with a model that only counts words, so that no training sways them."""

import dataclasses
import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.cli.explain import command as explain
from motamot.model.bundle import DEFAULT_BUNDLE, read_bundle
from motamot.subjects.mentions import Subjects
from motamot.text import negation
from motamot.text.pipeline import Pipeline, TextSettings
from motamot.text.token_table import RESERVED, WordLists
from tests.interpreted import interpreted

SUBJECTS = Subjects({"Robi": ["রবি"], "GP": ["জিপি"], "Teletalk": []})
GOOD = ["good", "better", "love", "ভালো", "valo", "😍"]
BAD = ["bad", "worse", "hate", "খারাপ", "baje", "😡"]
SIGNS = {"+": "positive", "-": "negative", "0": "neutral"}


class Counting(Classifier):
    def __init__(self, cleaning="default"):
        super().__init__(read_bundle(DEFAULT_BUNDLE))
        lists = WordLists(GOOD + BAD, names=["acme"], roles=negation.full_roles())
        self.pipeline = Pipeline(TextSettings(cleaning=cleaning), lists)

    def predict_encoded(self, texts, encoded):
        return self._grader.grade(self.read_encoded(encoded))

    def read_encoded(self, encoded):
        values = np.array([0] * len(RESERVED) + [1] * len(GOOD) + [-1] * len(BAD))[encoded.ids]
        values[encoded.negated] *= -1
        total = np.bincount(encoded.posts, values, len(encoded) + 1)[:-1]
        probabilities = np.eye(3)[np.sign(total).astype(int) + 1] * 0.85 + 0.05
        real = super().read_encoded(encoded)
        return real._replace(probabilities=probabilities, foreign=encoded.foreign)


MODEL = Counting()


def signs(text, classifier=MODEL):
    """The labels of those of Robi, GP and Teletalk that the text mentions, in that order."""
    (labels,) = SUBJECTS.classify(classifier, [text])
    return "".join(sign for label in labels.values() for sign in SIGNS if SIGNS[sign] == label)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Robi is good but GP is bad", "+-"),
        ("GP is good. Robi is bad. I hate it", "-+"),
        ("Robi is new, and good. Honestly, GP is bad", "+-"),
        ("Although Robi is bad, GP is good", "-+"),
        ("Robi is bad and GP is good", "-+"),
        ("robi good gp bad", "+-"),
        ("I love Robi hate GP", "+-"),
        ("Robi 😍 GP 😡", "+-"),
        ("@robi good\n#GP bad", "+-"),
        ("রবি ভালো কিন্তু জিপি ভালো না", "+-"),
        ("রবি খারাপ হলেও জিপি ভালো", "-+"),
        ("robir net valo kintu gp te baje", "+-"),
        ("I paid with Robi and GP was bad", "0-"),
        ("Robi was bad to my GP line", "-0"),
        ("Robi is bad, haven't tried GP", "-0"),
        ("Robi is good. GP is not", "+-"),
        ("Robi is bad. GP too", "--"),
        ("রবি ভালো, জিপি না", "+-"),
    ],
)
def test_each_subject_is_judged_by_its_own_words(text, expected):
    assert signs(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Robi and GP are both bad", "--"),
        ("I love Robi, GP and Teletalk", "+++"),
        ("Robi and GP are good, Teletalk is bad", "++-"),
        ("Robi's app and GP's site are both bad", "--"),
        ("রবি আর জিপি দুটোই খারাপ", "--"),
        ("robi r gp valo", "++"),
        ("robi gp duitai baje", "--"),
        ("I love Robi and GP is bad", "+-"),
    ],
)
def test_subjects_that_are_listed_together_share_an_opinion(text, expected):
    assert signs(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Robi is better than GP", "+-"),
        ("Robi is worse than my old GP or Teletalk", "-++"),
        ("Robi lasts longer than GP", "+-"),
        ("Robi is less good than GP", "-+"),
        ("Is Robi cheaper than GP?", "00"),
        ("Robi is not as good as GP", "-+"),
        ("Robi is as bad as GP", "--"),
        ("Unlike Robi, GP is good", "-+"),
        ("I prefer GP to Robi", "-+"),
        ("Robi beats GP", "+-"),
        ("Robi can't beat GP", "-+"),
        ("Robi loses to GP", "-+"),
        ("Robi >> GP", "+-"),
        ("Robi -> GP", "00"),
        ("Switched from Robi to GP, I love it", "-+"),
        ("Moved from Robi to GP", "00"),
        ("রবির চেয়ে জিপি ভালো", "-+"),
        ("রবি জিপির তুলনায় খারাপ", "-+"),
        ("Robi এর চেয়ে GP ভালো", "-+"),
        ("রবির নেট জিপির মতো ভালো না", "-+"),
        ("রবি থেকে জিপি ভালো", "-+"),
        ("রবি থেকে জিপিতে কল", "00"),
        ("robi er cheye gp valo", "-+"),
        ("gp r app robir app er cheye baje", "+-"),
        ("robi chere gp nilam, valo", "-+"),
    ],
)
def test_a_comparison_gives_each_side_its_label(text, expected):
    assert signs(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ordered from Robi. So bad", "-"),
        ("What a bad day. I use Robi", "-"),
        ("Robi was good but it is bad, so bad", "-"),
        ("Bad, bad line again. Thanks Robi, good work", "-"),
        ("Robi is good but Acme is bad, so bad", "+"),
        ("Robi is good but Zorvex is bad, so bad", "+"),
        ("I hate this bad weather. Robi is good today", "+"),
        ("anything is better than Robi", "-"),
    ],
)
def test_a_lone_subject_keeps_the_posts_label_unless_it_has_an_opinion_of_its_own(text, expected):
    assert signs(text) == expected


def test_a_model_with_the_papers_cleaning_labels_subjects_too():
    assert signs("Robi is good but GP is bad", Counting("paper")) == "+-"


def test_a_transformer_is_asked_about_each_mention_in_a_post_with_several_subjects():
    asked = []

    def toward(texts, spans):
        asked.extend(texts[post][start:end] for post, start, end in spans)
        return np.eye(3)[[0, 2]]

    model = Counting()
    model.toward, model.transformer = toward, "any"
    labels = SUBJECTS.classify(model, ["Robi is good", "&amp; 😍 @gp and রবির net"])
    assert asked == ["gp", "রবির"]
    assert labels == [{"Robi": "positive"}, {"Robi": "positive", "GP": "negative"}]


def test_the_bundled_model_from_python_and_in_explain(tmp_path):
    classifier = Classifier.load()
    texts = ["Robi is great but GP is terrible", None, "आज Robi मौसम बहुत अच्छा है"]
    columns = SUBJECTS.columns(classifier, texts)
    assert columns.pop("subjects") == [("Robi", "GP"), (), ("Robi",)]
    assert columns.pop("subject_labels") == [{"Robi": "positive", "GP": "negative"}, None, None]
    assert columns == classifier.columns(texts)

    (tmp_path / "s.json").write_text('{"Robi": [], "GP": []}')
    options = [texts[0], "--model", "default", "--subjects", str(tmp_path / "s.json")]
    assert (
        'GP: negative (its words: "gp is terrible")' in CliRunner().invoke(explain, options).output
    )
    as_json = json.loads(CliRunner().invoke(explain, [*options, "--json"]).output)
    assert as_json["subject_labels"] == {"Robi": "positive", "GP": "negative"}


PARTS = (
    "Robi gp gpr @robi #MyGP Acme @x good bad but and , . ? \n > than as to from over the with er r"
)
PARTS += (
    " cheye theke moto chere not is too both less prefer beats হলেও রবির 😍 robi@x.com RobiShop"
)
POSTS = st.lists(st.sampled_from(PARTS.split(" ")), max_size=10).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(POSTS, max_size=4))
def test_results_are_the_same_alone_and_in_python_which_checks_each_index(texts):
    together = dataclasses.astuple(SUBJECTS.label(MODEL, texts)[1])
    with interpreted():
        alone = [dataclasses.astuple(SUBJECTS.label(MODEL, [text])[1]) for text in texts]
    assert list(zip(*together, strict=True)) == [(names[0], labels[0]) for names, labels in alone]
    assert together[0] == SUBJECTS.find(texts)
