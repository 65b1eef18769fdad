"""From texts to the model's inputs. Training and serving both call this, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.text import encoding
from motamot.text.arrays import Flags, Indexes
from motamot.text.characters import BOUNDARY, HANDLE, LETTER, SCRIPTS, Cleaning
from motamot.text.limits import MAX_POST_CHARACTERS
from motamot.text.negation import Negation
from motamot.text.pieces import pieces
from motamot.text.token_table import RESERVED, WordLists, token_table
from motamot.text.tokeniser import Tokeniser, Tokens
from motamot.text.words import WORD

# Raised whenever the same text and settings would give other inputs.
TEXT_VERSION = 2
# Bounds the arrays to a few megabytes, whatever the batch. Smaller slices cost more a post.
CHARACTERS_A_SLICE = 250_000
# Up to this many posts, Python adds up their lengths faster than NumPy does.
_FEW_POSTS = 64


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


@dataclass(slots=True)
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
    contexts: Indexes
    """For each id, its flags of `text.clauses`, plus 128 if it is negated; 0 for a pad."""
    lengths: Indexes
    """How many ids each post has, without pads."""
    term_posts: Indexes
    term_ids: Indexes
    """The terms of the SVM: each id that a post holds, negated or not, once."""

    def __len__(self) -> int:
        return len(self.readable)


class Pipeline:
    """Keeps nothing between calls, so threads may share one."""

    def __init__(self, settings: TextSettings, lists: WordLists) -> None:
        self.settings = settings
        self.lists = lists
        self.size = len(RESERVED) + len(lists.vocabulary)
        self.tokeniser = Tokeniser(settings.cleaning)
        self._name = self.tokeniser.split(lists.names[:1]).rows[1:-1]
        self._rules = encoding.EncodingRules(
            token_table(settings.cleaning, lists),
            encoding.SCOPES.index(settings.negation),
            settings.padding,
            keeps_unknown=settings.piece_bits > 0,
            unseen_scripts=_kinds(set(SCRIPTS) - set(settings.scripts)),
            shared_scripts=_kinds(set(settings.shared_scripts)),
        )

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.encode_tokens(self.tokeniser.split(texts))

    def encode_excerpts(self, tokens: Tokens, picks: Indexes, is_name: Flags) -> Encoded:
        """Encodes chosen tokens of the default cleaning as posts of their own.

        `picks` has a boundary before and after each excerpt. A name's own word is not read.
        """
        rows = tokens.rows.take(picks)
        # Only a bundle that lists names has learnt what one is.
        named = len(self._name) == 1 and self.settings.cleaning == "default"
        rows["kind"][is_name] = self._name["kind"] if named else HANDLE
        rows["hash"][is_name] = self._name["hash"] if named else 0
        excerpts = tokens._replace(rows=rows, bounds=np.flatnonzero(rows["kind"] == BOUNDARY))
        if self.settings.cleaning != "default":
            return self.encode([" ".join(words) for words in excerpts.words()])
        return self.encode_tokens(excerpts)

    def encode_tokens(self, tokens: Tokens) -> Encoded:
        count, room = len(tokens.bounds) - 1, encoding.room(tokens, self.settings.padding)
        block, verdicts = np.empty(encoding.ROWS * room, np.intp), np.empty(3 * count, np.bool_)
        encoding.encode(self._rules, tokens, np.empty(2 * len(tokens.rows), WORD), block, verdicts)
        out = encoding.Block(*block.reshape(encoding.ROWS, room)[: encoding.COLUMNS])
        ids, negated, unknown, terms, words, unknown_words = out.counts[: encoding.COUNTS].tolist()
        return Encoded(
            ids=out.ids[:ids],
            posts=out.posts[:ids],
            negated=out.negated[:negated],
            unknown=out.unknown[:unknown],
            pieces=pieces(tokens, out.unknown_sources[:unknown], self.settings.piece_bits),
            sources=out.sources[:ids],
            readable=verdicts[:count],
            foreign=verdicts[count : 2 * count],
            doubtful=verdicts[2 * count :],
            words=words,
            unknown_words=unknown_words,
            contexts=out.contexts[:ids],
            lengths=out.lengths[:count],
            term_posts=out.term_posts[:terms],
            term_ids=out.terms[:terms],
        )


def _kinds(scripts: set[str]) -> int:
    return sum(1 << kind for kind, script in enumerate(SCRIPTS, LETTER) if script in scripts)


def slices(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Runs of texts of about CHARACTERS_A_SLICE in all, and one empty run for no texts."""
    if len(texts) <= _FEW_POSTS and sum(map(len, texts)) <= MAX_POST_CHARACTERS:
        yield texts
        return
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    if lengths.max(initial=0) > MAX_POST_CHARACTERS:
        raise MotamotError(
            f"post {lengths.argmax() + 1} of the batch has {lengths.max():,} characters; "
            f"the limit is {MAX_POST_CHARACTERS:,}. Split it, or leave it out."
        )
    # An empty post still costs its boundary.
    ends = (lengths + 4).cumsum()
    total = int(ends[-1])
    parts = -(-total // CHARACTERS_A_SLICE)
    start = 0
    for part in range(1, parts):
        end = int(ends.searchsorted(total * part // parts))
        yield texts[start:end]
        start = end
    yield texts[start:]
