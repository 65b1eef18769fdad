import json

import pytest
from click.testing import CliRunner

from motamot.errors import MotamotError, SettingsError
from motamot.files.corpus import Corpus, read_corpus
from motamot_training.cli.translate import command
from motamot_training.papers.translation import Dictionary

ENTRIES = "good,ভালো\nnot,না\nice,বরফ\nice cream,আইসক্রিম\nlove,পছন্দ করা\nstop,থামা\nhappy,খুশি\n"


def translated(tmp_path, text, entries=ENTRIES, **options):
    (tmp_path / "words.txt").write_text(entries, "utf-8")
    corpus = Corpus([text], ["positive"], ["1"])
    return Dictionary(tmp_path / "words.txt").translate(corpus, **options).corpus.texts[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GOOD ice cream, good ice!", "ভালো আইসক্রিম , ভালো বরফ !"),
        ("loved loving loves stopped happier", "পছন্দ করা পছন্দ করা পছন্দ করা থামা খুশি"),
        ("it wasn’t good. never good", "না ভালো . না ভালো"),
        ("@example good zebra 10 :) https://example.org/ice", "ভালো 10 🙂"),
    ],
)
def test_word_by_word(tmp_path, text, expected):
    assert translated(tmp_path, text) == expected


def test_unknown_words_can_be_kept(tmp_path):
    assert translated(tmp_path, "good zebra", keep_unknown=True) == "ভালো zebra"


@pytest.mark.parametrize(
    "entries",
    [
        "\ufeff|love|পছন্দ করা\n|love|প্রেম\n|ice.cream|(ঠান্ডা) আইসক্রিম, কুলফি\n",
        "My dictionary\r\nEnglish;Bangla\r\n\r\nLove;পছন্দ করা\r\nIce Cream;আইসক্রিম\r\n;\r\n",
        'english,bengali\nlove,"পছন্দ করা, প্রেম"\nice cream,আইসক্রিম\n',
        "love\tপছন্দ করা\tverb\nice_cream\tআইসক্রিম\tnoun\n",
        "love = পছন্দ করা\nice cream = আইসক্রিম\n",
        "love পছন্দ করা\nice cream আইসক্রিম\n",
    ],
)
def test_a_dictionary_reads_the_same_however_it_was_typed(tmp_path, entries):
    assert translated(tmp_path, "love english ice cream", entries) == "পছন্দ করা আইসক্রিম"


def test_a_dictionary_the_wrong_way_round_is_refused(tmp_path):
    with pytest.raises(MotamotError, match="no word of the posts is in"):
        translated(tmp_path, "good", "ভালো,good\n")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.csv").write_text(ENTRIES, "utf-8")
    posts = [("a", "good ice", "positive"), ("b", "zebra!", "neutral"), ("c", "not good", "neg")]
    lines = [json.dumps(dict(zip(("id", "text", "label"), post, strict=True))) for post in posts]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    arguments = ["in.jsonl", "--dictionary", "words.csv"]
    return lambda *more: CliRunner().invoke(command, [*arguments, *more], catch_exceptions=False)


def test_the_command_writes_a_corpus_and_says_what_it_left_out(run, tmp_path):
    result = run("-o", "out.jsonl")
    assert read_corpus([tmp_path / "out.jsonl"]) == Corpus(
        ["ভালো বরফ", "না ভালো"], ["positive", "negative"], ["a", "c"]
    )
    assert "80% of their words" in result.stderr
    assert "no word in the dictionary: 1" in result.stderr
    assert run().stdout == (tmp_path / "out.jsonl").read_text("utf-8")


@pytest.mark.parametrize("output", ["in.jsonl", "words.csv", "out.csv"])
def test_it_writes_only_json_lines_and_never_over_an_input(run, tmp_path, output):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SettingsError):
        run("-o", output)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
