import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.cli.main import motamot
from motamot.errors import MotamotError
from motamot.model import bands
from motamot.model.bands import Grader
from motamot.model.explanation import MOST_TOKENS, explain
from motamot.model.predictions import GRADES, LABELS
from motamot.model.readings import Readings
from motamot.text import native

CLASSIFIER = Classifier.load()
WORDS = ["good", "not", "awful", "ভালো", "না", "খারাপ", "zzxq", "ঝঞ্ঝঞ", "😡", ":)", "\0", ".", "\ud83d"]
POSTS = st.one_of(st.text(max_size=12), st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(POSTS, max_size=12))
def test_a_post_gets_the_same_result_alone_and_in_any_batch(texts):
    assert CLASSIFIER.classify(texts) == [CLASSIFIER.classify([text])[0] for text in texts]


def test_a_batch_of_many_slices_gives_what_single_posts_do():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, random.integers(0, 60))) for _ in range(1500)]
    texts[700] = "good " * 6000
    assert CLASSIFIER.classify(texts) == [CLASSIFIER.classify([text])[0] for text in texts]


def test_the_end_of_the_longest_post_is_read():
    filler = "the " * 8180
    loved, hated = CLASSIFIER.classify(
        [filler + "I love it, wonderful", filler + "I hate it, awful"]
    )
    assert (loved.label, hated.label) == ("positive", "negative")


@pytest.mark.parametrize(
    "text", ["", " \n", "\u200d\ufeff", "https://example.org/a", "@example", "...", "12345", "\0"]
)
def test_a_post_with_nothing_to_go_on_is_declined(text):
    (result,) = CLASSIFIER.classify([text])
    assert (result.label, result.strength, result.confidence, result.score) == (None,) * 4
    assert result.reason == "no_text"


def test_one_string_is_not_mistaken_for_a_batch_of_letters():
    with pytest.raises(TypeError, match=r"classify\(\[text\]\)"):
        CLASSIFIER.classify("good")
    assert CLASSIFIER.classify(iter(["good"])) == CLASSIFIER.classify(["good"])


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["I love it", None], index=[7, 3]),
        pd.Series(["I love it", pd.NA], dtype="string"),
        np.array(["I love it", np.nan], object),
        np.array(["I love it", ""]),
        pa.chunked_array([["I love it"], [None]], pa.string()),
        ("I love it", None),
    ],
)
def test_a_column_with_missing_values_is_labelled_row_by_row(column):
    assert CLASSIFIER.classify(column) == CLASSIFIER.classify(["I love it", ""])
    frame = pd.DataFrame(CLASSIFIER.columns(column))
    assert (frame["label"][0], frame["reason"][1]) == ("positive", "no_text")


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, dict])
def test_a_whole_table_is_refused_with_what_to_pass(table):
    with pytest.raises(TypeError, match=r'classify\(frame\["text"\]\)'):
        CLASSIFIER.classify(table({"text": ["good", "bad"]}))


def test_a_post_that_is_not_text_is_named():
    with pytest.raises(TypeError, match="post 2 is of type dict"):
        CLASSIFIER.classify(["good", {"text": "bad"}])


@pytest.mark.parametrize(
    ("label", "score", "strength"),
    [
        ("positive", 0.99, "weak"),
        ("positive", 1.0, "steady"),
        ("positive", 2.0, "strong"),
        ("positive", -2.5, "weak"),
        ("negative", -1.99, "steady"),
        ("negative", -7.0, "strong"),
        ("negative", 2.5, "weak"),
        ("neutral", 3.0, None),
    ],
)
def test_strength_is_measured_toward_the_labels_side(label, score, strength):
    probabilities, yes = np.eye(3)[[LABELS.index(label)]], np.ones(1, bool)
    readings = Readings(probabilities, np.array([score]), np.zeros(1), yes, ~yes, 1, 0)
    (grade,) = Grader(LABELS).grade(readings).grade
    assert GRADES[grade] == (label, strength, None)


@pytest.mark.parametrize("labels", [LABELS, ("negative", "positive")])
def test_the_compiled_grader_agrees_with_numpy_and_with_its_own_source(labels, monkeypatch):
    random, count = np.random.default_rng(0), 2000
    probabilities = random.dirichlet(np.ones(len(labels)), count).round(4)
    score, complaint = random.normal(0, 1.5, (2, count)).round(3)
    readable, foreign = random.random((2, count)) < [[0.9], [0.1]]
    readings = Readings(probabilities, score, complaint, readable, foreign, 0, 0)
    graded, kept = Grader(labels).grade(readings), readable & ~foreign
    assert np.array_equal(graded.score[kept], score.round(2)[kept])
    assert not np.signbit(graded.score[graded.score == 0]).any()
    assert np.array_equal(graded.confidence[kept], probabilities.max(1).round(3)[kept])
    assert np.array_equal(graded.complaint, kept & (complaint > 0))
    expected = np.where(kept, np.take(labels, probabilities.argmax(1)), None)
    assert graded.columns().label == expected.tolist()

    (source,) = (entry for entry in native.ENTRIES if entry.__name__ == "grade_posts")
    monkeypatch.setattr(bands, "grade_posts", source)
    assert Grader(labels).grade(readings).rows() == graded.rows()
    with pytest.raises(ValueError, match="do not match"):
        Grader(labels).grade(readings._replace(score=score[1:]))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(POSTS | st.just("Le train est encore en retard ce matin"), max_size=12))
def test_readings_grade_to_what_classify_gives(texts):
    graded = Grader(CLASSIFIER.manifest.labels).grade(CLASSIFIER.read(texts))
    assert graded.rows() == CLASSIFIER.classify(texts)


def test_threads_may_share_a_classifier():
    batches = [[" ".join(WORDS[start:end]) for start in range(end)] * 20 for end in range(13)] * 8
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(CLASSIFIER.classify, batches))
    assert together == list(map(CLASSIFIER.classify, batches))


def test_serving_imports_no_training_library():
    program = (
        "import sys; from motamot import Classifier; Classifier.load().classify(['good']);"
        "print([*sys.modules.keys() & {'torch', 'sklearn', 'onnx', 'scipy', 'tokenizers'}])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_explain_credits_the_word_that_decided():
    output = (
        CliRunner().invoke(motamot, ["explain", "--json", "the table is not wonderful 🦖"]).output
    )
    tokens = {token["token"]: token for token in json.loads(output)["tokens"]}
    assert (tokens["wonderful"]["tag"], tokens["wonderful"]["negated"]) == ("positive", True)
    assert tokens["not"]["on_score"] < -0.5 < tokens["table"]["on_score"]
    assert (tokens["🦖"]["read_as"], tokens["🦖"]["on_score"]) == ("dropped", 0)


def test_explain_prints_text_as_text():
    output = CliRunner().invoke(motamot, ["explain", "\x1b[2J[bold]ভালো"]).output
    assert "ভালো" in output
    assert "bold" in output
    assert "\x1b" not in output


def test_explain_refuses_a_post_that_would_take_too_long():
    with pytest.raises(MotamotError, match="explain takes up to 1,000"):
        explain(CLASSIFIER, "a b " * MOST_TOKENS)
