import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.records import decoder
from motamot.records.outcomes import MAX_RECORD_BYTES, MAX_SOURCE_BYTES
from motamot.records.settings import PostSettings
from tests.records import shapes
from tests.records.shapes import BIG_ID, WHOLE, decode, jetstream, status, v1, v2


@pytest.mark.parametrize("shape", shapes.TWEETS)
def test_a_tweet_gives_its_whole_text_and_exact_id(shape):
    record = shapes.TWEETS[shape]
    for posts in decode(record), decode(record, after=record), decode(record, after=v1(text="a")):
        assert (posts.ids, posts.texts) == ([str(BIG_ID)], [WHOLE])


@pytest.mark.parametrize("source", shapes.SOURCES)
def test_each_source_gives_the_whole_text_the_id_and_the_time(source):
    record = shapes.SOURCES[source]
    for posts in decode(record), decode(record, after=record):
        assert (posts.ids, posts.texts, posts.times) == (["7"], [WHOLE], [shapes.TIME])


@pytest.mark.parametrize(
    "record",
    [v1(text="a"), {"data": v2(text="a")}, shapes.connect({"body": "a"}), status("a")],
)
def test_a_stream_of_large_records_is_not_parsed_whole(record, monkeypatch):
    parsed = []
    monkeypatch.setattr(decoder, "parse_strictly", lambda it: parsed.append(it) or json.loads(it))
    assert decode(record, record, after=record, keep=("lang",)).texts == ["a", "a"]
    assert len(parsed) == 1


@pytest.mark.parametrize("record", shapes.PRIVATE)
@pytest.mark.parametrize("path", ["text", "content", "message", "data.text", "data.payload.text"])
def test_a_private_message_is_not_labelled_whatever_field_is_named(record, path):
    assert decode(record, text_field=path).notices == [(0, "direct_message")]


def test_replies_are_posts_too():
    thread = {
        "snippet": {"topLevelComment": shapes.youtube("a", textOriginal="x")},
        "replies": {"comments": [shapes.youtube("b", textOriginal="x")]},
    }
    post = shapes.graph("c", message="x", comments={"data": [shapes.graph("d", message="x")]})
    reply = shapes.listing({"id": "f", "body": "x"})
    tree = shapes.listing({"id": "e", "title": "x", "selftext": "y", "replies": reply})
    posts = decode({"items": [thread]}, {"data": [post]}, tree)
    assert (posts.ids, posts.texts[4]) == (list("abcdef"), "x\ny")


def test_a_member_with_no_text_does_not_cost_the_page():
    sticker, story = shapes.graph("b", attachment={}), shapes.graph("c", story="A photo")
    posts = decode({"data": [shapes.graph("a", message="x"), sticker]}, {"data": [story]})
    assert (posts.ids, posts.texts, posts.rejects) == (list("abc"), ["x", "", ""], [])
    assert decode({"text": None}, {"body": None}).texts == ["", ""]


@pytest.mark.parametrize(("record", "reason"), shapes.NOTICES)
def test_a_notice_is_counted_and_is_no_error(record, reason):
    posts = decode(record)
    assert (posts.texts, posts.notices, posts.rejects) == ([], [(0, reason)], [])


@pytest.mark.parametrize(("record", "reason"), shapes.REJECTS, ids=lambda value: repr(value)[:40])
def test_a_bad_record_is_rejected_with_its_reason_and_none_of_its_text(record, reason):
    posts = decode({"text": "before"}, record, {"text": "after"})
    assert (posts.texts, list(posts.origins)) == (["before", "after"], [0, 2])
    (reject,) = posts.rejects
    assert (reject.index, reject.reason) == (1, reason)
    assert "secret" not in reject.detail


def test_an_unknown_shape_names_the_options_that_read_it():
    detail = decode({"said": "x"}).rejects[0].detail
    assert "--text-field" in detail and "--id-field" in detail


