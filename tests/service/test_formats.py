"""What is stored in Kafka, and must stay readable: dead letters and replay's progress."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError
from motamot.kafka.broker import CommittedOffset
from motamot.service.dead_letters import PREFIX, Letter, Opened, Source, seal, unseal
from motamot.tools.replay_progress import Progress

SOURCE = Source("tweets.raw", 3, 42)
ORIGINAL = Letter(b"key", b"{broken", [("trace", b"1")])
VERSION_1 = [
    ("motamot.dead.version", b"1"),
    ("motamot.dead.reason", b"invalid_json"),
    ("motamot.dead.detail", b"it is cut off"),
    ("motamot.dead.topic", b"tweets.raw"),
    ("motamot.dead.partition", b"3"),
    ("motamot.dead.offset", b"42"),
]


def test_version_1_of_a_dead_letter():
    stored = Letter(b"key", b"{broken", [("trace", b"1"), *VERSION_1])
    assert seal(ORIGINAL, SOURCE, "invalid_json", "it is cut off", room=1000) == stored
    assert unseal(stored) == Opened("invalid_json", SOURCE, ORIGINAL, None)


def test_version_1_of_a_pointer():
    stored = Letter(b"tweets.raw:3:42", b"", [*VERSION_1, ("motamot.dead.pointer", b"206a5678")])
    assert seal(ORIGINAL, SOURCE, "invalid_json", "it is cut off", room=0) == stored
    assert unseal(stored) == Opened("invalid_json", SOURCE, None, "206a5678")


@pytest.mark.parametrize(
    "headers", [[], [("motamot.dead.version", b"2"), *VERSION_1[1:]], VERSION_1[:-1]]
)
def test_what_is_not_a_known_dead_letter_is_not_opened(headers):
    assert unseal(Letter(None, b"x", headers)) is None


maybe_bytes = st.none() | st.binary(max_size=5)
names = st.sampled_from([name for name, _ in VERSION_1] + [PREFIX + "pointer", "other"])


@settings(derandomize=True, deadline=None)
@given(st.builds(Letter, maybe_bytes, st.binary(), st.lists(st.tuples(names, maybe_bytes))))
def test_no_header_of_the_original_can_change_what_a_letter_says(original):
    letter = seal(original, SOURCE, "bad_id", "", room=10**6)
    assert unseal(letter) == Opened("bad_id", SOURCE, original, None)


def test_version_1_of_replays_progress():
    stored = CommittedOffset(2, '{"version":1,"replayed":{"bad_id":9}}')
    progress = Progress(CommittedOffset(0))
    progress.pass_over(2)
    assert progress.mark(9, ["bad_id"]) == stored
    assert [Progress(stored).is_replayed("bad_id", offset) for offset in (8, 9)] == [True, False]
    with pytest.raises(MotamotError, match="newer release"):
        Progress(CommittedOffset(2, '{"version":2}'))


@settings(derandomize=True, deadline=None)
@given(
    st.text("abc", max_size=12),
    st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.integers(0, 12))),
)
def test_any_series_of_partial_replays_sends_each_letter_once(letters, runs):
    mark, sent = CommittedOffset(0), []
    for reasons, stop in [*runs, (set("abc"), len(letters))]:
        progress, stop = Progress(mark), max(min(stop, len(letters)), mark.offset)
        for offset in range(mark.offset, stop):
            if progress.is_replayed(letters[offset], offset):
                continue
            if letters[offset] in reasons:
                sent.append(offset)
            else:
                progress.pass_over(offset)
        mark = progress.mark(stop, reasons)
    assert sorted(sent) == list(range(len(letters)))
    assert mark.offset == len(letters)
