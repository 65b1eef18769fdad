import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.model.predictions import GRADES, NEUTRAL, NO_TEXT, Predictions
from motamot.reports.evaluation import agreement_tables, charts
from motamot.reports.evaluation.agreement import agreement
from motamot.reports.evaluation.answers import Answers, complaint_marks
from motamot.reports.evaluation.figures import evaluate
from tests.reports.pages import MARKUP, Page

WEAK_NEGATIVE, STRONG_NEGATIVE, POSITIVE = 0, 2, NEUTRAL + 1


def predictions(grades, confidence=0.9, complaint=False, score=0.0):
    grade = np.array(grades)
    declined = np.where(grade >= NO_TEXT, np.nan, 0)
    flags = np.broadcast_to(complaint, len(grade))
    return Predictions(grade, declined + confidence, declined + score, flags, 0, 0)


def test_each_kind_of_difference_is_counted_where_it_falls(tmp_path):
    texts = ["same", "stronger", "ভালো না @shop", f"ভালো {MARKUP}\x1b[2J", "unread"]
    first = predictions([NEUTRAL, WEAK_NEGATIVE, POSITIVE, NEUTRAL, NO_TEXT], [1, 1, 0.9, 0.5, 0])
    second = predictions(
        [NEUTRAL, STRONG_NEGATIVE, WEAK_NEGATIVE, POSITIVE, NEUTRAL],
        complaint=[False, True, False, False, False],
    )
    found = agreement({"old": first, "new": second}, texts, {"shop": list("aabbb")})

    kinds = found.label, found.reversed, found.strength, found.complaint
    assert [(each.changed, each.posts) for each in kinds] == [(3, 5), (1, 5), (1, 1), (1, 5)]
    assert found.changes["positive"]["negative"] == found.changes["declined"]["neutral"] == 1
    assert (found.models[1].strong, found.models[1].complaints) == (1, 1)
    by_script = {name: each.changed for name, each in found.groups["script"].items()}
    assert by_script == {"Latin": 1, "Bengali": 1, "both": 1}
    assert [each.share.value for each in found.slices["shop"].values()] == [1, 0]
    assert [(each.text, each.confidences) for each in found.examples] == [
        (texts[2], (0.9, 0.9)),
        (texts[4], (None, 0.9)),
        (texts[3], (0.5, 0.9)),
    ]
    assert "\x1b" not in agreement_tables.text(found)
    (tmp_path / "page.html").write_bytes(agreement_tables.html("Two", found))
    assert MARKUP in Page(tmp_path / "page.html").text


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.tuples(*[st.integers(0, len(GRADES) - 1)] * 2), min_size=1, max_size=60))
def test_every_table_of_an_agreement_adds_up(pairs):
    first, second = (predictions(grades) for grades in zip(*pairs, strict=True))
    texts = [f"{'word ' * number}" for number in range(len(pairs))]
    found = agreement({"a": first, "b": second}, texts, {})
    changed = sum(GRADES[one].label != GRADES[other].label for one, other in pairs)
    assert found.label.changed == changed
    assert len(found.examples) == min(changed, 25)
    assert sum(row[name] for name, row in found.changes.items()) == len(pairs) - changed
    for groups in found.groups.values():
        assert sum(group.changed for group in groups.values()) == changed


@pytest.mark.parametrize(
    ("cells", "precision", "recall"),
    [(["yes", "1", "", "no", "x"], 1, 1 / 3), (["yes", "1", "", "", "x"], 1 / 2, 1 / 3)],
)
def test_a_blank_is_no_complaint_unless_other_cells_say_no(cells, precision, recall):
    given = predictions([0] * 5, complaint=[True, False, True, False, False])
    answers = Answers.of(["negative"] * 5, given, complaint_marks(cells))
    figures = evaluate({"model": answers}, {}).models[0].complaint
    scores = figures.precision.value, figures.recall.value
    assert scores == pytest.approx((precision, recall), abs=1e-3)


def test_a_score_on_an_edge_is_drawn_in_its_own_band_on_either_side():
    given = predictions([0] * 4, score=[-9, -1, 1, 9])
    chart = charts.score_histogram(Answers.of(["negative"] * 4, given))
    # Four bars a band: strong, steady and weak, and then the same in reverse.
    assert [int(bar) // 4 for bar in re.findall(r"M(\d+)", chart)] == [0, 1, 4, 5]
