import csv
import json
import os
import pty
import subprocess
import sys
from collections import Counter
from datetime import datetime

import msgspec
import openpyxl
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from motamot import Classifier
from motamot.cli.label import command
from motamot.errors import MotamotError, SettingsError
from motamot.files import writers
from motamot.files.corpus import CorpusSettings, NoLabels, read_corpus
from motamot.files.results import read_results
from motamot.labeller import Labeller, PostSettings
from motamot.records.results import decode_result
from tests.files.tables import write
from tests.kafka.waiting import wait_for
from tests.records import shapes

LABEL = [sys.executable, "-m", "motamot", "label"]
LONG_ID = "1234567890123456789"
TEXTS = ["খুব ভালো লাগলো", "this is terrible", "", '=HYPERLINK("x")', "@example hi", "<r>&</r>"]
ROWS = [["id", "text", "label"], *([f"{LONG_ID}{n}", text, "-1"] for n, text in enumerate(TEXTS))]


@pytest.fixture(scope="module")
def classifier():
    return Classifier.load()


@pytest.fixture
def label(classifier, monkeypatch):
    monkeypatch.setattr(Classifier, "load", lambda path, threads: classifier)
    return lambda *arguments, stdin=None: CliRunner().invoke(
        command, list(map(str, arguments)), input=stdin, catch_exceptions=False
    )


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def test_a_result_has_the_contract_s_fields_and_the_classifier_s_values(classifier):
    values = [shapes.encode(shapes.v1(text=TEXTS[0])), None, b"{", b'{"text": ""}']
    labelled = Labeller(PostSettings()).label(classifier, values, "t:0:{}".format)
    expected = msgspec.to_builtins(classifier.classify(TEXTS[:1])[0])
    assert (expected.pop("reason"), expected.pop("complaint")) == (None, False)
    first, declined = map(json.loads, labelled.results)
    model = {"model": classifier.version}
    assert first == {"id": LONG_ID, **expected, **model, "created_at": "2011-04-06T19:13:37Z"}
    assert declined == {"id": "t:0:3", **dict.fromkeys(expected), **model, "reason": "no_text"}
    assert (labelled.ids, labelled.origins) == ([LONG_ID, "t:0:3"], [0, 3])
    assert (labelled.notices[0].index, labelled.rejects[0].index) == (1, 2)


@pytest.mark.parametrize("values", [[], [b"{", None]])
def test_a_batch_may_hold_no_post(classifier, tmp_path, values):
    subjects = write(tmp_path / "s.json", '{"Robi": []}')
    labelled = Labeller(PostSettings(subjects=subjects)).label(classifier, values, str)
    assert (labelled.results, labelled.subjects, len(labelled.predictions)) == ([], {}, 0)


def test_a_file_and_a_topic_give_the_same_results(label, classifier, tmp_path):
    subjects = write(tmp_path / "s.json", '{"Phone": ["ফোন"], "Other": []}')
    values = [shapes.encode(shapes.v1(text=text)) for text in (shapes.WHOLE, "good\nday")]
    labeller = Labeller(PostSettings(subjects=subjects, keep=("user.id",)))
    labelled = labeller.label(classifier, values, str)
    path = write(tmp_path / "a.jsonl", b"\n".join(values))
    printed = label(path, "--subjects", subjects, "--keep", "user.id").stdout_bytes
    assert printed.splitlines() == labelled.results
    first, second = parsed(printed)
    assert (first["subjects"], second["subjects"]) == (["Phone"], [])
    assert first["source"] == {"user": {"id": 5}}
    assert labelled.subjects == {("Phone", first["label"]): 1}


def test_standard_input_is_json_or_text_by_its_first_line(label):
    assert parsed(label(stdin='{"id": 7, "text": "good"}\n').stdout)[0]["id"] == "7"
    prose = parsed(label(stdin="[so] good, really\nbad, truly\n").stdout)
    assert [result["id"] for result in prose] == ["1", "2"]


@pytest.mark.parametrize(
    "table", ["id,text\n1,good\n", "who;what\nme;good\nyou;bad\n", "text\ngood"]
)
def test_a_table_on_standard_input_is_not_labelled_as_prose(label, table):
    with pytest.raises(SettingsError, match="looks like a table"):
        label(stdin=table)


