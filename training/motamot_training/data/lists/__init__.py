"""The model-written word lists that come with training."""

from collections.abc import Iterator, Sequence
from importlib import resources

from motamot.text.negation import full_roles
from motamot.text.token_table import WordLists
from motamot.text.tokeniser import Tokeniser

_ENDINGS = ("", "'s")
_BENGALI_ENDINGS = ("", "র", "ের", "এর", "ে", "তে", "কে")


def rows(name: str) -> Iterator[list[str]]:
    text = resources.files(__name__).joinpath(name).read_text(encoding="utf-8")
    return (line.split() for line in text.splitlines() if line and not line.startswith("#"))


def emoji_valences() -> dict[str, float]:
    return {emoji: float(row[0]) for row in rows("emoji.txt") for emoji in row[1:]}


def words(*names: str) -> list[str]:
    return [word for name in names for row in rows(name) for word in row]


def starting_lists(tokeniser: Tokeniser, more_names: Sequence[str]) -> WordLists:
    """Brands, people and identities all read as one token, so that none carries sentiment."""
    listed = words("names.txt", "identities.txt", "people.txt")
    spelled = tokeniser.words([name + end for name in listed for end in _endings(name)])
    names = [tokens[0] for tokens in spelled if len(tokens) == 1]
    return WordLists(names=list(dict.fromkeys([*names, *more_names])), roles=full_roles())


def _endings(name: str) -> tuple[str, ...]:
    if not name.isascii():
        return _BENGALI_ENDINGS
    # A short name with an ending is too often another word, as "lge" is.
    if len(name) < 4:
        return _ENDINGS
    return (*_ENDINGS, "r", "te") if name[-1] in "aeiou" else (*_ENDINGS, "er", "e")
