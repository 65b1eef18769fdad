import doctest
from pathlib import Path

from motamot.model import bundle
from tests.model.tiny import tiny_bundle

ROOT = Path(__file__).parents[2]


def test_the_examples_on_the_python_page_give_what_it_shows(tmp_path, monkeypatch):
    built = tiny_bundle(tmp_path)
    monkeypatch.setattr(bundle, "accurate_folder", lambda: built)
    monkeypatch.chdir(ROOT)
    page = str(ROOT / "docs" / "python.md")
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert failed == 0 < attempted
