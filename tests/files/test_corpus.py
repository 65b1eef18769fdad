import pytest

from motamot.errors import MotamotError, SettingsError
from motamot.files.corpus import CorpusSettings, NoLabels, read_columns, read_corpus, read_texts
from tests.files.tables import write


@pytest.mark.parametrize("kind", ["csv", "jsonl", "json", "xlsx", "parquet"])
def test_labels_are_read_in_their_usual_spellings(tmp_path, kind):
    rows = [
        ["ID", "Text", "Category", "Polarity"],
        ["a", "one", "food", " Positive "],
        ["b", "two", "price", "BN_NEG"],
        ["c", "three", "food", "নিরপেক্ষ"],
    ]
    corpus = read_corpus([write(tmp_path / f"a.{kind}", rows)], columns=["category"])
    assert (corpus.ids, corpus.texts) == (["a", "b", "c"], ["one", "two", "three"])
    assert corpus.labels == ["positive", "negative", "neutral"]
    assert (corpus.columns, corpus.problems) == ({"category": ["food", "price", "food"]}, [])


def test_numeric_labels_are_never_guessed(tmp_path):
    path = write(tmp_path / "a.csv", "Data,Label\na,0\nb,1.0\nc,-1\nd,0\ne,mixed\n")
    with pytest.raises(MotamotError, match=r"(?s)--label-map.*row 1 \(line 2\): '0', and 1 more"):
        read_corpus([path])
    settings = CorpusSettings(label_map="0=neutral, 1=Positive,-1=neg,MIXED=skip")
    corpus = read_corpus([path], settings)
    assert corpus.labels == ["neutral", "positive", "negative", "neutral"]


def test_zero_in_json_is_a_label_and_not_a_blank(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"text": "a", "meta": {"gold": 0}}\n')
    settings = CorpusSettings(label_field="meta.gold", label_map="0=negative")
    assert read_corpus([path], settings).labels == ["negative"]


@pytest.mark.parametrize("label_map", ["0", "0=happy", "=positive", "0=pos,0=neg"])
def test_a_wrong_label_map_is_refused(tmp_path, label_map):
    path = write(tmp_path / "a.csv", "text,label\na,0\n")
    with pytest.raises(SettingsError, match="--label-map"):
        read_corpus([path], CorpusSettings(label_map=label_map))


def test_blank_and_conflicting_labels_are_reported_by_row(tmp_path, capsys):
    path = write(tmp_path / "a.csv", "text,label\na,pos\nb,\n,neg\na,neg\n")
    corpus = read_corpus([path])
    assert (corpus.texts, corpus.labels) == (["a", "a"], ["positive", "negative"])
    corpus.report()
    blank_label, blank_text, conflict = capsys.readouterr().err.splitlines()
    assert "row 2 (line 3): the label is blank" in blank_label
    assert "row 3 (line 4): the text is blank" in blank_text
    assert "row 4 (line 5): negative" in conflict and "positive in" in conflict


def test_a_file_may_be_one_class(tmp_path):
    paths = [
        write(tmp_path / "Positive.txt", "good\nfine\n"),
        write(tmp_path / "tweets.neg", "bad\n"),
        write(tmp_path / "train_neutral.csv.gz", "text\nso\n"),
    ]
    corpus = read_corpus(paths)
    assert corpus.labels == ["positive", "positive", "negative", "neutral"]
    assert len(set(corpus.ids)) == 4


@pytest.mark.parametrize("name", ["posts.txt", "pos_and_neg.txt", "non-negative.txt"])
def test_a_file_with_no_labels_says_how_to_give_them(tmp_path, name):
    with pytest.raises(SettingsError, match=r"--label-field.*positive\.txt"):
        read_corpus([write(tmp_path / name, "good\n")])


def test_an_unreadable_row_stops_training_but_a_rounded_id_does_not(tmp_path):
    good = "id,text,label\n5.08E+17,a,pos\n"
    assert read_corpus([write(tmp_path / "a.csv", good)]).texts == ["a"]
    with pytest.raises(MotamotError, match=r"row 2 \(line 3\)"):
        read_corpus([write(tmp_path / "a.csv", good + "2,b,c,neg\n")])


def test_texts_and_other_columns_need_no_labels(tmp_path):
    path = write(tmp_path / "a.jsonl", [["text", "valence"], ["a", -0.5], [" ", 0], ["b", 1]])
    assert read_texts([path]) == ["a", "b"]
    assert read_columns([path], ["valence"])["valence"] == ["-0.5", "1"]
    with pytest.raises(SettingsError, match="no column 'stars'"):
        read_columns([path], ["stars"])


def test_a_sheet_that_is_partly_filled_in_gives_what_it_has(tmp_path):
    rows = [["text", "label", "Rating"], ["a", None, None], ["b", "pos", 2], ["c", None, None]]
    corpus = read_corpus([write(tmp_path / "a.xlsx", rows)], optional=["rating", "complaint"])
    assert (corpus.texts, corpus.columns) == (["b"], {"rating": ["2"]})
    (problem,) = corpus.problems
    assert "row 1" in problem and "1 more" in problem
    with pytest.raises(NoLabels, match="the label is blank"):
        read_corpus([write(tmp_path / "a.xlsx", rows[:2])])