@pytest.mark.parametrize("value", [{"text": {"0": "a"}}, {"columns": ["text"], "data": [["a"]]}])
def test_a_table_of_pandas_names_the_way_to_save_it(value):
    assert 'orient="records"' in decode(value).rejects[0].detail


def test_only_prose_gets_the_advice_to_read_it_as_text():
    others = [b"{'a': 1}", b"\0\0\0\0\7\2a", b"\n\x01a", b'INFO {"text": "a"}', b'"a"', {"a": 1}]
    details = [reject.detail for reject in decode(b"a good day", *others).rejects]
    assert ["--input-format text" in detail for detail in details] == [True] + [False] * 6
    assert "--schema-registry" in details[2] and "Protobuf is not supported" in details[2]
    binary = decode(*others[1:3], b"\0\0\0\0\7{}", input_format="text")
    assert [reject.reason for reject in binary.rejects] == ["unsupported_format"] * 3


def test_a_time_that_cannot_be_read_is_reported_once():
    reader = decoder.Decoder(PostSettings())
    reader.decode([b'{"text": "a", "date": null}', b'{"text": "a", "date": 1715679000}'], str)
    assert reader.warnings() == []
    reader.decode([b'{"text": "a", "date": "01/02/2024"}'], str)
    assert ("no created_at" in reader.warnings()[0], reader.warnings()) == (True, [])


def test_a_misspelt_field_is_reported_once():
    fields = {"id_field": "kye", "time_field": "when", "keep": ("lang,lnag",)}
    reader = decoder.Decoder(PostSettings(**fields))
    assert reader.warnings() == []
    reader.decode([b'{"text": "a", "key": 1, "wen": 1, "lang": "bn"}'], str)
    options = [line.partition(":")[0] for line in reader.warnings()]
    assert (options, reader.warnings()) == (
        ["--id-field kye", "--time-field when", "--keep lnag"],
        [],
    )


@pytest.mark.parametrize(
    "record",
    [
        jetstream(text=WHOLE),
        jetstream(operation="update", text=WHOLE),
        shapes.frame(**jetstream(text=WHOLE)["commit"]),
        {"feed": [{"post": {"uri": shapes.ADDRESS, "record": {"text": WHOLE}}}]},
    ],
)
def test_a_bluesky_post_is_known_by_its_address(record):
    posts = decode(record)
    assert (posts.ids, posts.texts) == ([shapes.ADDRESS], [WHOLE])


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (status('<p>a<br />b</p><p><a href="/t">#<span>c</span></a></p>'), "a\nb\n#c"),
        (status("<p>&lt;3 &amp;amp;</p>"), "&lt;3 &amp;amp;"),
        (status("<p>body</p>", spoiler_text="bad news"), "bad news\nbody"),
        (status("<p>shown</p>", text="source"), "shown"),
        (status("", reblog=status("<p>boosted</p>", uri="other")), "boosted"),
        ({"event": "update", "payload": json.dumps(status("<p>live</p>"))}, "live"),
    ],
)
def test_a_mastodon_status_loses_its_tags_and_keeps_its_entities(record, text):
    posts = decode(record)
    assert (posts.ids, posts.texts) == ([shapes.URI], [text])


def test_a_page_gives_a_post_for_each_member_in_order():
    page = [{"text": "b"}, jetstream("app.bsky.feed.like"), {"id": 7, "text": "c"}, {"text": "d"}]
    posts = decode({"text": "a"}, page, None, {"data": [{"text": "e"}]}, {"id": "", "text": "f"})
    assert posts.texts == list("abcdef")
    assert posts.ids == ["t:0:0", "t:0:1:0", "7", "t:0:1:3", "t:0:3:0", "t:0:4"]
    assert posts.origins == [0, 1, 1, 1, 3, 4]


def test_a_page_with_a_bad_member_is_one_reject_that_names_it():
    posts = decode({"data": [v2(text="fine"), v2(text=5)]})
    assert posts.texts == []
    assert "member 1" in posts.rejects[0].detail


