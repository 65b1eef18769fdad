"""The pipeline's compiled part: from a batch's tokens to the columns that the model reads."""

from typing import NamedTuple

import numpy as np

from motamot.text.arrays import Flags, Indexes
from motamot.text.characters import LETTER, SYMBOL
from motamot.text.clauses import NEGATED, cut_clauses
from motamot.text.hashing import bucket
from motamot.text.native import entry, kernel
from motamot.text.scan import IN_TAG
from motamot.text.token_table import PAD, UNKNOWN, TokenTable
from motamot.text.tokeniser import Tokens
from motamot.text.words import Words, look_up, negate_clauses, negate_sentences

# The share of a post's words past which their script decides for it.
MUCH = 0.4
SCOPES = ("none", "sentence", "clause")
_BY_SENTENCE, _BY_CLAUSE = SCOPES.index("sentence"), SCOPES.index("clause")


class EncodingRules(NamedTuple):
    table: TokenTable
    scope: int
    padding: int
    keeps_unknown: int
    unseen_scripts: int
    """A bit for each kind of token."""
    shared_scripts: int


class Block(NamedTuple):
    """Rows of one block, which Python allocates with a single call."""

    ids: Indexes
    posts: Indexes
    sources: Indexes
    contexts: Indexes
    negated: Indexes
    unknown: Indexes
    unknown_sources: Indexes
    term_posts: Indexes
    terms: Indexes
    lengths: Indexes
    counts: Indexes
    scratch: Indexes
    """Of the size of four rows: one post's clause flags, and then its terms so far."""


# Places in `counts`.
IDS, NEGATED_IDS, UNKNOWN_IDS, TERMS, WORDS, UNKNOWN_WORDS = range(6)
COUNTS = 6
COLUMNS = len(Block._fields)
ROWS = COLUMNS + 3
# With fewer than this, spare room costs less than counting the hashtags.
_FEW_TOKENS = 2000


def room(tokens: Tokens, padding: int) -> int:
    """The most that a column can hold: a hashtag's token may be two words, and each has a tag."""
    count = len(tokens.rows)
    split = count if count < _FEW_TOKENS else int(np.count_nonzero(tokens.rows["marks"] & IN_TAG))
    return 2 * (count + split) + padding * len(tokens.bounds) + COUNTS


@entry
def encode(
    rules: EncodingRules, tokens: Tokens, words: Words, block: Indexes, verdicts: Flags
) -> int:
    """Fills ROWS columns in `block`, and three of `verdicts`: readable, foreign and doubtful."""
    out, posts = _columns(block), len(tokens.bounds) - 1
    for place in range(COUNTS):
        out.counts[place] = 0
    _pad(out, rules.padding, posts, 0)
    for post in range(posts):
        count = look_up(rules.table, tokens, post, words)
        if rules.scope == _BY_CLAUSE:
            negate_clauses(words, count)
        elif rules.scope == _BY_SENTENCE:
            negate_sentences(words, count)
        readable, foreign, doubtful = _weigh(rules, words, count, out.counts)
        verdicts[post], verdicts[posts + post] = readable, foreign
        verdicts[2 * posts + post] = doubtful
        first = out.counts[IDS]
        _write_post(out, words, count, post)
        out.lengths[post] = out.counts[IDS] - first
        _write_terms(out, first, post)
        _pad(out, rules.padding, posts, tokens.bounds[post + 1])
    return 0


@kernel
def _columns(block: Indexes) -> Block:
    n = len(block) // ROWS
    return Block(
        ids=block[0 * n :],
        posts=block[1 * n :],
        sources=block[2 * n :],
        contexts=block[3 * n :],
        negated=block[4 * n :],
        unknown=block[5 * n :],
        unknown_sources=block[6 * n :],
        term_posts=block[7 * n :],
        terms=block[8 * n :],
        lengths=block[9 * n :],
        counts=block[10 * n :],
        scratch=block[11 * n :],
    )


@kernel
def _weigh(
    rules: EncodingRules, words: Words, count: int, counts: Indexes
) -> tuple[bool, bool, bool]:
    """Chooses the words to keep, and says whether the post is readable, foreign and doubtful."""
    spelled = unknown = unseen = shared = 0
    readable = False
    for at in range(count):
        word = words[at]
        is_word, known = word.kind >= LETTER, word.id != UNKNOWN
        kept = known | is_word & (rules.keeps_unknown != 0)
        word.kept = kept
        readable |= kept & (is_word | (word.kind == SYMBOL)) | (word.tag != 0)
        spelled += is_word
        unknown += is_word & (not known)
        unseen += rules.unseen_scripts >> int(word.kind) & 1
        shared += rules.shared_scripts >> int(word.kind) & 1
    counts[WORDS] += spelled
    counts[UNKNOWN_WORDS] += unknown
    return readable, unseen > MUCH * spelled, shared > MUCH * spelled


@kernel
def _write_post(out: Block, words: Words, count: int, post: int) -> None:
    counts = out.counts
    at, negated, unknown = counts[IDS], counts[NEGATED_IDS], counts[UNKNOWN_IDS]
    cut_clauses(words, count, out.scratch)
    for number in range(count):
        word = words[number]
        # Its own id, then its tag.
        for is_tag in range(1 - word.kept, 1 + (word.tag != 0)):
            id_ = word.tag if is_tag else word.id
            out.ids[at], out.posts[at], out.sources[at] = id_, post, word.source
            out.contexts[at] = out.scratch[word.clause] + NEGATED * word.negated
            # These are always written and seldom kept, which costs less than a choice.
            out.negated[negated] = out.unknown[unknown] = at
            out.unknown_sources[unknown] = word.source
            negated += word.negated
            unknown += id_ == UNKNOWN
            at += 1
    counts[IDS], counts[NEGATED_IDS], counts[UNKNOWN_IDS] = at, negated, unknown


@kernel
def _write_terms(out: Block, first: int, post: int) -> None:
    """Each of the post's ids, negated or not, once."""
    end, count, bits = out.counts[IDS], out.counts[TERMS], 2
    while 1 << bits < 2 * (end - first):
        bits += 1
    seen = out.scratch
    for slot in range(1 << bits):
        seen[slot] = 0
    for at in range(first, end):
        term = 2 * out.ids[at] + (out.contexts[at] >= NEGATED)
        slot = int(bucket(np.uint64(term), bits))
        while seen[slot] and seen[slot] != term:
            slot = (slot + 1) & (1 << bits) - 1
        out.terms[count], out.term_posts[count] = term, post
        count += not seen[slot]
        seen[slot] = term
    out.counts[TERMS] = count


@kernel
def _pad(out: Block, padding: int, posts: int, source: int) -> None:
    for at in range(out.counts[IDS], out.counts[IDS] + padding):
        out.ids[at], out.posts[at], out.sources[at], out.contexts[at] = PAD, posts, source, 0
    out.counts[IDS] += padding
