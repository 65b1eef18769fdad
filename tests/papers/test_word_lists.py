import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError
from motamot_training.data.word_lists import read_lexicon

EXPECTED = {"ভালো": "positive", "well done": "positive", "awful": "negative"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return [folder]


@pytest.mark.parametrize(
    "text",
    [
        "ভালো\tpositive\nwell done\tpositive\nawful\tnegative",
        "\ufeffWord,Label\r\nভালো,POSITIVE\r\n\r\nwell done, Pos\r\n,\r\nawful,neg\r\n",
        "My words\nword;score\nভালো;1,5\nwell done;2\nawful;-0,5\n",
        'tag,term\npositive,ভালো\npositive,"well done"\nnegative,awful\n',
        "# from the support desk\nভালো positive\nwell done   positive\nawful\tnegative\n",
        "ভালো: +1\nwell done: +2\nawful: −2\n",
        "ভালো = positive\nwell_done = positive\nawful = negative\n",
        "no,word,score\n1,ভালো,2\n2,well done,1\n3,awful,-1\n",
        "Positive,Negative\nভালো,awful\nwell done,\n",
        "ভালো\t1.9\t0.5\t[2, 2]\nwell done\t2.0\t0.4\t[2, 2]\nawful\t-2.0\t0.1\t[-2, -2]\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_typed(tmp_path, text):
    assert read_lexicon(write(tmp_path, {"list.txt": text})) == EXPECTED


@pytest.mark.parametrize(
    "files",
    [
        {
            "XX_POS.txt": "####\n# Terms:\tnone\n#\na\tভালো\t\r\nv\twell_done\r\n",
            "XX_NEG.txt": "a\tawful\t\r\n",
        },
        {"positive-words.txt": ";;;\n; notes\n;\nভালো\nwell done\n", "a/NegativeWords": "awful"},
        {"pos.csv": "Words\nভালো, well done\n", "neg.csv": "awful,0.8\n"},
        {"pos.txt": "ভালো; well done", "neg.txt": "awful"},
        {"list.json": '{"ভালো": 2, "well done": 0.5, "awful": -1}'},
        {"list.json": '{"positive": ["ভালো", "well done"], "negative": ["awful"]}'},
        {
            "lexicon.txt": "ভালো\t1\nwell done\t1\nawful\t-1\n",
            "negation_list.txt": "না\n",
            "LICENSE.md": "Anyone may use this.",
            ".hidden": "?",
        },
    ],
)
def test_folders_of_lists(tmp_path, files):
    assert read_lexicon(write(tmp_path, files)) == EXPECTED


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Our words"], [], ["word", "score"], ["ভালো", 2], ["well done", 1], ["awful", -1]]:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert read_lexicon([tmp_path / "list.xlsx"]) == EXPECTED


def test_faces_hashtags_and_tag_words_are_entries(tmp_path):
    entries = [";)", "#blessed", "o_O", ":-,", "positive", "143", '"']
    text = "".join(f"{entry}\t1\n" for entry in entries) + "table\t0.0\nsad\t-1\n"
    assert read_lexicon(write(tmp_path, {"list.txt": text})) == {
        **dict.fromkeys(entries, "positive"),
        "table": "neutral",
        "sad": "negative",
    }


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.permutations(["fine\t1", "fine\t2", "fine\t-1", "odd\t1", "odd\t-1"]))
def test_the_most_listed_tag_wins_and_a_tie_gets_none_in_any_order(tmp_path_factory, rows):
    paths = write(tmp_path_factory.mktemp("list"), {"list.txt": "\n".join(rows)})
    assert read_lexicon(paths) == {"fine": "positive"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("good,1\nbad,0\n", "no score is below zero"),
        ("good\nbad\n", "no column of tags or scores"),
        ("good,positive\nbad,negative\nugly,negtive\n", "row 3: 'ugly' has 'negtive'"),
        ("good,postive\nbad,negative\nugly,negative\n", "row 1: 'good' has 'postive'"),
        ("good,1\nbad,-1\nugly\n", "row 3"),
        ("# nothing yet\n", "found no tagged words"),
        ("x" * 200_000, "row 1: over 32,768 characters"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(MotamotError, match=cause):
        read_lexicon(write(tmp_path, {"list.csv": text}))


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "positive.txt").write_text("ভালো", encoding="utf-16")
    with pytest.raises(MotamotError, match="not UTF-8"):
        read_lexicon([tmp_path])
