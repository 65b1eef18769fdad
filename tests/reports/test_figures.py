import msgspec
import numpy as np
import pytest

from motamot.errors import SettingsError
from motamot.model.predictions import NEUTRAL, NO_TEXT
from motamot.reports.evaluation import intervals, tables
from motamot.reports.evaluation.answers import UNMARKED, Answers
from motamot.reports.evaluation.figures import evaluate

GRADE_OF_CLASS = np.array([0, NEUTRAL, NEUTRAL + 1, NO_TEXT])


def answers(truth, predicted, confidence=0.7):
    confidence = np.where(np.array(predicted) < 0, np.nan, confidence)
    unmarked = np.full(len(truth), UNMARKED)
    grades = GRADE_OF_CLASS[predicted]
    return Answers(np.array(truth), grades, confidence, confidence * 0, unmarked, unmarked > 0)


def guesses(truth, skill, random):
    right = random.random(len(truth)) < skill
    return answers(truth, np.where(right, truth, (truth + 1) % 3), skill)


def scored(one, **columns):
    return evaluate({"model": one}, columns).models[0]


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 400)


def test_a_declined_post_is_wrong():
    figures = scored(answers([0, 0, 2, 2], [0, -1, 2, 2]))
    assert figures.accuracy.value == figures.macro_recall.value == 0.75
    assert figures.declined_rate.value == 0.25
    assert figures.classes["negative"].precision.value == 1
    assert figures.confusion["negative"]["declined"] == 1


def test_declining_everything_leaves_no_calibration_or_precision():
    figures = scored(answers([0, 2], [-1, -1]))
    assert figures.accuracy.value == figures.macro_f1.value == 0
    assert figures.calibration_error is figures.classes["positive"].precision is None
    assert b"NaN" not in msgspec.json.encode(figures)


def test_two_class_data_is_averaged_over_two_classes_and_a_neutral_answer_is_explained():
    figures = scored(answers([0, 0, 2, 2], [0, 1, 2, 2]))
    assert list(figures.classes) == ["negative", "positive"]
    assert figures.macro_recall.value == 0.75
    assert "No post here is neutral" in tables.notes(figures)[0]


def test_three_right_of_three_is_not_certainty():
    accuracy = scored(answers([2, 2, 2], [2, 2, 2])).accuracy
    assert accuracy.value == accuracy.high == 1
    assert accuracy.low < 0.6


def test_an_interval_on_many_posts_is_the_textbook_one():
    accuracy = scored(answers([0] * 10_000, [0] * 8000 + [2] * 2000)).accuracy
    reach = 1.96 * (0.8 * 0.2 / 10_000) ** 0.5
    assert (accuracy.low, accuracy.high) == pytest.approx((0.8 - reach, 0.8 + reach), abs=0.0005)


def test_intervals_hold_the_true_value_about_as_often_as_they_claim(few_draws):
    random = np.random.default_rng(0)
    runs = [scored(guesses(random.integers(3, size=150), 0.7, random)) for _ in range(200)]

    def coverage(measure, value):
        estimates = [getattr(run, measure) for run in runs]
        return np.mean([each.low <= value <= each.high for each in estimates])

    for measure in ("accuracy", "macro_f1", "macro_recall"):
        assert 0.9 <= coverage(measure, 0.7) <= 0.99
    assert coverage("calibration_error", 0) >= 0.9


def test_an_overconfident_model_is_told_from_a_calibrated_one():
    error = scored(answers([0] * 1000, [0] * 600 + [2] * 400, 0.9)).calibration_error
    assert error.value == pytest.approx(0.3)
    assert error.low > 0.25


def test_equal_models_are_seldom_told_apart(few_draws):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=200)
    pairs = [{name: guesses(truth, 0.7, random) for name in "ab"} for _ in range(100)]
    winners = [evaluate(pair, {}).comparison.differences["accuracy"].better for pair in pairs]
    assert sum(map(bool, winners)) <= 10


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize(("mended", "winner"), [(0, None), (3, None), (15, "b")])
def test_pairing_finds_a_small_gain_that_the_two_intervals_hide(order, mended, winner):
    truth = np.array([0, 2] * 500)
    models = {
        name: answers(truth, np.where(np.arange(1000) < right, truth, 2 - truth))
        for name, right in (("a", 600), ("b", 600 + mended))
    }
    evaluation = evaluate({name: models[name] for name in order}, {})
    first, second = (model.accuracy for model in evaluation.models)
    assert max(first.low, second.low) < min(first.high, second.high)
    assert evaluation.comparison.differences["accuracy"].better == winner
    assert ("b is really better" in tables.verdict(evaluation.comparison)) == bool(winner)


def test_slices_come_largest_first():
    slices = scored(answers([0, 0, 2], [2, 0, 2]), shop=["a", "b", "b "]).slices["shop"]
    assert [(name, of.posts, of.accuracy.value) for name, of in slices.items()] == [
        ("b", 2, 1),
        ("a", 1, 0),
    ]


def test_a_column_of_ids_is_refused():
    with pytest.raises(SettingsError, match="1,001 different values"):
        scored(answers([0] * 1001, [0] * 1001), id=list(map(str, range(1001))))


def test_mistakes_come_most_confident_first_without_the_declined():
    some = answers([0, 0, 0, 0], [2, 0, -1, 1], np.array([0.6, 0.99, 0.99, 0.8]))
    assert some.confident_mistakes(5) == [3, 0]
