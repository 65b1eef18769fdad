import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from motamot import Classifier
from motamot.cli.main import motamot
from motamot.errors import MotamotError, SettingsError
from motamot.model.bands import SIDES
from motamot_training.data.dataset import Dataset
from motamot_training.distil.teacher import Teacher
from motamot_training.fit.plan import Plan
from motamot_training.fit.plan import train as fit
from tests.bundles import edit_manifest, renamed_copy
from tests.training.corpora import THINGS, TINY, WORDS, accuracy, posts, write
from tests.training.teachers import tiny_bert


def train(corpus, folder, *options):
    arguments = [write(folder / "posts.jsonl", corpus), "--out", folder / "my model", *options]
    result = CliRunner().invoke(motamot, ["train", *map(str, arguments)], catch_exceptions=False)
    classifier = Classifier.load(folder / "my model")
    assert result.stdout == classifier.version + "\n"
    return classifier, result.stderr


def test_a_file_becomes_a_bundle_with_no_options(tmp_path):
    classifier, log = train(posts(90), tmp_path)
    assert classifier.version.startswith("my-model-")
    assert accuracy(classifier, posts(100, seed=1)) > 0.9
    assert "held out" in log
    assert "epoch 1: dev loss" in log


def test_a_failed_run_leaves_the_existing_bundle(tmp_path):
    before = Classifier.load(renamed_copy(tmp_path / "my model", "old")).version
    with pytest.raises(MotamotError, match="same label"):
        train(posts(50, ["positive"]), tmp_path)
    assert Classifier.load(tmp_path / "my model").version == before


def test_a_fine_tuned_bundle_keeps_its_base_s_licence_note(tmp_path):
    old = tmp_path / "old"
    shutil.copytree(Path(__file__).parents[1] / "model/formats/1/bundle", old)
    edit_manifest(old, licence="For non-commercial use only.")
    classifier, _ = train(posts(60), tmp_path, "--from", old, "--licence", "Ours too.")
    assert classifier.manifest.licence == "For non-commercial use only. Ours too."


def test_ratings_and_complaints_are_learnt_from_their_columns(tmp_path):
    corpus, path = posts(300), tmp_path / "rated.csv"
    lines = ["text,label,rating,complaint"]
    for text, label in zip(corpus.texts, corpus.labels, strict=True):
        size = 2 if "superb" in text or "rotten" in text else 1
        lines.append(f"{text},{label},{int(SIDES[label]) * size},{'yes' * ('nasty' in text)}")
    path.write_text("\n".join(lines))
    CliRunner().invoke(
        motamot, ["train", str(path), "--out", str(tmp_path / "out")], catch_exceptions=False
    )
    texts = [f"the soup was {word} today" for word in ("rotten", "nasty", "lovely", "superb")]
    columns = Classifier.load(tmp_path / "out").columns(texts)
    assert columns["complaint"] == [False, True, False, False]
    assert columns["score"] == sorted(columns["score"])


def test_a_rating_alone_flags_no_complaint():
    corpus = posts(90)
    extras = np.array([(SIDES[label], np.nan) for label in corpus.labels])
    plan = Plan(dataset=Dataset(train=replace(corpus, extras=extras)), recipe=TINY)
    assert fit(plan).outputs(corpus.texts).complaints.max() < 0.5


def test_a_second_opinion_is_fine_tuned_into_the_bundle(tmp_path):
    tiny_bert(tmp_path / "bert", [*THINGS, *WORDS["positive"]], layers=2)
    classifier, log = train(posts(90), tmp_path, "--second-opinion", tmp_path / "bert")
    assert "fine-tuning" in log
    assert "the transformer is asked about" in log
    assert classifier.manifest.second_opinion.labels == classifier.manifest.labels
    assert "second opinion is from bert" in (tmp_path / "my model/README.md").read_text()
    assert accuracy(classifier, posts(100, seed=1)) > 0.9


def test_the_log_ends_with_the_bundle_and_not_with_a_library_s_report(tmp_path):
    tiny_bert(tmp_path / "bert", THINGS, layers=2)
    arguments = write(tmp_path / "posts.jsonl", posts(90)), "--out", "ours", "--teacher", "bert"
    command = sys.executable, "-m", "motamot", "train", *arguments, "--epochs", "1"
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ended.stderr.splitlines()[-1] == "wrote ours"


def test_a_sentiment_classifier_is_taken_as_it_is(tmp_path):
    tiny_bert(tmp_path / "bert", THINGS, layers=2, labels=["NEGATIVE", "POSITIVE"])
    classifier, log = train(posts(90), tmp_path, "--second-opinion", tmp_path / "bert")
    assert "fine-tuning" not in log
    assert classifier.manifest.second_opinion.labels == ("negative", "positive")
    # Its weights are random, so the dev posts must have shown that it is not to be trusted.
    assert accuracy(classifier, posts(100, seed=1)) > 0.9


def test_a_teacher_is_fine_tuned_once_and_then_recalled(tmp_path, monkeypatch):
    tiny_bert(tmp_path / "bert", [*THINGS, *WORDS["positive"]], layers=3)
    options = [
        *("--teacher", tmp_path / "bert", "--teacher-cache", tmp_path / "cache"),
        *("--teacher-posts", 70, "--unlabelled", write(tmp_path / "more.jsonl", posts(60, seed=5))),
    ]
    first, log = train(posts(90), tmp_path, *options)
    assert "on 70 posts" in log
    assert accuracy(first, posts(100, seed=1)) > 0.9
    monkeypatch.delattr(Teacher, "__init__")
    assert train(posts(90), tmp_path, *options)[0].version == first.version


def test_a_teacher_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(MotamotError, match="cannot load the transformer"):
        train(posts(90), tmp_path, "--teacher", tmp_path)


@pytest.mark.parametrize("option", [("--balance", 2), ("--epochs", 0), ("--name", "a/b")])
def test_a_wrong_option_is_refused_before_any_work(tmp_path, option):
    with pytest.raises(SettingsError, match=option[0]):
        train(posts(90), tmp_path, *option)
