"""Which of the brands, teams or topics that a user follows each post mentions."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from motamot.errors import SettingsError
from motamot.model.predictions import GRADES, Label, Predictions
from motamot.subjects.inflection import inflections
from motamot.text.characters import BOUNDARY
from motamot.text.tokeniser import Tokeniser, Tokens

# Each subject is a few series in Prometheus.
MAX_SUBJECTS = 1_000

_SIEVE_BITS = 20


@dataclass(frozen=True, slots=True)
class Mentions:
    posts: int
    found: dict[int, tuple[str, ...]]
    """By post, for those that mention any; in the order of the subjects file."""

    def by_post(self) -> list[tuple[str, ...]]:
        column: list[tuple[str, ...]] = [()] * self.posts
        for post, names in self.found.items():
            column[post] = names
        return column

    def by_label(self, predictions: Predictions) -> dict[tuple[str, Label | None], int]:
        grades = predictions.grade.take(list(self.found)).tolist() if self.found else []
        return Counter(
            (name, GRADES[grade].label)
            for names, grade in zip(self.found.values(), grades, strict=True)
            for name in names
        )


class Subjects:
    """Matches whole tokens, so that spelling, case and punctuation are the tokeniser's business."""

    def __init__(self, aliases: Mapping[str, Sequence[str]]) -> None:
        self.names = tuple(aliases)
        self._tokeniser = Tokeniser()
        self._phrases: dict[tuple[int, ...], set[int]] = {}
        for subject, (name, others) in enumerate(aliases.items()):
            for alias in filter(None, map(str.strip, (name, *others))):
                phrases = list(self._hashes(inflections(alias)))
                if not phrases[0]:
                    raise SettingsError(f"the subject {name!r} has no word to match in {alias!r}")
                for phrase in phrases:
                    self._phrases.setdefault(phrase, set()).add(subject)
        self._lengths: dict[int, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._longest = max(map(len, self._phrases))
        # Lets through the few tokens that may open a phrase, so that Python sees only those.
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)
        self._sieve[[first % len(self._sieve) for first in self._lengths]] = True

    def find(self, texts: Sequence[str]) -> Mentions:
        tokens = self._split(texts)
        slots = (tokens.rows["hash"] & len(self._sieve) - 1).astype(np.intp)
        (starts,) = self._sieve.take(slots).nonzero()
        windows = tokens.rows["hash"].take(starts[:, None] + np.arange(self._longest), mode="clip")
        found: dict[int, set[int]] = {}
        for post, window in zip(tokens.posts.take(starts).tolist(), windows.tolist(), strict=True):
            for length in self._lengths.get(window[0], ()):
                if subjects := self._phrases.get(tuple(window[:length])):
                    found[post] = found[post] | subjects if post in found else subjects
        name = self.names.__getitem__
        return Mentions(len(texts), {post: tuple(map(name, sorted(found[post]))) for post in found})

    def _split(self, texts: Sequence[str]) -> Tokens:
        # The tokeniser drops handles, and a handle is how a post most often names a brand.
        return self._tokeniser.split([text.replace("@", " ") for text in texts])

    def _hashes(self, texts: Sequence[str]) -> Iterator[tuple[int, ...]]:
        tokens = self._split(texts)
        hashes, bounds = (
            tokens.rows["hash"].tolist(),
            np.flatnonzero(tokens.kinds == BOUNDARY).tolist(),
        )
        return (tuple(hashes[a + 1 : b]) for a, b in pairwise(bounds))


def load_subjects(path: Path) -> Subjects:
    try:
        aliases = _parse(path.read_text("utf-8-sig"), path.suffix.lower())
    except OSError as error:
        raise SettingsError(f"--subjects {path}: {error.strerror}") from None
    except (ValueError, csv.Error, RecursionError, msgspec.DecodeError) as error:
        raise SettingsError(
            f"--subjects {path}: {error}. It should be UTF-8 and map names to their aliases, "
            'as in {"Robi": ["রবি", "Robi Axiata"]}'
        ) from None
    if not 0 < len(aliases) <= MAX_SUBJECTS or not all(map(str.strip, aliases)):
        raise SettingsError(
            f"--subjects {path}: it should name 1 to {MAX_SUBJECTS:,} subjects, none of them blank"
        )
    return Subjects(aliases)


def _parse(text: str, suffix: str) -> dict[str, list[str]]:
    if suffix in (".json", ".toml"):
        decode = msgspec.json.decode if suffix == ".json" else msgspec.toml.decode
        parsed = decode(text, type=dict[str, list[str] | str])
        return {name: [each] if isinstance(each, str) else each for name, each in parsed.items()}
    if suffix not in (".csv", ".tsv"):
        raise ValueError("its name should end in .json, .toml, .csv or .tsv")
    aliases: dict[str, list[str]] = {}
    delimiter = max(",;\t", key=text.count)
    for row in csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True):
        name = row[0].strip() if row else ""
        if name and (aliases or name.lower() not in ("name", "subject")):
            # A spreadsheet's author may put all the aliases in one cell.
            aliases.setdefault(name, []).extend(",".join(row[1:]).replace(";", ",").split(","))
    return aliases
