import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError, SettingsError
from motamot.files import source
from motamot.files.records import read_records
from motamot.records.settings import FileSettings
from tests.files.tables import delimited, read, workbook, write
from tests.records import shapes

POSTS = [
    ("1234567890123456781", "খুব ভালো, ধন্যবাদ"),
    ("1234567890123456782", '"Never again" he said; and left'),
    ("1234567890123456783", "two\nlines\u2028of joy"),
]
ROWS = [["id", "text", "label"], *([*post, "positive"] for post in POSTS)]
CSV = delimited(ROWS)
FORMATS = ["csv", "tsv", "jsonl", "json", "xlsx", "parquet"]


@pytest.mark.parametrize("zipped", ["", ".gz"])
@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "header", [ROWS[0], ["Tweet ID", "TWEET", "Sentiment"], ["tweet_id", "text", "label"]]
)
def test_every_format_gives_the_same_posts(tmp_path, kind, zipped, header):
    assert read(write(tmp_path / f"a.{kind}{zipped}", [header, *ROWS[1:]])) == (POSTS, [])


@pytest.mark.parametrize("kind", FORMATS)
def test_other_columns_are_named_in_any_case(tmp_path, kind):
    path = write(tmp_path / f"a.{kind}", [["Key", "Said", "text"], *ROWS[1:]])
    assert read(path, text_field="said", id_field="KEY") == (POSTS, [])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CSV,
        CSV.rstrip(),
        delimited(ROWS, lineterminator="\n"),
        CSV.replace("\r\n", "\r"),
        delimited(ROWS, delimiter=";"),
        delimited(ROWS, delimiter="|", quoting=1),
        "sep=;\n" + delimited(ROWS, delimiter=";"),
        delimited([["Tweets"], [], *ROWS]),
        delimited([["Comments", "", ""], ["Exported", "today", ""], *ROWS], delimiter=";"),
        delimited([ROWS[0], [], ROWS[1], ["", "", ""], *ROWS[2:], [" "]]),
        delimited([ROWS[0], ROWS[1], *ROWS[:1], *ROWS[2:]]),
        delimited([ROWS[0], *([*row, "", ""] for row in ROWS[1:])]),
        delimited([["", *ROWS[0]], *([number, *row] for number, row in enumerate(ROWS[1:]))]),
        delimited(ROWS[1:]),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(write(tmp_path / "a.csv", content)) == (POSTS, [])


def test_a_quotation_mark_in_an_unquoted_tsv_swallows_no_rows(tmp_path):
    texts = ['"It opens and never closes', "in between", 'this one closes"', '"a" and "b"', '"last']
    rows = "".join(f"{n}\t{text}\tneutral\n" for n, text in enumerate(texts))
    posts, problems = read(write(tmp_path / "a.tsv", "id\ttext\tlabel\n" + rows))
    assert ([text for _, text in posts], problems) == (texts, [])


def test_bad_rows_are_reported_by_number_and_the_rest_are_read(tmp_path):
    content = (
        b'id,text,label\n1,"two\nlines",x\n2,one, comma,x\n3,"unclosed,x\n\n4,caf\xe9,x\n'
        b"5.08461E+17,rounded,x\n6,cut\n7," + b"a" * 32_769 + b",x\n8,fine,x\n"
    )
    posts, problems = read(write(tmp_path / "a.csv", content))
    assert posts == [("1", "two\nlines"), ("8", "fine")]
    expected = [
        ("row 2 (line 4)", "3 columns, and this row 4"),
        ("row 3 (line 5)", "quotation mark"),
        ("row 4 (line 7)", "--encoding"),
        ("row 5 (line 8)", "lost digits"),
        ("row 6 (line 9)", "3 columns, and this row 2"),
        ("row 7 (line 10)", "32,768"),
    ]
    for problem, (where, cause) in zip(problems, expected, strict=True):
        assert where in problem and cause in problem


def test_a_post_may_be_thousands_of_lines_and_span_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_BLOCK_BYTES", 4096)
    text = "a\n" * 16_384
    assert read(write(tmp_path / "a.csv", [["text"], [text], ["b"]])) == (
        [("1", text), ("2", "b")],
        [],
    )


def test_a_stray_quotation_mark_costs_only_its_own_row(tmp_path):
    content = 'id,text\n1,"stray\n2,plain\n3,"two\nlines"\n4,"stray again\n5,last\n'
    posts, problems = read(write(tmp_path / "a.csv", content))
    assert posts == [("2", "plain"), ("3", "two\nlines"), ("5", "last")]
    assert len(problems) == 2


def test_commas_belong_to_the_post_in_a_table_of_one_column(tmp_path):
    path = write(tmp_path / "a.csv", 'Text\ngood, really\n\n"bad, ""really"""\n')
    assert read(path) == ([("1", "good, really"), ("2", 'bad, "really"')], [])


def test_a_column_is_chosen_by_number_with_or_without_a_header(tmp_path):
    rows = "0,Mon Apr 06 2009,so sad today\n4,Mon Apr 06 2009,what a day\n"
    expected = [("1", "so sad today"), ("2", "what a day")], []
    with pytest.raises(SettingsError, match="--text-field"):
        read(write(tmp_path / "a.csv", rows))
    assert read(tmp_path / "a.csv", text_field="3") == expected
    assert read(write(tmp_path / "b.csv", "a,b,c\n" + rows), text_field="3") == expected