def test_half_an_emoji_in_the_text_does_not_cost_the_post():
    assert decode({"text": "good \ud83d"}).texts == ["good \ufffd"]


def test_limits_are_inclusive():
    padding = MAX_RECORD_BYTES - len(b'{"text":"a"}')
    nested = b'{"text":"c","a":' + b"[" * 256 + b"]" * 256 + b"}"
    posts = decode(
        b'{"text":"a"}' + b" " * padding,
        b'{"text":"a"}' + b" " * (padding + 1),
        {"text": "b" * 32_768},
        nested,
    )
    assert posts.texts == ["a", "b" * 32_768, "c"]
    assert [reject[:2] for reject in posts.rejects] == [(1, "too_large")]


def test_fields_are_found_by_dotted_path():
    posts = decode(
        {"m": {"parts": [{"body": "a"}], "key": 4}},
        [{"m.parts.0.body": "b"}],
        {"delete": {"status": {}}},
        {"text": "elsewhere"},
        text_field="m.parts.0.body",
        id_field="m.key",
    )
    assert (posts.ids, posts.texts) == (["4", "t:0:1:0"], ["a", "b"])
    assert posts.notices == [(2, "delete")]
    assert "m.parts.0.body" in posts.rejects[0].detail


def test_plain_text_is_the_post_itself():
    posts = decode(b'{"text":"a"}', "\ufeffভালো".encode(), b"\xff", b" \n", input_format="text")
    assert (posts.ids, posts.texts) == (["t:0:0", "t:0:1"], ['{"text":"a"}', "ভালো"])
    assert (posts.rejects[0].reason, posts.notices) == ("invalid_utf8", [(3, "keep_alive")])


@pytest.mark.parametrize(
    ("given_time", "expected"),
    [
        ("Wed Apr 06 19:13:37 +0000 2011", "2011-04-06T19:13:37Z"),
        ("Wed Apr 06 19:13:37 +0600 2011", "2011-04-06T19:13:37+06:00"),
        ("2021-04-01T15:52:31.000Z", "2021-04-01T15:52:31.000Z"),
        ("2021-04-01 15:52:31+00:00", "2021-04-01T15:52:31Z"),
        (1302117217, "2011-04-06T19:13:37Z"),
        ("1302117217000", "2011-04-06T19:13:37Z"),
        ("Wed Feb 31 19:13:37 +0000 2011", None),
        ("01/02/2024", None),
        (20240201, "2024-02-01"),
        (20240101120000, "2024-01-01T12:00:00"),
        ("202401011200", "2024-01-01T12:00:00"),
        (2024010112, None),
        ("Tue, 14 May 2024 09:30:00 GMT", "2024-05-14T09:30:00Z"),
        ("Tue, 14 May 2024 09:30:00 +0600", "2024-05-14T09:30:00+06:00"),
        ("4.5.2024 09:30", "2024-05-04T09:30:00"),
        ("May 14, 2024", "2024-05-14"),
        ("01-02-2024", None),
        ("14 May 2024 09:30 PM", None),
        ("2024/05/14 09:30:00 UTC", "2024-05-14T09:30:00Z"),
        pytest.param("2024-01-01T00:00:00." + "1" * 1_000_000, None, id="a million digits"),
        ({"$date": 5}, None),
    ],
)
def test_a_time_comes_out_in_iso_8601_or_not_at_all(given_time, expected):
    posts = decode({"text": "a", "created_at": given_time})
    assert (posts.texts, posts.times or [None]) == (["a"], [expected])


