"""The bundled model on behaviour.tsv: plain cases, model-written and model-labelled."""

import csv
from pathlib import Path

import pytest

from motamot import Classifier
from motamot_training.bundled.templates import templated

CLASSIFIER = Classifier.load()
with (Path(__file__).parent / "behaviour.tsv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file, delimiter="\t"))

FRAMES = [
    "{} raised its prices again, I am so angry",
    "I really love my new {} plan",
    "{} opens a store on Monday",
    "just switched to {}",
    "{} er network onek valo",
    "{} theke ajke message ashlo",
    "{} এর সার্ভিস খুব বাজে",
    "{} থেকে আজ একটা ফোন কিনলাম",
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_a_plain_case_gets_its_obvious_label(case):
    (result,) = CLASSIFIER.classify([case["text"]])
    allowed = ["neutral", "positive"] if case["expected"] == "not negative" else [case["expected"]]
    assert (result.label or result.reason) in allowed


def test_no_case_is_a_template_that_the_model_trained_on():
    words = CLASSIFIER.pipeline.tokeniser.words
    trained = set(map(tuple, words(templated().texts)))
    assert not trained & set(map(tuple, words([case["text"] for case in CASES])))


@pytest.mark.parametrize("frame", FRAMES)
def test_swapping_a_well_known_brand_changes_nothing(frame):
    brands = ["Robi", "Grameenphone", "Airtel", "Samsung", "Apple", "রবি", "বিকাশ"]
    assert len(set(CLASSIFIER.classify([frame.format(brand) for brand in brands]))) == 1


def test_swapping_in_a_brand_that_no_list_holds_rarely_changes_a_label():
    brands = ["Zorvex", "Quillo", "Brintel", "Kodak", "Siemens", "Subaru", "Fujitsu"]
    changed = 0
    for frame in FRAMES:
        first, *others = CLASSIFIER.classify([frame.format(name) for name in ["Samsung", *brands]])
        changed += sum(other.label != first.label for other in others)
    assert changed <= 0.1 * len(FRAMES) * len(brands)
