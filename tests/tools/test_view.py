import io
import json
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from motamot.records.avro import encode_avro, frame
from motamot.records.conditions import parse_condition
from motamot.records.results import decode_result
from motamot.tools.result_window import SLICES, ResultWindow
from motamot.tools.view import draw

NOW = 1_800_000_001.0


def result(label="positive", strength="weak", **fields):
    known = {"id": "1", "confidence": 0.9, "score": 0.5, "model": "default-3f9a1c"}
    return json.dumps({**known, "label": label, "strength": strength, **fields}).encode()


def screen(records, width=80, height=24, now=NOW, only=()):
    window = ResultWindow(120, list(map(parse_condition, only)))
    window.add(records, now)
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(draw(window, "results", now, (width, height)))
    return console.file.getvalue().splitlines()


def row(lines, word):
    return next(line for line in lines if word in line.split())


def test_the_rate_and_the_mixes_are_those_of_the_window():
    earlier = [(NOW - 100, result("negative", "strong", subjects=["Rain"]))] * 30
    lately = [(NOW - 3, result(subjects=["Rain", "Tea"]))] * 60
    others = [(NOW - 3, result("neutral", None))] * 10 + [(NOW - 500, result())]
    declined = [(NOW - 50, result(None, None, reason="no_text"))] * 25
    lines = screen([*earlier, *declined, *others, *lately])

    assert lines[0] == "results · 125 results in 2 min · newest 3 s ago · default-3f9a1c"
    names = "rate", "negative", "neutral", "positive", "weak", "strong", "declined"
    figures = [row(lines, name).split()[-1] for name in names]
    assert figures == ["12/s", "30%", "10%", "60%", "67%", "33%", "20%"]
    assert row(lines, "negative").index("█") < 30 < row(lines, "positive").index("▇")
    assert row(lines, "Rain").split()[:5] == ["90", "33%", "67%", "33%", "0"]
    assert row(lines, "Tea").split()[:5] == ["60", "0%", "100%", "0%", "0"]


def test_a_subject_has_its_own_label_and_complaints_and_can_be_followed_alone():
    labels = {"bKash": "positive", "Nagad": "negative"}
    mixed = result("negative", "strong", complaint=True, subjects=[*labels], subject_labels=labels)
    records = [(NOW - 2, result(subjects=["Nagad"])), (NOW - 1, mixed)]
    lines = screen(records, width=120)
    assert row(lines, "complaints").endswith("50%")
    assert row(lines, "Nagad").split()[:5] == ["2", "50%", "50%", "50%", "1"]
    assert row(lines, "bKash").split()[:4] == ["1", "0%", "100%", "0"]
    assert "negative strong complaint" in lines[-2]
    assert "[bKash: positive]  [Nagad]" in lines[-2]
    assert " 1 results" in screen(records, only=["subject=bkash,label=positive"])[0]
    assert " 0 results" in screen(records, only=["subject=bkash,complaint"])[0]


def test_the_newest_result_comes_first_with_what_was_kept():
    newer = result(id="newer", source={"text": "খুব ভালো", "likes": 3})
    lines = screen([(NOW - 1, newer), (NOW - 9, result(id="older"))])
    assert " ".join(lines[-2].split()[1:]) == "positive weak 0.90 +0.50 খুব ভালো 3 newer"
    assert "older" in lines[-1]


def test_an_avro_result_is_shown_as_its_json_is():
    value = result(complaint=True, subjects=["Rain"], source={"text": "খুব ভালো"})
    sent = decode_result(value)
    sent.source = json.dumps(sent.source).encode()
    (avro,) = encode_avro(frame(1), [sent])
    assert screen([(NOW, avro)]) == screen([(NOW, value)])


def test_records_that_are_no_results_are_counted():
    values = [None, b"", b"\xff", b"[" * 100_000, b'{"text": "raw"}', result("angry")]
    assert "6 unreadable" in screen([(NOW, value) for value in values])[0]


def test_markup_and_escapes_stay_text():
    text = "[red]a[/] :smile: \x1b[2J\u202e"
    lines = screen([(NOW, result(id=text, subjects=[text], model=text))], width=160)
    assert sum(line.count("[red]a[/] :smile: �[2J�") for line in lines) == 4


def test_old_slices_are_forgotten():
    window = ResultWindow(60)
    for second in range(1000):
        window.add([(NOW + second, result())], NOW + second)
    assert len(window._slices) == SLICES


TEXT = st.text(st.characters(max_codepoint=0x2100), max_size=120)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.floats(-200, 200), TEXT, st.lists(TEXT, max_size=4)), max_size=20),
    st.integers(40, 200),
    st.integers(18, 60),
)
def test_whatever_the_topic_holds_fits_the_terminal(posts, width, height):
    records = [
        (NOW + when, result(id=text, model=text, subjects=subjects, source={"text": text}))
        for when, text, subjects in posts
    ]
    lines = screen(records, width, height)
    assert len(lines) <= height
    assert max(map(cell_len, lines)) <= width
    assert "Cc" not in map(unicodedata.category, "".join(lines))
