import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.text.emoticons import EMOTICONS
from motamot.text.tokeniser import Tokeniser

TOKENISER = Tokeniser()
AWKWARD = ["\0", " ", "\n", ":", ")", "-", "_", "'", "&", "#0;", "&#0;", "amp;", "@", "http://"]
AWKWARD += ["www.", "\u200d", "ত্", "ে", "া", "য", "়", "\ud83d", "😀", "a", "d", "<", "3", "।"]
POSTS = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(AWKWARD), max_size=9).map("".join))
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def words(text):
    return TOKENISER.words([text])[0]


def test_vowel_signs_stay_inside_their_word():
    assert words("খুব ভালো লেগেছে") == ["খুব", "ভালো", "লেগেছে"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("হ\u09df", "হ\u09af\u09bc"),
        ("ব\u09dc", "ব\u09a1\u09bc"),
        ("ভাল\u09cb", "ভাল\u09c7\u09be"),
        ("ন\u09ccকা", "ন\u09c7\u09d7কা"),
        ("হঠা\u09ce", "হঠা\u09a4\u09cd\u200d"),
        ("আমি", "অামি"),
        ("café", "CAFE\u0301"),
        ("good", "𝐠𝐨𝐨𝐝"),
        ("don't", "don’t"),
        ("soo", "soooooo"),
    ],
)
def test_two_spellings_of_a_word_are_one_token(one, other):
    assert words(one) == words(other) == [one]


@pytest.mark.parametrize("invisible", ["\u200c", "\u200d", "\ufeff", "\u00ad", "\u200b"])
def test_invisible_characters_change_nothing(invisible):
    assert words(invisible.join("খুব ভাল\u09c7\u09be good :)")) == ["খুব", "ভালো", "good", "🙂"]
    assert words(invisible * 5 + "\u00a0") == []


@pytest.mark.parametrize("stop", "।॥৷|.")
def test_a_sentence_end_needs_no_space(stop):
    assert words(f"ভালো{stop}খারাপ") == ["ভালো", ".", "খারাপ"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("👍🏽", ["👍"]),
        ("❤️❤️❤️❤️", ["❤", "❤"]),
        ("good😀😡", ["good", "😀", "😡"]),
        ("👨‍👩‍👧", ["👨", "👩", "👧"]),
        ("🇧🇩", ["🇧", "🇩"]),
        ("nice:))))", ["nice", "🙂"]),
        ("note:price <30", ["note", "price", "30"]),
    ],
)
def test_emoji_and_emoticons_are_tokens(text, expected):
    assert words(text) == expected


def test_every_emoticon_reads_as_its_emoji():
    for emoji, faces in EMOTICONS.items():
        for face in faces.split():
            assert words(f"a {face.upper()} b") == ["a", emoji, "b"]


def test_entities_are_decoded_once():
    assert words("&lt;3 &amp; &#x1F600;") == ["❤", "😀"]
    assert words("&amp;lt;3") == ["lt", "3"]
    assert words("R&region") == ["r", "region"]


def test_links_and_mentions_are_dropped_and_their_neighbours_kept():
    text = "@example দেখুনhttps://example.org/a?b=:)ভালো www.example.org awww.nice #great"
    assert words(text) == ["দেখুন", "ভালো", "aww", ".", "nice", "great"]


def test_floods_make_few_tokens():
    assert words("😡" * 30_000) == ["😡", "😡"]
    assert words("ab" * 15_000) == ["ab" * 15_000]


def test_the_papers_cleaning_removes_only_its_own_list():
    assert Tokeniser("paper").words(["Good :) day, #1? @example"]) == [
        ["good", "day", "#1?", "example"]
    ]


@seeded
@given(st.lists(POSTS, max_size=6), st.sampled_from([TOKENISER, Tokeniser("paper")]))
def test_no_text_can_reach_into_its_neighbour(texts, tokeniser):
    assert tokeniser.words(texts) == [tokeniser.words([text])[0] for text in texts]


@seeded
@given(st.lists(st.sampled_from(["কো", "নৌ", "\u09df", "\u09dcি", "কে", "মা", "é", "Ñ", " "])))
def test_unicode_normal_forms_give_the_same_tokens(letters):
    text = "".join(letters)
    assert words(unicodedata.normalize("NFD", text)) == words(text)
    assert words(unicodedata.normalize("NFC", text)) == words(text)


@seeded
@given(st.lists(POSTS, max_size=6))
def test_tokens_share_a_hash_exactly_when_they_are_spelled_alike(texts):
    tokens = TOKENISER.split(texts + texts[::-1])
    pairs = set(zip(tokens.spellings(), tokens.rows["hash"].tolist(), strict=True))
    assert len(pairs) == len({spelling for spelling, _ in pairs}) == len({h for _, h in pairs})
