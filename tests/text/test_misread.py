"""Text as people and their tools really write it."""

import hashlib

import pytest

from motamot.text import negation
from motamot.text.pipeline import Pipeline, TextSettings
from motamot.text.token_table import RESERVED, UNKNOWN, WordLists
from motamot.text.tokeniser import Tokeniser

VOCABULARY = ["not", "no", "happy", "great", "service", "delays", "ভালো", "না", "দাম", "app"]
PIPELINE = Pipeline(TextSettings(), WordLists(VOCABULARY, lexicon={"no service": "negative"}))


def words(text):
    return " ".join(Tokeniser().words([text])[0])


def read(text):
    encoded = PIPELINE.encode([text])
    spelled = [[*RESERVED, *VOCABULARY][id_] for id_ in encoded.ids]
    return " ".join("~" * (at in encoded.negated) + word for at, word in enumerate(spelled))[6:-6]


@pytest.mark.parametrize(
    "mark", ["\n", "\r\n", "\\n", "\u2028", "; ", ": ", " - ", "--", "—", " – "]
)
def test_negation_and_phrases_stop_at_a_break(mark):
    assert read(f"No delays{mark}great service") == "no ~delays great service"
    assert read(f"ভালো{mark}দাম না") == "ভালো ~দাম না"
    assert read(f"no{mark}service") == "no service"


def test_a_hyphen_in_a_word_is_no_break():
    assert read("not great-service") == "not ~great ~service"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("is\\nnot\\n\\ngood\\r\\nok review:\\nfine", "is not good ok review fine"),
        ("left\\right", "left right"),
        ("see Https://Example.org/A HTTP://x.y Www.Example.org now", "see now"),
        ("in <3 hours, <3% or <3.5 <3 দিন", "in 3 hours , 3 or 3 . 5 3 দিন"),
        ("I <3 hot days <3", "i ❤ hot days ❤"),
        ("Menu:(rice", "menu rice"),
        ("Menu :(rice, dal) x=(a) Note:*terms C:\\Users", "menu rice , dal x a note terms c users"),
        (
            "so sad :(why :) bad:( ok:)thanks @shop:(no",
            "so sad 🙁 why 🙂 bad 🙁 ok 🙂 thanks 🙁 no",
        ),
        ("#NotHappy #ILoveIt #USAToday #not_Good", "not happy i love it usa today not good"),
        ("#iPhone #bKash #MPs #WOW NotHappy", "iphone bkash mps wow nothappy"),
        ("[deleted]", ""),
        (" [Removed] ", ""),
        ("[ Removed by Reddit ]", ""),
        ("[deleted scenes] deleted", "deleted scenes deleted"),
    ],
)
def test_markup_is_read_as_meant(text, expected):
    assert words(text) == expected


def test_a_hashtag_keeps_its_negation_to_itself():
    assert read("#NotHappy great") == read("#nothappy great") == "not ~happy great"
    assert read("দাম #ভালো_না") == "দাম ~ভালো না"
    assert read("nothappy #happy") == "<unknown> happy"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ভােলা", "ভালো"),
        ("েদেশর িপ্রয় েলাক", "দেশের প্রিয় লোক"),
        ("আিম েসটা কের েদখলাম", "আমি সেটা করে দেখলাম"),
        ("বাি\u09a1\u09bc", "বা\u09dcি"),
        ("খুব ভাল\u09be\u09c7 ল\u09be\u09c7ক", "খুব ভালো লোক"),
        ("দেশের িদন খবরের কাগজে", "দেশের দিন খবরের কাগজে"),
        ("বিষয়ঃ দামঃ৫০০ ঠিকানাঃঢাকা ১০ঃ৩০", "বিষয়: দাম:৫০০ ঠিকানা:ঢাকা ১০:৩০"),
        ("ভালো ঃ) (বিষয়ঃ)", "ভালো :) বিষয়"),
    ],
)
def test_bengali_as_keyboards_give_it(typed, meant):
    assert words(typed) == words(meant)


def test_a_visarga_that_belongs_stays():
    text = "দুঃখ ছিঃ ছিঃছিঃ মোঃ অতঃপর অন্তঃসত্ত্বা সুখদুঃখ"
    assert words(text) == text


def test_an_old_vocabularys_misspelling_does_not_take_a_words_id():
    pipeline = Pipeline(TextSettings(), WordLists(["দাম", "দামঃ", "েদশ"]))
    assert pipeline.encode(["দাম দামঃ দেশ"]).ids[1:-1].tolist() == [6, 6, UNKNOWN]


@pytest.mark.parametrize(
    "text", ["à¦\x96à§\x81à¦¬", "Lye fv‡jv", "\\u0996\\u09c1", "b'\\xe0\\xa6'"]
)
def test_damaged_bengali_gives_the_language_gate_words_to_see(text):
    assert PIPELINE.encode([text]).unknown_words >= 2


def test_the_first_list_of_roles_never_changes():
    listed = repr(sorted(negation.roles().items())).encode()
    assert hashlib.sha256(listed).hexdigest()[:12] == "d465260a31cc"
