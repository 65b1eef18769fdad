import pytest

from docs.generate import generated

FILES = generated()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_file_follows_from_its_declarations(path):
    assert path.read_text(encoding="utf-8") == FILES[path], "out of date: run `make docs`"
