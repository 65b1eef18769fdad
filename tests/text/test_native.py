import dataclasses
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from motamot.text import native, negation
from motamot.text.pipeline import Pipeline, TextSettings
from motamot.text.token_table import WordLists
from tests.interpreted import interpreted

LISTS = WordLists(
    ["aa", "bb", "a", "not", ".", "😀"],
    lexicon={"aa": "positive", "bb": "negative", "a not a": "neutral"},
    roles=negation.full_roles(),
)
PIPELINES = [
    Pipeline(TextSettings(), LISTS),
    Pipeline(TextSettings(cleaning="paper", negation="sentence", piece_bits=0, padding=3), LISTS),
]
PARTS = [*" \n:)(-^'@#_.,?\\[<3aAnকােি্ঃ\u09bc\u200d\0😀", "@a", "#aabb", "http://", "www.", "ত্"]
PARTS += [" not ", " but ", " yet ", " না ", " though ", " হলেও ", "[deleted]", "<3 h", "\ud83d"]
POSTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=4)


def columns(encoded):
    return [np.asarray(column).tolist() for column in dataclasses.astuple(encoded)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(POSTS, st.sampled_from(PIPELINES))
@example(["@a" * 40 + "@A" * 40], PIPELINES[0])
@example(["#aabb" * 40], PIPELINES[0])
@example(["#aabb aa " * 1000], PIPELINES[0])
@example(["কে্" * 9 + "ক্"], PIPELINES[0])
def test_machine_code_agrees_with_python_which_checks_each_index(texts, pipeline):
    compiled = pipeline.encode(texts)
    with interpreted():
        assert columns(pipeline.encode(texts)) == columns(compiled)
    assert compiled.contexts.max() < 256


def test_threads_may_share_a_pipeline():
    batches = [[f"not aa {chr(0x4E00 + 50 * n + k)} bb" for k in range(50)] for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        together = list(map(columns, pool.map(PIPELINES[0].encode, batches)))
    assert together == [columns(PIPELINES[0].encode(batch)) for batch in batches]


def test_a_later_process_needs_neither_numba_nor_a_compile():
    program = (
        "import sys; from motamot.text import native, tokeniser; del native._compile;"
        "print(tokeniser.Tokeniser().words(['Hi']), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[['hi']] False"


@pytest.fixture
def compiles(monkeypatch):
    asked = []
    monkeypatch.setattr(native, "_compile", lambda package: asked.append(package) or b"code")
    return asked


def test_code_is_kept_in_the_first_folder_that_takes_it(tmp_path, monkeypatch, compiles):
    (tmp_path / "file").touch()
    paths = [tmp_path / "file" / "a.bin", tmp_path / "cache" / "a.bin"]
    monkeypatch.setattr(native, "_cache_paths", lambda _: paths)
    assert native._object_code("motamot.text") == native._object_code("motamot.text") == b"code"
    assert len(compiles) == 1
    paths[1].write_bytes(paths[1].read_bytes()[:-1])
    assert native._object_code("motamot.text") == b"code"
    assert len(compiles) == 2


def test_with_nowhere_to_write_it_runs_and_says_how_to_start_faster(
    tmp_path, monkeypatch, compiles, caplog
):
    (tmp_path / "file").touch()
    monkeypatch.setattr(native, "_cache_paths", lambda _: [tmp_path / "file" / "a.bin"])
    assert native._object_code("motamot.text") == b"code"
    assert "motamot.precompile" in caplog.text
