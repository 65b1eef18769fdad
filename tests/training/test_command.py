import pytest
from click.testing import CliRunner

from motamot import Classifier
from motamot.cli.main import motamot
from motamot.errors import MotamotError, SettingsError
from motamot_training.data.dataset import Posts
from motamot_training.distil.transformer import Transformer
from tests.bundles import renamed_copy
from tests.training.corpora import THINGS, TIMES, WORDS, accuracy, posts, write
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


def test_fine_tuning_learns_new_words_and_keeps_the_old_ones_and_the_licence(tmp_path):
    rows = [(thing, time) for thing in THINGS for time in TIMES[:5]]
    slang = Posts(
        [f"{thing} {word} {time}" for word in ("zibber", "quoff") for thing, time in rows],
        ["positive"] * len(rows) + ["negative"] * len(rows),
    )
    classifier, _ = train(slang, tmp_path, "--from", "default", "--licence", "Ours too.")
    texts = ["tea zibber", "tea quoff", "what a wonderful day", "I hate this awful mess"]
    assert [r.label for r in classifier.classify(texts)] == ["positive", "negative"] * 2
    assert classifier.manifest.licence == Classifier.load().manifest.licence + " Ours too."


def test_a_teacher_is_fine_tuned_once_and_then_recalled(tmp_path, monkeypatch):
    tiny_bert(tmp_path / "bert", [*THINGS, *WORDS["positive"]], layers=3)
    options = [
        *("--teacher", tmp_path / "bert", "--teacher-cache", tmp_path / "cache"),
        *("--teacher-posts", 70, "--unlabelled", write(tmp_path / "more.jsonl", posts(60, seed=5))),
    ]
    first, log = train(posts(90), tmp_path, *options)
    assert "on 70 posts" in log
    assert accuracy(first, posts(100, seed=1)) > 0.9
    monkeypatch.delattr(Transformer, "__init__")
    assert train(posts(90), tmp_path, *options)[0].version == first.version


def test_a_teacher_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(MotamotError, match="cannot load the teacher"):
        train(posts(90), tmp_path, "--teacher", tmp_path)


@pytest.mark.parametrize("option", [("--balance", 2), ("--epochs", 0), ("--name", "a/b")])
def test_a_wrong_option_is_refused_before_any_work(tmp_path, option):
    with pytest.raises(SettingsError, match=option[0]):
        train(posts(90), tmp_path, *option)
