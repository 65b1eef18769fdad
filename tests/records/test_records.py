import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.records.limits import MAX_RECORD_BYTES, MAX_SOURCE_BYTES
from tests.records import shapes
from tests.records.shapes import BIG_ID, WHOLE, decode, jetstream, status, v1, v2


@pytest.mark.parametrize("with_fields", [False, True], ids=["skimmed", "parsed"])
@pytest.mark.parametrize("shape", shapes.TWEETS)
def test_a_tweet_gives_its_whole_text_and_exact_id(shape, with_fields):
    posts = decode(shapes.TWEETS[shape], with_fields=with_fields)
    assert (posts.ids, posts.texts) == ([str(BIG_ID)], [WHOLE])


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
    detail = decode({"body": "x"}).rejects[0].detail
    assert all(flag in detail for flag in ("--text-field", "--id-field", "--input-format text"))


@pytest.mark.parametrize(
    "record",
    [
        jetstream(text=WHOLE),
        jetstream(operation="update", text=WHOLE),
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
        (20240201, None),
        ({"$date": 5}, None),
    ],
)
def test_a_time_comes_out_in_iso_8601_or_not_at_all(given_time, expected):
    posts = decode({"text": "a", "created_at": given_time})
    assert (posts.texts, posts.times or [None]) == (["a"], [expected])


@pytest.mark.parametrize("with_fields", [False, True], ids=["skimmed", "parsed"])
def test_kept_fields_keep_their_nesting_and_values(with_fields):
    posts = decode(
        v1(text="a"),
        {"data": v2(text="b", lang="bn"), "rules": [{"tag": "x\ny"}]},
        {"text": "c", "lang": "x" * MAX_SOURCE_BYTES},
        keep=("user.screen_name, lang", "rules,rules.0,absent.x"),
        with_fields=with_fields,
    )
    assert [json.loads(bytes(source)) for source in posts.sources] == [
        {"user": {"screen_name": "example"}},
        {"lang": "bn", "rules": [{"tag": "x\ny"}]},
    ]
    assert [reject[:2] for reject in posts.rejects] == [(2, "too_large")]


NAMES = """id id_str text full_text created_at data includes tweets extended_tweet note_tweet type
    retweeted_status referenced_tweets uri content spoiler_text account reblog did commit record
    delete statuses event payload""".split()  # noqa: SIM905
LEAVES = st.sampled_from([None, True, 0, 7, 1.5, 1302117217, "", "a", "b", "retweeted", "\ud83d"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4)
    ),
    max_leaves=8,
)
KNOWN = [*shapes.TWEETS.values(), *(record for record, _ in shapes.NOTICES + shapes.REJECTS)]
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
    for origin, id_, *rest in zip(
        posts.origins, posts.ids, posts.texts, times, posts.sources, strict=True
    ):
        found[origin].append((id_.replace(f"t:0:{origin}", "place"), *rest))
    for index, *reason in posts.notices + posts.rejects:
        assert not found[index]
        found[index] = reason
    assert all(found)
    return found


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(RECORDS, max_size=6), st.sampled_from([(), ("id", "data.text")]))
def test_a_record_is_read_the_same_in_any_batch_and_on_either_path(records, keep):
    together = outcomes(decode(*records, keep=keep), len(records))
    alone = [outcomes(decode(each, keep=keep, with_fields=True), 1)[0] for each in records]
    assert together == alone
