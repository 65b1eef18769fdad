import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.cli.main import motamot
from motamot.errors import MotamotError
from motamot.files.corpus import read_corpus
from motamot.tools.suggest import suggest

CLASSIFIER = Classifier.load()
SURE = [f"I love this wonderful {thing}, excellent!" for thing in ("soup", "film", "song", "shop")]
WORDS = ["good", "awful", "soup", "ভালো", "না", "zibber", "@example", "आज", "SOUP"]


def run(*arguments):
    return CliRunner().invoke(motamot, ["suggest", *map(str, arguments)], catch_exceptions=False)


def test_a_new_word_that_many_posts_use_comes_before_what_the_model_is_sure_of():
    slang = [f"the {thing} was so zibber" for thing in ("soup", "film", "song", "shop")]
    texts = SURE + slang
    assert texts[suggest(CLASSIFIER, texts, 1)[0]] in slang


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join), max_size=20),
    st.integers(1, 25),
)
def test_picks_are_distinct_readable_and_as_many_as_can_be(texts, count):
    words = [tuple(each) for each in CLASSIFIER.pipeline.tokeniser.words(texts)]
    readable = np.array([result.label is not None for result in CLASSIFIER.classify(texts)], bool)
    picked = suggest(CLASSIFIER, texts, count)
    assert readable[picked].all()
    distinct = {words[index] for index in np.flatnonzero(readable)}
    assert len({words[index] for index in picked}) == len(picked) == min(count, len(distinct))


def test_a_partly_filled_sheet_reads_back_and_is_never_overwritten(tmp_path):
    source, sheet = tmp_path / "posts.txt", tmp_path / "to-label.xlsx"
    source.write_text("\n".join([*SURE, "=the soup was cold"]))
    run(source, "-o", sheet)
    book = openpyxl.load_workbook(sheet)
    rows = list(book.active.iter_rows(min_row=2, max_col=2))
    assert {text.data_type for text, _ in rows} == {"s"}
    rows[0][1].value, rows[2][1].value = "Negative", "positive"
    book.save(sheet)
    corpus = read_corpus([sheet])
    assert corpus.texts == [rows[0][0].value, rows[2][0].value]
    assert corpus.labels == ["negative", "positive"]
    with pytest.raises(MotamotError, match="may hold somebody's labels"):
        run(source, "-o", sheet)
    with pytest.raises(MotamotError, match="no post left"):
        run(source, "-o", tmp_path / "next.csv", "--exclude", sheet)
