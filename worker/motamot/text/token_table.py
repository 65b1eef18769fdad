"""All that a bundle knows of each word (its id, tag and part in negation) behind one look-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from motamot.text import negation
from motamot.text.hashing import Hashes, HashIndex, Indexes, combine
from motamot.text.tokeniser import Tokeniser

TAGS = ("negative", "neutral", "positive")
RESERVED = ("<pad>", "<unknown>", "<name>", *(f"<{tag}>" for tag in TAGS))
PAD, UNKNOWN, NAME, FIRST_TAG = range(4)
_WORDS_AT_ONCE = 8192


@dataclass(frozen=True)
class WordLists:
    vocabulary: Sequence[str] = ()
    """Tokens with a vector of their own. Their ids follow the reserved ones, in this order."""
    names: Sequence[str] = ()
    """Tokens that all read as NAME, so that which of them a post holds cannot sway it."""
    lexicon: Mapping[str, str] = field(default_factory=dict)
    """Words and phrases, in any spelling, and their tags."""


class TokenTable:
    def __init__(self, tokeniser: Tokeniser, lists: WordLists) -> None:
        roles = negation.roles()
        groups = [
            _phrases(tokeniser, entries)
            for entries in (lists.vocabulary, lists.names, list(roles), list(lists.lexicon))
        ]
        boundary = tokeniser.split([]).hashes
        self._index = HashIndex(
            np.concatenate(
                [boundary, *(words.ravel() for group in groups for _, words in group.values())]
            )
        )
        size = self._index.missing + 1
        self.ids = np.full(size, UNKNOWN, np.intp)
        self.roles = np.zeros(size, np.uint8)
        self._tags = np.zeros(size, np.uint8)
        tags = np.array([FIRST_TAG + TAGS.index(tag) for tag in lists.lexicon.values()], np.uint8)
        columns: list[tuple[NDArray[np.integer], NDArray[np.integer]]] = [
            (self.ids, np.arange(len(lists.vocabulary)) + len(RESERVED)),
            (self.ids, np.full(len(lists.names), NAME)),
            (self.roles, np.array(list(roles.values()))),
            (self._tags, tags),
        ]
        for group, (column, values) in zip(groups, columns, strict=True):
            if 1 in group:
                entries, words = group[1]
                column[self.find(words[0])] = values[entries]
        self.ids[self.find(boundary)] = PAD

        self._ends_phrase = np.zeros(size, bool)
        self._phrases = []
        for length, (entries, words) in sorted(groups[-1].items()):
            if length > 1:
                index = HashIndex(combine(list(words)))
                phrase_tags = np.zeros(index.missing + 1, np.uint8)
                phrase_tags[index.find(combine(list(words)))] = tags[entries]
                self._phrases.append((length, index, phrase_tags))
                self._ends_phrase[self.find(words[-1])] = True

    def find(self, hashes: Hashes) -> Indexes:
        """Each token's entry: its place in `ids` and `roles`."""
        return self._index.find(hashes)

    def tag(self, hashes: Hashes, entries: Indexes) -> NDArray[np.uint8]:
        """The id of the tag that follows each token, or 0. A phrase's tag replaces its words'."""
        tags = self._tags.take(entries)
        (last,) = self._ends_phrase.take(entries).nonzero()
        for length, index, phrase_tags in self._phrases if len(last) else ():
            words = [hashes.take(last - back, mode="clip") for back in reversed(range(length))]
            found = phrase_tags.take(index.find(combine(words)))
            ends = last[found > 0]
            for back in range(1, length):
                tags[ends - back] = 0
            tags[ends] = found[found > 0]
        return tags


def _phrases(tokeniser: Tokeniser, entries: Sequence[str]) -> dict[int, tuple[Indexes, Hashes]]:
    """For each length in tokens: which entries have it, and their tokens' hashes, a row a place."""
    parts = [
        tokeniser.split(entries[start : start + _WORDS_AT_ONCE]).hashes[1:]
        for start in range(0, len(entries), _WORDS_AT_ONCE)
    ]
    boundary = tokeniser.split([]).hashes
    hashes = np.concatenate([boundary, *parts])
    bounds = np.flatnonzero(hashes == boundary)
    lengths = np.diff(bounds) - 1
    grouped = {}
    for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
        chosen = np.flatnonzero(lengths == length)
        grouped[int(length)] = chosen, hashes[bounds[chosen] + 1 + np.arange(length)[:, None]]
    return grouped
