"""From texts to the model's inputs. Training and serving both call this, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.text import negation
from motamot.text.characters import BOUNDARY, LETTER, SCRIPTS, SYMBOL, Cleaning
from motamot.text.hashing import Indexes
from motamot.text.limits import MAX_POST_CHARACTERS
from motamot.text.negation import Negation
from motamot.text.pieces import PIECES, pieces
from motamot.text.token_table import PAD, RESERVED, UNKNOWN, TokenTable, WordLists
from motamot.text.tokeniser import Tokeniser, Tokens

# Raised whenever the same text and settings would give other inputs.
TEXT_VERSION = 1
# Bounds the arrays to a few megabytes, whatever the batch. Smaller slices cost more a post.
CHARACTERS_A_SLICE = 250_000
# The share of a post's words past which their script decides for it.
MUCH = 0.4


class TextSettings(msgspec.Struct, frozen=True, kw_only=True):
    cleaning: Cleaning = "default"
    negation: Negation = "clause"
    piece_bits: int = 16
    """Unknown words are read from 2**piece_bits buckets of n-grams; with 0 they are dropped."""
    padding: int = 1
    """Pads between posts: half the widest filter, so that no window sees two posts."""
    scripts: tuple[str, ...] = SCRIPTS
    """The scripts that training saw."""
    shared_scripts: tuple[str, ...] = ()
    """Those of them that a language to decline is written in too."""


@dataclass(frozen=True, slots=True)
class Encoded:
    """A batch as one sequence of ids: words, the tags after them, and pads between posts."""

    ids: Indexes
    posts: Indexes
    """Each id's post; a pad's is the number of posts."""
    negated: Indexes
    """Places in `ids`."""
    unknown: Indexes
    """Places in `ids` of the words that `pieces` describes, a column each."""
    pieces: Indexes
    sources: Indexes
    """Each id's token."""
    readable: NDArray[np.bool_]
    """For each post, whether the model has a word or an emoji to go on."""
    foreign: NDArray[np.bool_]
    """For each post, whether much of it is in scripts that training never saw."""
    doubtful: NDArray[np.bool_]
    """For each post, whether much of it is in shared scripts, so that the gate has a say."""
    words: int
    unknown_words: int

    def __len__(self) -> int:
        return len(self.readable)

    def terms(self) -> tuple[Indexes, Indexes]:
        """The posts and terms of the SVM: each id that a post holds, negated or not, once."""
        keys = self.posts << 32 | self.ids << 1
        keys[self.negated] |= 1
        keys.sort()
        # This keeps the last of each run of equal keys, but for the final run: the pads.
        keys = keys[:-1][keys[1:] != keys[:-1]]
        return keys >> 32, keys & 0xFFFFFFFF


class Pipeline:
    def __init__(self, settings: TextSettings, lists: WordLists) -> None:
        self.settings = settings
        self.lists = lists
        self.size = len(RESERVED) + len(lists.vocabulary)
        self.tokeniser = Tokeniser(settings.cleaning)
        self._table = TokenTable(self.tokeniser, lists)
        self._unseen = _kinds(set(SCRIPTS) - set(settings.scripts))
        self._shared = _kinds(set(settings.shared_scripts))

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.encode_tokens(self.tokeniser.split(texts))

    def encode_tokens(self, tokens: Tokens) -> Encoded:
        kinds, entries = tokens.kinds, self._table.find(tokens.hashes)
        ids = self._table.ids.take(entries)
        tags = self._table.tag(tokens.hashes, entries)
        negated = negation.mark(self.settings.negation, kinds, self._table.roles.take(entries))

        (bounds,) = (kinds == BOUNDARY).nonzero()
        (tagged,) = tags.astype(bool).nonzero()
        is_word, kept = kinds >= LETTER, ids != UNKNOWN
        is_unknown = is_word & ~kept
        if self.settings.piece_bits:
            kept |= is_unknown
        copies = kept.astype(np.intp)
        copies[bounds] = self.settings.padding
        copies[tagged] += 1
        ends = copies.cumsum()
        sources = np.arange(len(ids)).repeat(copies)
        ids = ids.take(sources)
        ids[ends.take(tagged) - 1] = tags.take(tagged)
        count = len(bounds) - 1
        posts = np.arange(-1, count).repeat(_differences(ends.take(bounds)))
        posts[ids == PAD] = count

        (unknown,) = (ids == UNKNOWN).nonzero()
        carries = (kept & (is_word | (kinds == SYMBOL))) | (tags > 0)
        words = np.add.reduceat(is_word, bounds, dtype=np.int32)

        def much_in(scripts: NDArray[np.bool_]) -> NDArray[np.bool_]:
            among = scripts.take(kinds)
            found = np.add.reduceat(among, bounds, dtype=np.int32) if among.any() else 0
            return np.greater(found, MUCH * words)[:count]

        return Encoded(
            ids=ids,
            posts=posts,
            negated=negated.take(sources).nonzero()[0],
            unknown=unknown,
            pieces=(
                pieces(tokens, sources.take(unknown), self.settings.piece_bits)
                if len(unknown)
                else np.empty((PIECES, 0), np.intp)
            ),
            sources=sources,
            readable=np.logical_or.reduceat(carries, bounds)[:count],
            foreign=much_in(self._unseen),
            doubtful=much_in(self._shared),
            words=int(np.count_nonzero(is_word)),
            unknown_words=int(np.count_nonzero(is_unknown)),
        )


def _kinds(scripts: set[str]) -> NDArray[np.bool_]:
    return np.array([False] * LETTER + [script in scripts for script in SCRIPTS])


def _differences(totals: Indexes) -> Indexes:
    totals[1:] -= totals[:-1].copy()
    return totals


def slices(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Runs of texts of about CHARACTERS_A_SLICE in all, and one empty run for no texts."""
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    if lengths.max(initial=0) > MAX_POST_CHARACTERS:
        raise MotamotError(
            f"post {lengths.argmax() + 1} of the batch has {lengths.max():,} characters; "
            f"the limit is {MAX_POST_CHARACTERS:,}. Split it, or leave it out."
        )
    # An empty post still costs its boundary.
    ends = (lengths + 4).cumsum()
    total = int(ends[-1]) if len(texts) else 0
    parts = -(-total // CHARACTERS_A_SLICE)
    start = 0
    for part in range(1, parts):
        end = int(ends.searchsorted(total * part // parts))
        yield texts[start:end]
        start = end
    yield texts[start:]
