"""What is stored in Kafka, and must stay readable: dead letters and replay's progress."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError
from motamot.kafka.batch import RawRecord
from motamot.kafka.broker import CommittedOffset, Position
from motamot.kafka.cluster import TopicLimits
from motamot.service.dead_letters import PREFIX, DeadLetter, decode, encode
from motamot.tools.replay_progress import ReplayProgress

POSITION = Position("tweets.raw", 3, 42)
ORIGINAL = RawRecord(b"key", b"{broken", [("trace", b"1")])
VERSION_1 = [
    ("motamot.dead.version", b"1"),
    ("motamot.dead.reason", b"invalid_json"),
    ("motamot.dead.detail", b"it is cut off"),
    ("motamot.dead.topic", b"tweets.raw"),
    ("motamot.dead.partition", b"3"),
    ("motamot.dead.offset", b"42"),
]


def test_version_1_of_a_dead_letter():
    stored = RawRecord(b"key", b"{broken", [("trace", b"1"), *VERSION_1])
    assert encode(ORIGINAL, POSITION, "invalid_json", "it is cut off", TopicLimits(1000)) == stored
    assert decode(stored) == DeadLetter("invalid_json", POSITION, ORIGINAL, None)


def test_version_1_of_a_pointer():
    stored = RawRecord(b"tweets.raw:3:42", b"", [*VERSION_1, ("motamot.dead.pointer", b"206a5678")])
    assert encode(ORIGINAL, POSITION, "invalid_json", "it is cut off", TopicLimits(0)) == stored
    assert decode(stored) == DeadLetter("invalid_json", POSITION, None, "206a5678")


@pytest.mark.parametrize(
    "headers", [[], [("motamot.dead.version", b"2"), *VERSION_1[1:]], VERSION_1[:-1]]
)
def test_what_is_not_a_known_dead_letter_is_not_decoded(headers):
    assert decode(RawRecord(None, b"x", headers)) is None


maybe_bytes = st.none() | st.binary(max_size=5)
names = st.sampled_from(
    [name for name, _ in VERSION_1] + [PREFIX + "pointer", PREFIX + "key", "other"]
)


@settings(derandomize=True, deadline=None)
@given(
    st.builds(RawRecord, maybe_bytes, st.binary(), st.lists(st.tuples(names, maybe_bytes))),
    st.booleans(),
)
def test_no_header_of_the_original_can_change_what_a_letter_says(original, compacted):
    letter = encode(original, POSITION, "bad_id", "", TopicLimits(compacted=compacted))
    assert decode(letter) == DeadLetter("bad_id", POSITION, original, None)


def test_version_1_of_replays_progress():
    stored = CommittedOffset(2, '{"version":1,"replayed":{"bad_id":9}}')
    progress = ReplayProgress(CommittedOffset(0))
    progress.pass_over(2)
    assert progress.commit(9, ["bad_id"]) == stored
    assert [ReplayProgress(stored).is_replayed("bad_id", offset) for offset in (8, 9)] == [
        True,
        False,
    ]
    assert ReplayProgress(stored._replace(metadata=stored.metadata + "}\ufffd")).is_replayed(
        "bad_id", 8
    )
    with pytest.raises(MotamotError, match="newer release"):
        ReplayProgress(CommittedOffset(2, '{"version":2}'))


@settings(derandomize=True, deadline=None)
@given(
    st.text("abc", max_size=12),
    st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.integers(0, 12))),
)
def test_any_series_of_partial_replays_sends_each_letter_once(letters, runs):
    commit, sent = CommittedOffset(0), []
    for reasons, stop in [*runs, (set("abc"), len(letters))]:
        progress, stop = ReplayProgress(commit), max(min(stop, len(letters)), commit.offset)
        for offset in range(commit.offset, stop):
            if progress.is_replayed(letters[offset], offset):
                continue
            if letters[offset] in reasons:
                sent.append(offset)
            else:
                progress.pass_over(offset)
        commit = progress.commit(stop, reasons)
    assert sorted(sent) == list(range(len(letters)))
    assert commit.offset == len(letters)
