"""Splits a batch of posts into tokens."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.text.arrays import Codes, Indexes, codes_of, text_of
from motamot.text.characters import CODE, HANDLE, REPAIRS, Alphabet, Cleaning, compositions
from motamot.text.emoticons import FACES
from motamot.text.markup import decode_entities
from motamot.text.scan import TOKEN, UNMET, Rules, TokenRows, scan, scratch_size
from motamot.text.spelling import replacements

# Tokens hold their places in 32 bits.
_MOST_CHARACTERS = 2**31 - 1
# In a batch this short, finding the longest post costs more than room for them all.
_SHORT = 4096


class Tokens(NamedTuple):
    """A batch's tokens in order, with a BOUNDARY token before and after each post."""

    typed: Codes
    """The posts end to end, with their entities decoded."""
    characters: Codes
    """The tokens end to end, folded."""
    rows: TokenRows
    bounds: Indexes
    """The places of the boundaries."""

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return self.rows["kind"]

    @property
    def posts(self) -> Indexes:
        """Each token's post; a boundary counts with the post that it opens."""
        return np.arange(len(self.bounds)).repeat(np.diff(self.bounds, append=len(self.rows)))

    def spellings(self) -> list[str]:
        starts, ends = self.rows["start"].tolist(), self.rows["end"].tolist()
        text = text_of(self.characters[: max(ends)] & np.uint32(CODE))
        return [text[start:end] for start, end in zip(starts, ends, strict=True)]

    def words(self) -> list[list[str]]:
        """The spellings in each post, less those of its handles."""
        (read,) = (self.kinds != HANDLE).nonzero()
        spellings = self._replace(rows=self.rows.take(read)).spellings()
        bounds = read.searchsorted(self.bounds).tolist()
        return [spellings[start + 1 : end] for start, end in pairwise(bounds)]


class Tokeniser:
    """A token is a run of one script's letters, of digits or of stops, or else one emoji.

    With the paper's cleaning, it is whatever lies between spaces and the characters it removes.
    Without `repairs`, hashtags, escapes, visargas and the order of vowel signs stay as typed.
    """

    def __init__(self, cleaning: Cleaning = "default", *, repairs: bool = True) -> None:
        self._alphabet, rules = _rules(cleaning)
        self._rules = rules if repairs else rules._replace(traits=~REPAIRS)

    def split(self, texts: Sequence[str]) -> Tokens:
        texts = decode_entities(texts)
        typed = codes_of("".join(texts))
        if len(typed) > _MOST_CHARACTERS:
            raise MotamotError(f"{len(typed):,} characters are too many to tokenise at once")
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        longest = len(typed) if len(typed) < _SHORT else int(lengths.max())
        scratch = np.empty(scratch_size(longest), np.intp)
        characters = np.empty(len(typed), np.uint32)
        rows = np.empty(len(typed) + len(texts) + 1, TOKEN)
        bounds = np.empty(len(texts) + 1, np.intp)
        arguments = (self._rules, typed, lengths, scratch, characters, rows, bounds)
        while (count := scan(*arguments)) == UNMET:
            self._alphabet.meet(typed)
        return Tokens(typed, characters, rows[:count], bounds)

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's tokens as the model reads them, spelled in their normal form."""
        return self.split(texts).words()


@functools.cache
def _rules(cleaning: Cleaning) -> tuple[Alphabet, Rules]:
    alphabet = Alphabet(cleaning)
    pairs, faces = replacements(alphabet, compositions()), replacements(alphabet, FACES)
    return alphabet, Rules(alphabet.packed, pairs, faces, traits=-1, tidies=cleaning == "default")
