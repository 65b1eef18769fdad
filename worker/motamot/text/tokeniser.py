"""Splits a whole batch into tokens with array operations: no cache, and no call a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from motamot.text import markup
from motamot.text.characters import (
    APOSTROPHE,
    BOUNDARY,
    CODE,
    FOLLOWS,
    GAP,
    INVISIBLE,
    KIND_SHIFT,
    LETTER,
    NUMBER,
    OPENS,
    SYMBOL,
    Alphabet,
    Cleaning,
    compositions,
    unpack,
)
from motamot.text.hashing import Hashes, Indexes, SpanHasher

Characters = NDArray[np.uint32]

# An emoticon becomes the emoji that it draws, so that what is learnt of one holds for both.
EMOTICONS = {
    "🙂": ":) :-) :] =) =] :') ^^ ^_^ ^.^",
    "😀": ":d :-d =d ;d",
    "😉": ";) ;-)",
    "😛": ":p :-p ;p =p",
    "😘": ":* :-*",
    "😮": ":o :-o",
    "🙁": ":( :-( :[ =( ;(",
    "😢": ":'( ;_;",
    "😕": ":/ :-/ :\\ =/ :s",
    "😑": "-_- -.-",
    "❤": "<3",
    "💔": "</3",
}
_BLANK = GAP << KIND_SHIFT | ord(" ")


@dataclass(frozen=True, slots=True)
class Tokens:
    """A batch's tokens in order, with a BOUNDARY token before and after each post."""

    characters: Characters
    starts: Indexes
    ends: Indexes
    kinds: NDArray[np.uint8]
    hashes: Hashes
    hash_spans: SpanHasher

    @property
    def posts(self) -> Indexes:
        """Each token's post; a boundary counts with the post that it opens."""
        return np.cumsum(self.kinds == BOUNDARY, dtype=np.intp) - 1

    def spellings(self) -> list[str]:
        text = unpack(self.characters)
        return [text[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


class _Sequences:
    """Finds which of some sequences of `length` characters starts at each of many places."""

    def __init__(self, alphabet: Alphabet, length: int, meanings: dict[str, str]) -> None:
        spellings = [spelling for spelling in meanings if len(spelling) == length]
        self.length = length
        keys = self._keys(alphabet.pack("".join(spellings)), np.arange(len(spellings)) * length)
        order = keys.argsort()
        self._sorted = keys[order]
        self._meanings = alphabet.pack("".join(map(meanings.__getitem__, spellings)))[order]

    def _keys(self, characters: Characters, at: Indexes) -> NDArray[np.int64]:
        keys = np.zeros(len(at), np.int64)
        for offset in range(self.length):
            keys = keys << 21 | characters[offset:].take(at) & CODE
        return keys

    def find(self, characters: Characters, at: Indexes) -> tuple[Indexes, Characters]:
        keys = self._keys(characters, at)
        nearest = self._sorted.searchsorted(keys)
        found = self._sorted.take(nearest, mode="clip") == keys
        return at[found], self._meanings.take(nearest[found])


class Tokeniser:
    """A token is a run of one script's letters, of digits or of stops, or else one emoji.

    With the paper's cleaning, it is whatever lies between spaces and the characters it removes.
    """

    def __init__(self, cleaning: Cleaning = "default") -> None:
        self._tidies = cleaning == "default"
        self._alphabet = Alphabet(cleaning)
        self._pairs = _Sequences(self._alphabet, 2, compositions())
        faces = {face: emoji for emoji, drawn in EMOTICONS.items() for face in drawn.split()}
        self._emoticons = [_Sequences(self._alphabet, length, faces) for length in (3, 2)]

    def split(self, texts: Sequence[str]) -> Tokens:
        characters = self._normalise(markup.join(texts))
        kinds = (characters >> KIND_SHIFT).astype(np.uint8)
        edges = (kinds[1:] != kinds[:-1]) | (kinds[1:] == SYMBOL)
        runs = edges.nonzero()[0] + 1
        run_kinds = kinds.take(runs)
        (chosen,) = (run_kinds >= BOUNDARY).nonzero()
        starts, ends = runs.take(chosen), runs[1:].take(chosen)
        hasher = SpanHasher(characters)
        return Tokens(
            characters, starts, ends, run_kinds.take(chosen), hasher(starts, ends), hasher
        )

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's tokens, spelled in their normal form."""
        tokens = self.split(texts)
        spellings = tokens.spellings()
        bounds = np.flatnonzero(tokens.kinds == BOUNDARY).tolist()
        return [spellings[a + 1 : b] for a, b in pairwise(bounds)]

    def _normalise(self, joined: str) -> Characters:
        characters = self._alphabet.pack(markup.drop_addresses(joined) if self._tidies else joined)
        if characters.min() >> KIND_SHIFT == INVISIBLE:
            characters = characters[characters >= GAP << KIND_SHIFT]
        (at,) = (characters[:-1] << 1 & characters[1:] & FOLLOWS).astype(bool).nonzero()
        if len(at):
            at, letters = self._pairs.find(characters, at)
            characters[at] = letters
            characters = _without(characters, at + 1)
        if not self._tidies:
            return characters
        (openers,) = (characters & OPENS).astype(bool).nonzero()
        if len(openers):
            self._read_emoticons(characters, openers)
            _attach_apostrophes(characters, openers)
        # "sooooo" and "sooo" are one word, and a flood of one emoji is two of it.
        repeats = characters[1:-2] == characters[:-3]
        return _without(characters, (repeats[1:] & repeats[:-1]).nonzero()[0])

    def _read_emoticons(self, characters: Characters, openers: Indexes) -> None:
        for emoticons in self._emoticons:
            at, emoji = emoticons.find(characters, openers)
            if not len(at):
                continue
            last, after = (characters.take(at + emoticons.length - n) for n in (1, 0))
            # Not the start of ":period", "<30" or ":/path".
            could_go_on = (last >= NUMBER << KIND_SHIFT) | (last & CODE == ord("/"))
            goes_on = (after >= NUMBER << KIND_SHIFT) | (after & CODE == ord("/"))
            whole = ~(could_go_on & goes_on)
            for offset in range(1, emoticons.length):
                characters[at[whole] + offset] = _BLANK
            characters[at[whole]] = emoji[whole]


def _without(characters: Characters, at: Indexes) -> Characters:
    return np.delete(characters, at) if len(at) else characters


def _attach_apostrophes(characters: Characters, openers: Indexes) -> None:
    """Between two letters an apostrophe is a letter too; elsewhere it is a quotation mark."""
    at = openers[characters.take(openers) & CODE == ord(APOSTROPHE)]
    before, after = characters.take(at - 1) >> KIND_SHIFT, characters.take(at + 1) >> KIND_SHIFT
    inside = (before >= LETTER) & (before == after)
    characters[at[inside]] = before[inside] << KIND_SHIFT | ord(APOSTROPHE)
