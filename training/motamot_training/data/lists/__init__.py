"""The model-written word lists that come with training."""

from collections.abc import Iterator
from importlib import resources

_ENDINGS = ("", "'s")
_BENGALI_ENDINGS = ("", "র", "ের", "এর", "ে", "তে", "কে")


def rows(name: str) -> Iterator[list[str]]:
    text = resources.files(__name__).joinpath(name).read_text(encoding="utf-8")
    return (line.split() for line in text.splitlines() if line and not line.startswith("#"))


def emoji_valences() -> dict[str, float]:
    return {emoji: float(row[0]) for row in rows("emoji.txt") for emoji in row[1:]}


def brand_names() -> list[str]:
    return [name + end for row in rows("names.txt") for name in row for end in _endings(name)]


def _endings(name: str) -> tuple[str, ...]:
    if not name.isascii():
        return _BENGALI_ENDINGS
    # A short name with an ending is too often another word, as "lge" is.
    if len(name) < 4:
        return _ENDINGS
    return (*_ENDINGS, "r", "te") if name[-1] in "aeiou" else (*_ENDINGS, "er", "e")