def test_rows_without_ids_are_numbered_and_named_by_file_when_there_are_several(tmp_path):
    a, b = write(tmp_path / "a.txt", "one\r\n\r\nthree"), write(tmp_path / "b.json", '["x", "y"]')
    assert read(a)[0] == [("1", "one"), ("3", "three")]
    assert [id_ for id_, _ in read(a, b)[0]] == [f"{a}:1", f"{a}:3", f"{b}:1", f"{b}:2"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt"])
@pytest.mark.parametrize("layout", ["lines", "array", "indented array", "indented objects"])
def test_json_is_read_however_it_is_laid_out(tmp_path, name, layout):
    objects = [{"id": id_, "text": text} for id_, text in POSTS]
    content = {
        "lines": "\n".join(map(json.dumps, objects)),
        "array": json.dumps(objects),
        "indented array": json.dumps(objects, indent=1),
        "indented objects": "\n".join(json.dumps(each, indent=1) for each in objects),
    }[layout]
    assert read(write(tmp_path / name, content)) == (POSTS, [])


def test_a_broken_first_line_is_not_labelled_as_prose(tmp_path):
    posts, problems = read(write(tmp_path / "a", '{"text": "cut\n{"text": "whole"}\n'))
    assert posts == [("2", "whole")]
    assert "line 1" in problems[0]


def test_an_error_saved_among_tweets_is_not_taken_for_their_shape(tmp_path):
    posts, problems = read(write(tmp_path / "a.jsonl", '{"message": "slow down"}\n{"text": "a"}\n'))
    assert (posts, len(problems)) == ([("2", "a")], 1)


def test_an_endless_line_is_refused_and_the_next_is_read(tmp_path):
    posts, problems = read(write(tmp_path / "a.txt", b"a" * (20 << 20) + b"\nnext\n"))
    assert posts == [("2", "next")]
    assert "16 MiB" in problems[0]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize("kind", ["csv", "txt"])
def test_another_encoding_is_read_only_when_named(tmp_path, encoding, kind):
    header = "text\n" if kind == "csv" else ""
    path = write(tmp_path / f"a.{kind}", f"{header}café\n".encode(encoding))
    assert read(path, encoding=encoding) == ([("1", "café")], [])
    try:
        posts, (message,) = read(path)
    except MotamotError as error:
        posts, message = [], str(error)
    assert posts == [] and "--encoding" in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "who,what\nme,a thing\n", "only 'who', 'what'"),
        ("a.csv", "comment,review\na,b\n", "Choose with --text-field"),
        ("a.csv", "text,text\na,b\n", "--text-field"),
        ("a.txt", "1\tpositive\tgood\n2\tnegative\tbad\n", "looks like a table"),
        ("a.csv", b"text,r\xe9gion\na,b\n", "--encoding"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "not a known format"),
        ("a.xlsx", b"id,text\n", "not a readable .xlsx"),
        ("a.parquet", b"PAR1 cut", "not a readable Parquet"),
        ("a.json", '[{"text": "a"}, {"text": "b', "record 2 is cut off"),
        ("a.json", '[{"text": "a"}', "record 2 is cut off"),
        ("a.json", '[{"a":' * 50_000, "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, cause):
    with pytest.raises(MotamotError, match=cause):
        read(write(tmp_path / name, content))


def test_a_cut_gzip_file_is_an_error_and_not_a_short_file(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CSV.encode())[:-12])
    with pytest.raises(MotamotError, match="not a whole gzip file"):
        read(tmp_path / "a.csv.gz")


def test_several_sheets_need_a_choice(tmp_path):
    sheets = {"Notes": [["text"], ["read me"]], "Posts": [["Report"], [], *ROWS], "Empty": []}
    path = write(tmp_path / "a.xlsx", workbook(sheets))
    with pytest.raises(SettingsError, match=r"'Notes', 'Posts'\. Choose with --sheet"):
        read(path)
    assert read(path, sheet="posts") == (POSTS, [])


def test_an_id_that_excel_has_rounded_is_never_passed_on(tmp_path):
    path = write(tmp_path / "a.xlsx", [["id", "text"], [7, 100], [5.08461291028357e17, "b"]])
    posts, (problem,) = read(path)
    assert posts == [("7", "100")]
    assert "row 2 (sheet row 3)" in problem and "--id-field ''" in problem
    assert read(path, id_field="") == ([("1", "100"), ("2", "b")], [])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    texts=st.lists(st.text('aভ",;\n\r \u2028\\', max_size=6).map("x{}".format), min_size=1),
    kind=st.sampled_from(["csv", "tsv", "jsonl", "json"]),
    block=st.sampled_from([3, 7, 64, 1 << 20]),
    padding=st.sampled_from([0, 60]),
)
def test_any_text_survives_any_block_boundary(tmp_path_factory, texts, kind, block, padding):
    posts = [(f"p{number}", text) for number, text in enumerate(["pad"] * padding + texts)]
    path = write(tmp_path_factory.getbasetemp() / f"any.{kind}", [("id", "text"), *posts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK_BYTES", block)
        assert read(path) == (posts, [])


def records_of(path, **options):
    batches = list(read_records([path], FileSettings(**options)))
    return [record for batch in batches for record in batch.records]


def test_known_json_is_fed_unchanged(tmp_path):
    lines = [shapes.encode(shapes.v1(text="a")), b'{"limit": {"track": 1}}', b'{"text": "cut']
    path = write(tmp_path / "a.jsonl", b"\r\n\r\n".join(lines))
    keys = [str(shapes.BIG_ID).encode(), None, None]
    assert records_of(path) == list(zip(keys, lines, strict=True))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_worker_finds_the_same_posts_in_fed_rows(tmp_path, kind):
    path = write(tmp_path / f"a.{kind}", [["id", "Said", "full_text"], *ROWS[1:]])
    keys, values = zip(*records_of(path, text_field="Said"), strict=True)
    posts = shapes.decode(*values)
    assert list(zip(posts.ids, posts.texts, strict=True)) == POSTS
    assert [key.decode() for key in keys] == posts.ids