@pytest.mark.parametrize("after", [v1(text="a"), None], ids=["skimmed", "parsed"])
def test_kept_fields_keep_their_nesting_and_values(after):
    posts = decode(
        v1(text="a"),
        {"data": v2(text="b", lang="bn"), "rules": [{"tag": "x\ny"}]},
        {"text": "c", "lang": "x" * MAX_SOURCE_BYTES},
        keep=("user.screen_name, lang", "rules,rules.0,absent.x"),
        after=after,
    )
    assert [json.loads(bytes(source)) for source in posts.sources] == [
        {"user": {"screen_name": "example"}},
        {"lang": "bn", "rules": [{"tag": "x\ny"}]},
    ]
    assert [reject[:2] for reject in posts.rejects] == [(2, "too_large")]


@pytest.mark.parametrize("after", [v1(text="a"), None], ids=["skimmed", "parsed"])
def test_a_star_keeps_the_whole_record_or_member_on_one_line(after):
    records = [v1(text="a"), v1(text="b"), shapes.connect({"text": "c"}), {"text": "d"}]
    indented = json.dumps(records[1], indent=1).encode()
    posts = decode(
        records[0], indented, records[2], {"data": records[3:]}, keep=("*",), after=after
    )
    assert [json.loads(bytes(source)) for source in posts.sources] == records
    assert not any(b"\n" in bytes(source) for source in posts.sources)
    assert list(map(decoder.kept_text, records)) == list("abcd")


@pytest.mark.parametrize(
    "record",
    [
        lambda: {"data": [{"text": "a"}] * 12_000, "meta": "x" * 100_000},
        lambda: [[{"text": "a"}] * 60_000] * 2,
        lambda: b"[" + b"{}," * 1_100_000 + b"{}]",
    ],
    ids=["a kept field for each member", "members", "values"],
)
def test_a_page_cannot_grow_far_past_its_bytes(record):
    assert decode(record(), keep=("meta",)).rejects[0].reason == "too_large"


NAMES = """id id_str text full_text created_at data includes tweets extended_tweet note_tweet type
    retweeted_status referenced_tweets uri content spoiler_text account reblog did commit record
    delete statuses event payload body Text message visibility replies comments after op""".split()  # noqa: SIM905
LEAVES = st.sampled_from([None, True, 0, 7, 1.5, 1302117217, "", "a", "b", "retweeted", "\ud83d"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4)
    ),
    max_leaves=8,
)
POSTS = [*shapes.TWEETS.values(), *shapes.SOURCES.values(), status("a"), jetstream(text="a")]
KNOWN = [*POSTS, *(record for record, _ in shapes.NOTICES + shapes.REJECTS)]
RECORDS = st.one_of(
    st.sampled_from(KNOWN),
    st.builds(
        lambda base, changes: base | changes,
        st.sampled_from([{}, *(record for record in KNOWN if isinstance(record, dict))]),
        st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=3),
    ),
    st.sampled_from([b'{"text":"', b'"}', b'{"text":"a"},{"text":"b"}', b"[", b"]", b","]),
    st.binary(max_size=8),
)


def outcomes(posts, size):
    """What became of each record, with its place left out of its ids."""
    found = [[] for _ in range(size)]
    times = posts.times or [None] * len(posts.ids)
    sources = [source and json.loads(bytes(source)) for source in posts.sources]
    for origin, id_, *rest in zip(
        posts.origins, posts.ids, posts.texts, times, sources, strict=True
    ):
        found[origin].append((id_.replace(f"t:0:{origin}", "place"), *rest))
    for index, *reason in posts.notices + posts.rejects:
        assert not found[index]
        found[index] = reason
    assert all(found)
    return found


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(RECORDS, max_size=6),
    st.sampled_from([(), ("id", "data.text"), ("*",)]),
    st.sampled_from([v1(text="a"), {"data": v2(text="a")}]) | st.sampled_from(POSTS),
)
def test_a_record_is_read_the_same_in_any_batch_and_whether_skimmed_or_not(records, keep, after):
    together = outcomes(decode(*records, keep=keep, after=after), len(records))
    padded = [value and value + b" " * 1000 for value in map(shapes.encode, records)]
    assert together == [outcomes(decode(each, keep=keep), 1)[0] for each in padded]
