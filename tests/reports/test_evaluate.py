import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from motamot import Classifier
from motamot.cli.evaluate import command
from motamot.errors import SettingsError
from tests.bundles import renamed_copy
from tests.reports.pages import MARKUP, Page

POSTS = [
    ("I love this, it is wonderful", "positive", "north"),
    ("খুব ভালো লাগলো, অসাধারণ", "negative", "north"),
    (f"terrible, awful, I hate it {MARKUP}", "positive", f"\x1b[31m{MARKUP}"),
    ("The meeting is on Tuesday", "neutral", ""),
    ("https://example.org/a", "neutral", "north"),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Text", "Sentiment", "Shop"), *POSTS])
    return lambda *more: CliRunner().invoke(
        command, ["posts.csv", *more], catch_exceptions=False, color=True
    )


def test_the_figures_are_those_of_the_served_labels(run):
    classifier = Classifier.load()
    served = classifier.classify([text for text, _, _ in POSTS])
    right = [each.label == label for each, (_, label, _) in zip(served, POSTS, strict=True)]
    (model,) = json.loads(run("--json", "--by", "shop").stdout)["models"]
    assert model["model"] == classifier.version
    assert model["accuracy"]["value"] == sum(right) / 5
    assert model["declined_rate"]["value"] == 1 / 5
    assert model["slices"]["shop"]["north"]["posts"] == 3


def test_a_column_cannot_act_on_the_terminal(run):
    output = run("--by", "shop").stdout
    assert "[31m" in output
    assert "\x1b" not in output
    assert "(blank)" in output


def test_a_model_is_not_better_than_its_copy(run, tmp_path):
    renamed_copy(tmp_path / "copy", "twin")
    output = run("--model", "default", "--model", "copy", "--report", "two.html").stdout
    assert "copy (twin-" in output
    assert "do not show that either model is better" in output
    assert Page(tmp_path / "two.html").tags.count("figure") == 4


def test_the_report_stands_alone_and_keeps_posts_as_text(run, tmp_path):
    run("--report", "report.html", "--by", "shop")
    page = Page(tmp_path / "report.html")
    assert {"circle", "path"} <= set(page.tags)
    for expected in (POSTS[1][0], POSTS[2][0], "Confusion matrix", "Accuracy by band"):
        assert expected in page.text
    assert POSTS[0][0] not in page.text


def test_a_report_on_posts_that_were_all_declined(run, tmp_path):
    (tmp_path / "posts.csv").write_text("text,label\nhttps://example.org/a,positive\n")
    assert "never answered" not in run("--report", "report.html").stdout
    assert "declined: no_text" in Page(tmp_path / "report.html").text


def test_complaints_are_scored_if_the_file_marks_them(run, tmp_path):
    def complaint(*marks):
        rows = "".join(f"{text},negative,{mark}\n" for text, mark in zip("abc", marks, strict=True))
        (tmp_path / "posts.csv").write_text(f"text,label,Complaint\n{rows}")
        done = run("--json")
        return json.loads(done.stdout)["models"][0]["complaint"], done.stderr

    assert json.loads(run("--json").stdout)["models"][0]["complaint"] is None
    assert complaint("Yes", "TRUE", "no")[0]["posts"] == 2
    assert "\n  complaint  2 " in run().stdout
    figures, warning = complaint("late parcel", "", "")
    assert figures is None
    assert "'late parcel', which is not yes or no" in warning


def test_two_models_on_posts_with_no_labels_are_compared(run, tmp_path):
    rows = [("Text", "Shop"), *((text, shop) for text, _, shop in POSTS)]
    with (tmp_path / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    renamed_copy(tmp_path / "copy", "twin")
    both = "--model", "default", "--model", "copy", "--threads", "2", "--by", "shop"
    found = json.loads(run(*both, "--json", "--report", "two.html").stdout)
    assert (found["label"]["posts"], found["label"]["changed"]) == (5, 0)
    assert found["slices"]["shop"]["north"]["posts"] == 3
    assert "every post the same label" in run(*both).stdout
    assert MARKUP[:20] in Page(tmp_path / "two.html").text
    for arguments in ([], [*both, "--label-field", "verdict"]):
        with pytest.raises(SettingsError, match="has no column"):
            run(*arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--by", "town"], "no column 'town'"),
        (["--report", "posts.csv"], "Name it FILE.html"),
        (["--report", "missing/report.html"], "no folder"),
        (["--model", "default"] * 3, "two at a time"),
    ],
)
def test_wrong_usage_names_the_cause(run, arguments, cause):
    with pytest.raises(SettingsError, match=cause):
        run(*arguments)


def test_it_needs_no_training_library(run):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'onnx']));"
        "from motamot.cli.main import main; main()"
    )
    arguments = ["evaluate", "posts.csv", "--report", "report.html"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "macro-recall" in done.stdout
