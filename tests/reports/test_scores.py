import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from motamot.reports.evaluation import scores


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 2)), min_size=1, max_size=30))
def test_scores_agree_with_scikit_learn_over_the_true_classes(pairs):
    truth, predicted = np.array(pairs).T
    macro = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    assert scores.accuracy(truth, predicted) == pytest.approx(np.mean(truth == predicted))
    assert scores.macro_f1(truth, predicted) == pytest.approx(
        metrics.f1_score(truth, predicted, **macro)
    )
    assert scores.macro_recall(truth, predicted) == pytest.approx(
        metrics.recall_score(truth, predicted, **macro)
    )


def test_calibration_error_weighs_each_bin_by_its_posts_and_leaves_out_the_declined():
    confidence = [0.9, 1.0, 0.95, 0.55, np.nan]
    correct = [True, False, True, True, False]
    assert scores.calibration_error(confidence, correct) == pytest.approx((0.85 + 0.45) / 4)
