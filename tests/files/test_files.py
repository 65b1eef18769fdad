import gzip
import json

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError, SettingsError
from motamot.files import source
from motamot.files.reader import read_files
from motamot.files.records import read_records
from motamot.files.workbook import read_sheet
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


@pytest.mark.parametrize("source", [name for name in shapes.SOURCES if name != "framed JSON"])
def test_a_file_is_read_by_the_same_shapes_as_a_topic(tmp_path, source):
    path = write(tmp_path / "a.json", shapes.encode(shapes.SOURCES[source]))
    assert read(path) == ([("7", shapes.WHOLE)], [])


@pytest.mark.parametrize("name", ["tweets.js", "tweets.js.txt"])
def test_an_archive_of_x_is_read_as_it_comes(tmp_path, name):
    tweets = json.dumps([shapes.SOURCES["X archive"]] * 2, indent=2)
    path = write(tmp_path / name, f"window.YTD.tweets.part0 = {tweets}")
    assert read(path) == ([("7", shapes.WHOLE)] * 2, [])


@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{},\n{}]"])
def test_json_that_was_encoded_twice_is_read_as_records(tmp_path, layout):
    content = layout.format(*[json.dumps(json.dumps(shapes.FLAT))] * 2)
    assert read(write(tmp_path / "a.txt", content)) == ([("7", shapes.WHOLE)] * 2, [])


def test_pythons_dicts_are_not_labelled_as_prose(tmp_path):
    posts, problems = read(write(tmp_path / "a.txt", f"{shapes.FLAT}\n" * 2))
    assert posts == [] and all("json.dumps" in problem for problem in problems) and problems


def test_cells_that_a_script_escaped_are_read_as_their_text(tmp_path):
    cells = [repr("খুব 'ভালো'".encode()), json.dumps("খুব 'ভালো'"), '"so" good', "b'coz it's"]
    posts, _ = read(write(tmp_path / "a.csv", [["id", "text"], *(['"7"', cell] for cell in cells)]))
    assert posts == [("7", text) for text in ["খুব 'ভালো'"] * 2 + cells[2:]]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_private_message_in_a_table_is_not_labelled(tmp_path, kind):
    rows = [["content", "visibility"], ["secret", "direct"], ["open", "public"]]
    assert read(write(tmp_path / f"a.{kind}", rows)) == ([("2", "open")], [])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("first", ["story", "post"])
def test_a_row_that_could_be_a_post_is_never_taken_for_the_header(tmp_path, kind, first):
    rows = [[first, "I love it"], ["comment", "bad"], ["post", "it is fine"], ["comment", "text"]]
    path = write(tmp_path / f"a.{kind}", rows)
    assert [text for _, text in read(path, text_field="2")[0]] == [row[1] for row in rows]
    with pytest.raises(SettingsError, match="--text-field"):
        read(write(path, [["kind", "said"], *rows]))


def test_a_post_like_the_header_stays_in_a_table_of_one_column(tmp_path):
    assert len(read(write(tmp_path / "a.csv", "comment\ngood\ncomment\n"))[0]) == 2


def test_a_skipped_title_is_named(tmp_path, capsys):
    assert read(write(tmp_path / "a.csv", [["March survey"], *ROWS])) == (POSTS, [])
    assert "skipped as a title above the header: 'March survey'" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize("option", ["id_field", "time_field"])
def test_a_misspelt_field_is_refused(tmp_path, kind, option):
    with pytest.raises(SettingsError, match=option.replace("_", "-")):
        read(write(tmp_path / f"a.{kind}", ROWS), **{option: "nosuch"})


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_dates_that_could_be_read_two_ways_are_not_dropped_in_silence(tmp_path, kind, capsys):
    assert read(write(tmp_path / f"a.{kind}", [["text", "date"], ["a", "01/02/2024"]]))[1] == []
    assert "could be read two ways" in capsys.readouterr().err


def test_a_misspelt_kept_field_is_named(tmp_path, capsys):
    with pytest.raises(SettingsError, match="no column 'lable'"):
        list(read_files([write(tmp_path / "a.csv", ROWS)], FileSettings(), keep=("lable",)))
    list(read_files([write(tmp_path / "a.jsonl", ROWS)], FileSettings(), keep=("lable",)))
    assert "--keep lable: none of the first 3 posts" in capsys.readouterr().err


def test_a_stray_cell_far_to_the_right_does_not_widen_the_table(tmp_path):
    path = write(tmp_path / "a.xlsx", [ROWS[0], [*ROWS[1], *[None] * 16_380, "x"], *ROWS[2:]])
    (chunk,) = read_files([path], FileSettings(), with_objects=True)
    assert (len(chunk.columns), len(chunk.posts.ids)) == (4, 3)
    assert read_sheet(path)[2] == (3, [*ROWS[2], ""])


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_long_texts_that_pack_small_are_read_a_few_at_a_time(tmp_path, kind):
    path = write(tmp_path / f"a.{kind}", [["text"], *[["a" * 32_000]] * 300])
    sizes = [len(chunk.posts.ids) for chunk in read_files([path], FileSettings())]
    assert (sum(sizes), max(sizes) <= 128) == (300, True)


def test_zstandard_is_read_frame_by_frame_and_only_whole(tmp_path):
    frames = b"".join(zstandard.compress(b'{"body": "%d"}\n' % number) for number in (1, 2))
    assert read(write(tmp_path / "RC_2024-05.zst", frames)) == ([("1", "1"), ("2", "2")], [])
    with pytest.raises(MotamotError, match="not a whole Zstandard file"):
        read(write(tmp_path / "a.zst", frames[:-3]))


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