def test_a_slow_model_gets_a_few_posts_at_a_time(label, classifier, monkeypatch, tmp_path):
    sizes, predict = [], classifier.predict
    monkeypatch.setattr(classifier, "batch_limit", 2)
    monkeypatch.setattr(
        classifier, "predict", lambda texts: sizes.append(len(texts)) or predict(texts)
    )
    label(
        write(tmp_path / "a.json", '[[{"text": "a"}, {"text": "b"}], {"text": "c"}]'),
        "-o",
        tmp_path / "o.csv",
    )
    assert (sizes, len((tmp_path / "o.csv").read_text().splitlines())) == ([2, 1], 4)


def test_a_stopped_run_leaves_no_partial_file(tmp_path):
    options = {"stdin": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with subprocess.Popen([*LABEL, "-o", tmp_path / "o.xlsx"], **options) as run:
        run.stdin.write(b"good\n")
        run.stdin.flush()
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2, "the workbook to be begun")
        run.terminate()
        assert (run.wait(), list(tmp_path.iterdir())) == (143, [])


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["o.jsonl", "o.csv.gz", "o.xlsx", "o.parquet"])
def test_a_full_disk_is_an_error_of_the_system(label, tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        label("-o", tmp_path / name, stdin="good\n")


def test_peoples_labels_win_over_our_own(label, tmp_path):
    out = tmp_path / "out.csv"
    label(write(tmp_path / "a.csv", "text,sentiment\nI love it,negative\n"), "-o", out)
    corpus = read_corpus([out], optional=["complaint"])
    assert (corpus.labels, corpus.columns) == (["negative"], {})
    label(write(tmp_path / "a.csv", "text\nI love it\n"), "-o", out)
    with pytest.raises(NoLabels, match="the model's own"):
        read_corpus([out])
    assert read_corpus([out], CorpusSettings(label_field="label")).labels == ["positive"]


def test_bad_rows_are_reported_and_the_rest_labelled(label):
    run = label(stdin='{"text": "a"}\n{"text": \n{"limit": {}}\n{"text": "b"}\n')
    assert (run.exit_code, [result["id"] for result in parsed(run.stdout)]) == (1, ["1", "4"])
    assert run.stderr.splitlines() == [
        "stdin, line 2: the JSON is cut off",
        "2 labelled, 1 skipped as notices, 1 could not be read",
    ]


@pytest.mark.parametrize("line", [b"a good day\n", b'{"text": "a good day"}\n'])
def test_a_pipe_is_answered_line_by_line(line):
    with subprocess.Popen(LABEL, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        for number in "123":
            run.stdin.write(line)
            assert json.loads(run.stdout.readline())["id"] == number
    assert run.returncode == 0


def test_a_terminal_shows_progress(tmp_path):
    path = write(tmp_path / "a.txt", "a good day\n" * 3000)
    screen, terminal = pty.openpty()
    options = {"stderr": terminal, "env": os.environ | {"TERM": "xterm", "COLUMNS": "200"}}
    subprocess.run([*LABEL, path, "-o", tmp_path / "out.jsonl"], check=True, **options)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as file:
        assert b"a.txt: 2,000 posts" in file.read(4096)


def test_one_post_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *LABEL[1:]]
    imports = subprocess.run(command, input="good", capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"pyarrow", "openpyxl", "xlsxwriter", "rich", "kafka", "torch", "sklearn"}


def test_the_input_is_never_overwritten(label, tmp_path):
    path = write(tmp_path / "a.csv", ROWS)
    before = path.read_bytes()
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for name in ("a.csv", "soft.csv", "hard.csv"):
        with pytest.raises(SettingsError, match="same file"):
            label(path, "-o", tmp_path / name)
    with path.open("ab") as appended, path.open("rb") as redirected:
        assert subprocess.run([*LABEL, path], stdout=appended).returncode == 2
        assert subprocess.run([*LABEL, "-o", path], stdin=redirected).returncode == 2
    assert path.read_bytes() == before


def test_a_failed_run_leaves_the_earlier_output(label, tmp_path):
    out = write(tmp_path / "out.csv", "earlier")
    with pytest.raises(MotamotError, match="cut off"):
        label(write(tmp_path / "a.json", '[{"text": "a"}, {"te'), "-o", out)
    assert out.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"a.json", "out.csv"}


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_csv_output_keeps_the_columns_and_runs_no_formula(label, classifier, tmp_path, kind):
    out = tmp_path / "out.csv"
    label(write(tmp_path / f"a.{kind}", ROWS), "-o", out)
    assert out.read_bytes().startswith(b"\xef\xbb\xbfid,text,label,motamot_label,strength,")
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*TEXTS[:3], f"'{TEXTS[3]}", f"'{TEXTS[4]}", TEXTS[5]]
    assert [(row["id"], row["label"]) for row in rows] == [(row[0], "-1") for row in ROWS[1:]]
    expected = classifier.classify(TEXTS)
    assert [row["motamot_label"] or None for row in rows] == [each.label for each in expected]
    assert [float(row["score"]) for row in rows[:2]] == [each.score for each in expected[:2]]


