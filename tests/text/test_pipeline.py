import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.errors import MotamotError
from motamot.text.limits import MAX_POST_CHARACTERS
from motamot.text.pipeline import CHARACTERS_A_SLICE, Pipeline, TextSettings, slices
from motamot.text.token_table import RESERVED, WordLists

LISTS = WordLists(
    vocabulary=["good", "not", "is", "so", "ভালো", "না", ".", "😀"],
    names=["acme", "globex"],
    lexicon={
        "GOOD": "positive",
        "ভাল\u09c7\u09be": "positive",
        "so so": "neutral",
        "not so good": "negative",
        "dire": "negative",
    },
)


def read(text, **choices):
    ids = Pipeline(TextSettings(**choices), LISTS).encode([text]).ids
    return " ".join([*RESERVED, *LISTS.vocabulary][id_] for id_ in ids if id_)


def negated(text, scope="clause"):
    pipeline = Pipeline(TextSettings(negation=scope), WordLists())
    tokens = pipeline.tokeniser.split([text])
    encoded = pipeline.encode_tokens(tokens)
    return " ".join(tokens.spellings()[token] for token in encoded.sources[encoded.negated])


def test_a_tag_follows_each_listed_word_however_the_list_spells_it():
    assert read("is good ভালো") == "is good <positive> ভালো <positive>"


def test_a_phrase_has_one_tag_in_place_of_its_words():
    assert read("not so good") == "not so good <negative>"
    assert read("so so . so good") == "so so <neutral> . so good <positive>"


def test_a_phrase_does_not_span_two_posts():
    assert (
        RESERVED.index("<neutral>") not in Pipeline(TextSettings(), LISTS).encode(["so", "so"]).ids
    )


def test_rare_words_are_read_from_pieces_or_else_dropped():
    assert read("is zzxq dire 🦖 42") == "is <unknown> <unknown> <negative>"
    assert read("is zzxq dire", piece_bits=0) == "is <negative>"


def test_words_with_one_stem_share_pieces():
    first, second, other = Pipeline(TextSettings(), LISTS).encode(["খাবারটা খাবারের বিদ্যুৎ"]).pieces.T
    assert len(set(first) & set(second)) >= 4
    assert not set(first) & set(other)


def test_names_all_read_alike():
    assert read("acme is Globex") == "<name> is <name>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it is not very good. fine", "very good"),
        ("I don’t like it but fine", "like it"),
        ("never one two three four", "one two three"),
        ("বেশ।খাবার ভালো না তবে সস্তা", "খাবার ভালো"),
        ("কাজটা ভালো হয়নি", "কাজটা ভালো"),
        ("সহ্য করতে পারিনা", "সহ্য করতে"),
        ("sound valo na", "sound valo"),
        ("ভালো পানি", ""),
        ("ভালো ঘটনা", ""),
        ("ভয়ংকর করোনা", ""),
        ("আমি জানি", ""),
    ],
)
def test_negation_reaches_its_own_side_of_its_clause(text, expected):
    assert negated(text) == expected


def test_the_svm_papers_negation_marks_its_whole_sentence():
    assert negated("fine. it is not good, sadly|next", "sentence") == "it is good sadly"
    assert negated("it is not good", "none") == ""


def test_terms_count_once_a_post_and_tell_negated_words_apart():
    encoded = Pipeline(TextSettings(), LISTS).encode(["is is not is", "", "is"])
    posts, terms = encoded.term_posts, encoded.term_ids
    is_, not_ = (2 * (len(RESERVED) + LISTS.vocabulary.index(word)) for word in ("is", "not"))
    assert sorted(zip(posts, terms, strict=True)) == [(0, not_), (0, is_), (0, is_ + 1), (2, is_)]


def test_a_post_is_foreign_when_much_of_it_is_in_an_unseen_script():
    pipeline = Pipeline(TextSettings(scripts=("BENGALI", "LATIN")), LISTS)
    texts = ["आज मौसम good", "ভালো good ভালো मौसम", "", "😀"]
    assert pipeline.encode(texts).foreign.tolist() == [True, False, False, False]


def test_a_post_past_the_limit_is_refused_by_its_place():
    assert list(slices(["a" * MAX_POST_CHARACTERS]))
    with pytest.raises(MotamotError, match="post 2 of the batch has 32,769 characters"):
        list(slices(["", "a" * (MAX_POST_CHARACTERS + 1)]))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, MAX_POST_CHARACTERS), max_size=30))
def test_slices_keep_every_post_in_order_and_stay_small(lengths):
    texts = ["a" * length for length in lengths]
    parts = list(slices(texts))
    assert [text for part in parts for text in part] == texts
    assert max(sum(map(len, part)) for part in parts) <= CHARACTERS_A_SLICE + MAX_POST_CHARACTERS
