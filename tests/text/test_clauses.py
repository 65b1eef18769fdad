from unittest import mock

import numpy as np
import pytest

from motamot.text import clauses, encoding, negation
from motamot.text.characters import HANDLE
from motamot.text.pipeline import Pipeline, TextSettings
from motamot.text.token_table import PAD, WordLists

LISTS = WordLists([*".,?!😀", "3", "5"], lexicon={"good": "positive"}, roles=negation.full_roles())
PIPELINE = Pipeline(TextSettings(), LISTS)


def cut(text):
    """Each clause's words, and its flags."""
    tokens = PIPELINE.tokeniser.split([text])
    with mock.patch.object(encoding, "encode", wraps=encoding.encode) as encode:
        encoded = PIPELINE.encode_tokens(tokens)
    # Only the kernel's working space numbers the clauses.
    words = encode.call_args.args[2][: len(tokens.rows) - 2 - (tokens.kinds == HANDLE).sum()]
    flags = dict(zip(encoded.sources[1:-1], encoded.contexts[1:-1] % clauses.NEGATED, strict=True))
    read, spellings = words[np.isin(words["source"], list(flags))], tokens.spellings()
    return [
        (" ".join(spellings[at] for at in sources), flags[sources[0]])
        for sources in (read["source"][read["clause"] == n] for n in np.unique(read["clause"]))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good, cheap. buy it", "good ,|cheap .|buy it"),
        ("good\ncheap; fast: new - yes — sure", "good|cheap|fast|new|yes|sure"),
        ("a well-known 3.5 at 3:5, -5", "a well known 3 . 5 at 3 5 ,|5"),
        ("good 😀, 😀 next\n😀 more. 😀 last", "good 😀 , 😀|next 😀|more .|😀 last"),
        ("good but slow", "good|but slow"),
        ("ভালো কিন্তু দামি", "ভালো|কিন্তু দামি"),
        ("valo kinto dami", "valo|kinto dami"),
        ("খুব ভালো কিন্তু!", "খুব ভালো কিন্তু !"),
        ("cheap yet good", "cheap|yet good"),
        ("not here yet so sad", "not here yet so sad"),
        ("good even though slow", "good|even though slow"),
        ("nothing but trouble", "nothing but trouble"),
        ("দাম বেশি হলেও ভালো", "দাম বেশি হলেও|ভালো"),
        ("dam beshi holeo, valo", "dam beshi holeo ,|valo"),
        (", . 42 🦖 - good", ", .|good"),
        ("42\n\n7", ""),
        ("bad\n@shop good", "bad|good"),
    ],
)
def test_where_clauses_end(text, expected):
    assert "|".join(words for words, _ in cut(text)) == expected


@pytest.mark.parametrize(
    ("flag", "text", "expected"),
    [
        (clauses.BEFORE_CONTRAST, "a, b but c, d but e. f", "111100"),
        (clauses.AFTER_CONTRAST, "a, b but c, d but e. f", "000011"),
        (clauses.AFTER_CONTRAST, "a, b", "00"),
        (clauses.AFTER_CONTRAST, "pricey. good though", "01"),
        (clauses.CONCESSIVE, "although a, b despite c", "101"),
        (clauses.CONCESSIVE, "দাম থাকলেও ভালো", "10"),
        (clauses.IN_QUESTION, "a. b, c?! d", "0110"),
        (clauses.IN_FIRST_SENTENCE, "a, b. c\nd", "1100"),
        (clauses.IN_LAST_SENTENCE, "a. b\nc, d. 🦖", "0011"),
        (clauses.HOLDS_NEGATION, "a, not b, হয়নি, not only c", "0110"),
    ],
)
def test_flags(flag, text, expected):
    assert "".join(str(int(flags & flag > 0)) for _, flags in cut(text)) == expected


def test_each_id_of_a_batch_has_its_own_context():
    encoded = PIPELINE.encode(["not good, a", "", "b"])
    assert encoded.lengths.tolist() == [5, 0, 1]
    assert encoded.contexts.tolist() == [0, 112, 240, 240, 112, 48, 0, 0, 48, 0]
    assert not encoded.contexts[encoded.ids == PAD].any()


def test_the_full_list_keeps_every_role_of_the_first():
    assert negation.roles().items() <= negation.full_roles().items()