def test_excel_output_keeps_text_and_long_ids_as_text(label, tmp_path):
    when = datetime(2024, 3, 14, 10)
    rows = [["id", "text", "likes", "date"], *([int(LONG_ID), text, 3, when] for text in TEXTS)]
    label(write(tmp_path / "a.parquet", rows), "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet[2][:4]] == [LONG_ID, TEXTS[0], 3, when]
    assert [(cell.value or "").strip() for cell in sheet["B"][1:]] == TEXTS
    assert not any(cell.data_type == "f" for row in sheet for cell in row)


def test_excel_output_goes_on_to_another_sheet_when_one_is_full(label, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "_EXCEL_ROWS", 5)
    label(write(tmp_path / "a.csv", ROWS), "-o", tmp_path / "out.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [(sheet["A1"].value, sheet.max_row) for sheet in sheets] == [("id", 5), ("id", 3)]


def test_parquet_output_keeps_the_columns_types(label, tmp_path):
    rows = [["id", "text", "tags"], [int(LONG_ID), "good", ["a"]]]
    label(write(tmp_path / "a.parquet", rows), "-o", tmp_path / "out.parquet")
    (row,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert list(row.values())[:3] == rows[1]
    assert isinstance(row["confidence"], float)


def test_a_payload_becomes_a_row_with_its_whole_text_and_kept_fields(label, tmp_path):
    path = write(tmp_path / "a.jsonl", shapes.encode(shapes.TWEETS["v1 extended"]))
    label(path, "-o", tmp_path / "out.tsv", "--keep", "user.screen_name")
    with (tmp_path / "out.tsv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file, delimiter="\t")
    assert (row["id"], row["text"]) == (LONG_ID, shapes.WHOLE)
    assert row["source.user.screen_name"] == "example"


@pytest.mark.parametrize("name", ["out.json", "out.csv.gz", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("rows", [0, 2001])
def test_every_output_holds_every_row(label, tmp_path, name, rows):
    out = tmp_path / name
    label(write(tmp_path / "a.txt", "good\n" * rows), "-o", out)
    results = json.loads(out.read_text()) if name == "out.json" else parsed(label(out).stdout)
    assert Counter(result["id"] for result in results) == Counter(map(str, range(1, rows + 1)))


@pytest.mark.parametrize("name", ["o.jsonl.gz", "o.json", "o.csv", "o.tsv", "o.xlsx", "o.parquet"])
def test_results_are_read_back_from_every_output(label, tmp_path, name):
    subjects = write(tmp_path / "s.json", '{"Example": [], "Robi": []}')
    texts = ["Robi is terrible, I hate it", "@example is great, I love it", ""]
    rows = [["Said", "label", "id", "When"], *([text, "x", LONG_ID, 1715679000] for text in texts)]
    options = [write(tmp_path / "a.csv", rows), "--subjects", subjects, "--keep", "Said"]
    options += ["--text-field", "said", "--time-field", "when"]
    expected = list(map(decode_result, label(*options).stdout_bytes.splitlines()))
    label(*options, "-o", tmp_path / name)
    ((results, problems),) = read_results([tmp_path / name])
    assert [(result.source["Said"] or "") for result in results] == texts
    for result in results + expected:
        result.source = None
    assert (results, problems) == (expected, [])


def test_only_the_results_that_match_are_written(label, tmp_path):
    path = write(tmp_path / "a.csv", "id,text\na,I love it\nb,I hate this terrible shop\n")
    assert [each["id"] for each in parsed(label(path, "--only", "label=negative").stdout)] == ["b"]
    either = label(path, "--only", "label=negative", "--only", "label=positive")
    assert [each["id"] for each in parsed(either.stdout)] == ["a", "b"]
    run = label(path, "--only", "label=negative", "-o", tmp_path / "out.csv")
    assert run.stderr == "2 labelled, 1 matched\n"
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("b,I hate")
