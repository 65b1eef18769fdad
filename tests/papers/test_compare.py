import json
import random

import pytest
from click.testing import CliRunner

from motamot.errors import MotamotError, SettingsError
from motamot.text.pipeline import TextSettings
from motamot_training.cli.compare import command
from motamot_training.data.dataset import LabelledPosts
from motamot_training.papers import comparison
from motamot_training.papers.bags import Bags
from motamot_training.papers.systems import SYSTEMS, Trial

THINGS = ["ফোন", "বই", "গান", "খেলা", "খাবার", "দোকান", "ছবি", "বাস", "আজ", "কাল", "এই", "সেই"]
CUES = {"positive": ["ভালো", "দারুণ"], "negative": ["খারাপ", "বাজে"], "neutral": ["সাধারণ"]}


def posts(count, labels, seed, negated=0.0):
    draw, texts, truth = random.Random(seed), [], []
    for number in range(count):
        side, flip = number % len(labels), draw.random() < negated
        cue = draw.choice(CUES[labels[side]])
        texts.append(" ".join([*draw.sample(THINGS, 4), cue, *["না"] * flip]))
        truth.append(labels[1 - side if flip else side])
    return LabelledPosts(texts, truth)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(train, test, *more):
        for name, each in (("train", train), ("test", test)):
            rows = zip(each.texts, each.labels, strict=True)
            lines = [json.dumps({"text": text, "label": label}) for text, label in rows]
            (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
        arguments = ["train.jsonl", "test.jsonl", *more]
        return CliRunner().invoke(command, arguments, catch_exceptions=False)

    return invoke


def test_every_system_learns_two_class_data(run, tmp_path):
    (tmp_path / "words.csv").write_text("ভালো,1\nবাজে,-1\n", "utf-8")
    train, test = posts(200, ["positive", "negative"], 0), posts(60, list(CUES), 1)
    result = run(train, test, "--lexicon", "words.csv", "--seeds", "1", "--json")
    assert "left out 20 neutral test posts" in result.stderr
    scores = {
        each["system"]: each["accuracy"]["mean"] for each in json.loads(result.stdout)["systems"]
    }
    assert list(scores) == list(SYSTEMS)
    assert scores.pop("majority") == 0.5
    assert min(scores.values()) > 0.9, scores


def test_only_random_training_is_repeated_and_the_baseline_always_shows(run):
    train, test = posts(90, list(CUES), 0), posts(30, list(CUES), 1)
    result = run(train, test, "--system", "svm", "--system", "naive-bayes", "--sample", "60")
    title, _, *rows = result.stdout.splitlines()
    assert "Trained on 60 posts" in title
    assert [row.split()[:3] for row in rows] == [
        ["majority", "1", "0.333"],
        ["naive-bayes", "1", "1.000"],
        ["svm", "3", "1.000"],
    ]


@pytest.mark.parametrize("system", ["svm", "naive-bayes"])
def test_marking_negation_solves_what_a_plain_bag_of_words_cannot(system):
    train, test = (posts(200, ["positive", "negative"], seed, negated=0.5) for seed in (0, 1))
    plain, marked = (
        comparison.standing(name, [comparison.run(name, Trial(train), [test])], test).accuracy.mean
        for name in (system, f"{system}-negation")
    )
    assert plain < 0.7
    assert marked > 0.95


def test_bags_count_repeats_and_tags_and_drop_lone_words():
    bags = Bags(["good good day", "day one"], TextSettings(piece_bits=0), {"good": "positive"})
    counts = bags.count(["good good day one", "", "unseen"])
    assert sorted(counts[0].data) == [1, 2, 2]
    assert counts[1:].nnz == 0


def test_no_system_is_trained_on_a_test_post():
    train, notes = posts(60, list(CUES), 0), []
    test = LabelledPosts([f"@example {train.texts[0]}"], ["positive"])
    kept = comparison.training_posts(train, [test], None, notes.append)
    assert list(kept.texts) == train.texts[1:]
    assert "dropped 1 training posts" in notes[0]


def test_what_cannot_be_compared_is_refused_before_any_training(run):
    train = posts(60, ["positive", "negative"], 0)
    with pytest.raises(SettingsError, match="Pass --lexicon"):
        run(train, train, "--system", "paper-cnn-tags")
    with pytest.raises(MotamotError, match="same label"):
        run(posts(60, ["positive"], 0), posts(9, list(CUES), 1))
    with pytest.raises(MotamotError, match="every test post is neutral"):
        run(train, posts(9, ["neutral"], 1))
    with pytest.raises(MotamotError, match="also a test post"):
        run(train, train)
