import io
import json
from pathlib import Path

import fastavro
import jsonschema
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import SettingsError
from motamot.records.avro import encode_avro, frame
from motamot.records.conditions import parse_condition
from motamot.records.results import Result, decode_result, encode_json
from motamot.records.schemas import avro_schema, json_schema, schema_files

LABELS = st.sampled_from(["negative", "neutral", "positive"])
NAMES = st.text("aভ\n", min_size=1, max_size=3)
RESULTS = st.builds(
    Result,
    id=st.text(max_size=80),
    label=st.none() | LABELS,
    strength=st.sampled_from([None, "weak", "strong"]),
    confidence=st.none() | st.floats(0, 1),
    score=st.none() | st.floats(-9, 9),
    model=NAMES,
    reason=st.sampled_from([None, "no_text"]),
    complaint=st.booleans(),
    created_at=st.none() | NAMES,
    subjects=st.none() | st.lists(NAMES, max_size=2).map(tuple),
    subject_labels=st.none() | st.dictionaries(NAMES, LABELS, min_size=1, max_size=2),
    source=st.none() | st.dictionaries(NAMES, st.text(max_size=80), max_size=2),
)


def test_the_published_schemas_are_current():
    for path, content in schema_files().items():
        assert (Path(__file__).parents[2] / path).read_text() == content


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(RESULTS, max_size=3))
def test_a_result_fits_its_schemas_and_is_read_back_from_either_format(results):
    sent = [
        msgspec.structs.replace(each, source=msgspec.Raw(msgspec.json.encode(each.source)))
        if each.source is not None
        else each
        for each in results
    ]
    as_json, as_avro = encode_json(sent), encode_avro(frame(7), sent)
    assert list(map(decode_result, as_json)) == list(map(decode_result, as_avro)) == results
    for result, text, binary in zip(results, as_json, as_avro, strict=True):
        jsonschema.Draft202012Validator(json_schema()).validate(json.loads(text))
        body = io.BytesIO(binary[5:])
        assert fastavro.schemaless_reader(body, avro_schema())["id"] == result.id
        assert (binary[:5], body.read()) == (b"\0\0\0\0\7", b"")


@pytest.mark.parametrize("value", [None, b"", b"{}", b"\xff", b"\0\0\0\0\1\xfe", b"[" * 9999])
def test_other_bytes_are_no_result(value):
    assert decode_result(value) is None


def result(label, strength="weak", confidence=0.9, about=None, **fields):
    subjects = tuple(about or ())
    return Result(
        "1", label, strength, confidence, 0, "m", subjects=subjects, subject_labels=about, **fields
    )


BATCH = [
    result("positive", about={"bKash": "positive", "Nagad": "negative"}),
    result("negative", "strong", 0.6, {"bKash": "positive", "A, B": "negative"}, complaint=True),
    result("neutral", None, 0.8),
    result(None, None, None),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("label=negative", [1]),
        (" Label = Positive | neutral ", [0, 2]),
        ("label=negative,subject=nagad", [0]),
        ("subject=bKash,label=negative", []),
        ("subject=Nagad|A, B,label=negative", [0, 1]),
        ("complaint", [1]),
        ("complaint,subject=bKash", []),
        ("subject=A, B,complaint", [1]),
        ("complaint=false,confidence>=0.8", [0, 2]),
        ("confidence>.6,confidence<0.9", [2]),
        ("strength=strong|steady", [1]),
    ],
)
def test_conditions_select_results(text, expected):
    for names in (["bKash", "Nagad", "A, B"], None):
        assert parse_condition(text, names).select(BATCH) == expected


@pytest.mark.parametrize(
    ("text", "names", "cause"),
    [
        ("", None, "not a condition"),
        ("lable=negative", None, "not a condition"),
        ("label!=negative", None, "not a condition"),
        ("label=negativ", None, "Choose from negative, neutral, positive"),
        ("label=negative,label=neutral", None, "twice"),
        ("confidence>=80", None, "from 0 to 1"),
        ("confidence=0.8", None, "confidence>=0.8"),
        ("subject=", None, "missing"),
        ("subject=Nagda", ["Nagad"], "no subject 'Nagda'. Choose from Nagad"),
        ("subject=Nagad", [], "without --subjects"),
        ("label=neutral,strength=weak", None, "nothing could match"),
    ],
)
def test_a_wrong_condition_is_refused_with_its_cause(text, names, cause):
    with pytest.raises(SettingsError, match=cause):
        parse_condition(text, names)
