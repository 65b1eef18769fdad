"""The SVM paper's way to a corpus in a new language: a dictionary, word by word."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from pathlib import Path

from motamot.errors import MotamotError
from motamot.files.corpus import Corpus
from motamot.text import negation
from motamot.text.pipeline import slices
from motamot.text.tokeniser import Tokeniser
from motamot_training.data.word_rows import WordRow, read_rows

log = logging.getLogger(__name__)

HEADINGS = re.compile(
    r"(english|bengali|bangla|hindi|tamil|en|bn|hi|ta|source|target|word|translation|meaning"
    r"|from|to|ইংরেজি|বাংলা)([ _]?(word|term)s?)?",
    re.IGNORECASE,
)
# Dictionaries list "love" and "happy"; posts say "loved" and "happier".
ENGLISH_ENDINGS = (
    *((ending, "y") for ending in ("ies", "ied", "ier", "iest", "ily")),
    *((ending, "") for ending in ("'s", "'m", "'re", "'ve", "'ll", "'d", "s", "es", "ly")),
    *((ending, stem_end) for ending in ("ed", "ing", "est") for stem_end in ("e", "")),
)
MAX_PHRASE_TOKENS = 8

Phrase = tuple[str, ...]


@dataclass
class Translation:
    corpus: Corpus = field(default_factory=Corpus)
    found: int = 0
    missing: Counter[str] = field(default_factory=Counter)
    emptied: int = 0
    """Posts left out because the dictionary has none of their words."""

    @property
    def coverage(self) -> float:
        return self.found / (self.found + self.missing.total())


class Dictionary:
    def __init__(self, path: Path) -> None:
        self._path = path
        pairs = list(_pairs(path))
        self._entries: dict[Phrase, str] = {}
        for tokens, (_, target) in zip(_tokens([pair[0] for pair in pairs]), pairs, strict=True):
            if len(tokens) <= MAX_PHRASE_TOKENS and any(map(_is_word, tokens)):
                self._entries.setdefault(tuple(tokens), target)
        self._lengths = sorted(set(map(len, self._entries)), reverse=True)
        # Dropping "didn't" as unknown would turn a post round and keep its label.
        if plain_not := self._entries.get(("not",)):
            for word, role in negation.roles().items():
                if role == negation.NEGATES_NEXT:
                    self._entries.setdefault((word,), plain_not)

    def translate(self, corpus: Corpus, *, keep_unknown: bool = False) -> Translation:
        """Emoji, numbers and sentence ends stay as they are."""
        done = Translation()
        for id_, tokens, label in zip(
            corpus.ids, _tokens(corpus.texts), corpus.labels, strict=True
        ):
            before, parts = done.found, []
            for phrase, target in self._matches(tokens):
                if target:
                    done.found += len(phrase)
                    parts.append(target)
                    continue
                if _is_word(phrase[0]):
                    done.missing[phrase[0]] += 1
                if keep_unknown or not _is_word(phrase[0]):
                    parts.append(phrase[0])
            if done.found > before or (keep_unknown and parts):
                done.corpus.ids.append(id_)
                done.corpus.texts.append(" ".join(parts))
                done.corpus.labels.append(label)
            else:
                done.emptied += 1
        if not done.found:
            raise MotamotError(
                f"no word of the posts is in {self._path}. Each of its rows should hold a word in "
                "the posts' language, then its translation."
            )
        return done

    def _matches(self, tokens: list[str]) -> Iterator[tuple[Phrase, str | None]]:
        at = 0
        while at < len(tokens):
            phrases = (tuple(tokens[at : at + length]) for length in self._lengths)
            phrase = next(filter(self._entries.__contains__, phrases), (tokens[at],))
            yield phrase, self._entries.get(phrase) or self._by_stem(tokens[at])
            at += len(phrase)

    def _by_stem(self, word: str) -> str | None:
        for ending, stem_end in ENGLISH_ENDINGS:
            if word.endswith(ending):
                stem = word.removesuffix(ending) + stem_end
                undoubled = re.sub(r"(.)\1$", r"\1", stem)
                target = self._entries.get((stem,)) or self._entries.get((undoubled,))
                if target and (len(stem) > 2 or "'" in ending):
                    return target
        return None


def _tokens(texts: Sequence[str]) -> Iterator[list[str]]:
    tokeniser = Tokeniser()
    for part in slices(texts):
        yield from tokeniser.words(part)


def _is_word(token: str) -> bool:
    return token[0].isalpha()


def _filled(row: WordRow) -> list[str]:
    return [cell for cell in row.cells if cell]


def _pairs(path: Path) -> Iterator[tuple[str, str]]:
    rows = read_rows(path, lambda rows: sum(len(_filled(row)) > 1 for row in rows))
    body = list(dropwhile(lambda row: len(_filled(row)) < 2, rows))
    if body and all(map(HEADINGS.fullmatch, _filled(body[0])[:2])):
        del body[0]
    if halves := [row.number for row in body if len(_filled(row)) < 2]:
        log.warning("%s: rows with no translation: %d, from row %d", path, len(halves), halves[0])
    for source, target, *_ in (cells for cells in map(_filled, body) if len(cells) > 1):
        # Where only spaces part the columns, the change of script shows where they meet.
        if mixed := re.fullmatch(r"([ -~]+) ([^\0-\u02ff].*)", source):
            source, target = mixed[1], f"{mixed[2]} {target}"
        sense = re.split("[,;]", re.sub(r"\([^()]*\)", "", target))[0].strip()
        yield re.sub(r"(?<=\w)[._]+(?=\w)", " ", source), sense or target
