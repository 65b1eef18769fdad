"""Looks up one post's tokens: their ids, tags and roles, and which of them are negated."""

from typing import Annotated, Any

import numpy as np

from motamot.text.arrays import Records, record
from motamot.text.characters import HANDLE, LETTER, NUMBER, SCRIPTS, STOP
from motamot.text.hashing import hash_span, prepend
from motamot.text.native import kernel
from motamot.text.phrases import find_slot, row_of
from motamot.text.scan import AFTER_LINE, BREAKS, CONTINUES_TAG, IN_TAG, JOINED
from motamot.text.token_table import (
    CONCEDES_PREVIOUS,
    CONTRAST,
    CONTRAST_OR_ADVERB,
    NEGATES_NEXT,
    NEGATES_PREVIOUS,
    NO_ROLE,
    PLAIN,
    UNKNOWN,
    TokenTable,
)
from motamot.text.tokeniser import Tokens

# `source` is its token, and `tag_length` counts the words of the phrase that gave its tag.
# `kept` says whether the model gets its id.
WORD = record(
    hash=np.uint64,
    source=np.int32,
    id=np.int32,
    tag_length=np.int32,
    clause=np.int32,
    kind=np.uint8,
    marks=np.uint8,
    tag=np.uint8,
    role=np.uint8,
    negated=np.uint8,
    kept=np.uint8,
)
Words = Annotated[Records, WORD]

# How many words a negation marks.
REACH = 3
_LATIN = LETTER + SCRIPTS.index("LATIN")
# A hashtag in small letters is cut into two words of the commonest, since rare ones fit by chance.
_COMMON_IDS = 10_000
_SHORTEST_PART, _LONGEST_HASHTAG = 2, 24


@kernel
def look_up(table: TokenTable, tokens: Tokens, post: int, words: Words) -> int:
    """Fills `words`, which needs room for two a token, and returns their count."""
    count = breaks = 0
    for source in range(tokens.bounds[post] + 1, tokens.bounds[post + 1]):
        token = tokens.rows[source]
        if token.kind == HANDLE:
            breaks |= token.marks & BREAKS
            continue
        hashed, marks = token.hash, token.marks | breaks
        cut = _hashtag_cut(table, tokens, token) if marks & IN_TAG else 0
        if cut:
            head = hash_span(tokens.characters, token.start, cut)
            count = _add(table, words, count, head, source, token.kind, marks)
            hashed = hash_span(tokens.characters, cut, token.end)
            marks = JOINED | IN_TAG | CONTINUES_TAG
        count, breaks = _add(table, words, count, hashed, source, token.kind, marks), 0
    _settle_adverbs(words, count)
    return count


@kernel
def _add(
    table: TokenTable, words: Words, at: int, hashed: np.uint64, source: int, kind: int, marks: int
) -> int:
    slot = table.phrases.slots[find_slot(table.phrases, hashed)]
    word, meaning = words[at], table.meanings[slot.row]
    word.hash, word.source, word.kind, word.marks = hashed, source, kind, marks
    word.id, word.tag, word.role = meaning.id, meaning.tag, meaning.role
    word.tag_length, word.negated = 1, False
    for first in range(at - 1, max(at - slot.longest, -1), -1):
        if words[first + 1].marks & BREAKS:
            break
        hashed = prepend(words[first].hash, hashed)
        phrase = _meaning(table, hashed)
        if phrase.tag:
            # A phrase's tag replaces those of the words and shorter phrases in it.
            word.tag, word.tag_length = phrase.tag, at - first + 1
            for inner in range(first, at):
                if words[inner].tag_length < word.tag_length:
                    words[inner].tag = 0
        if phrase.role:
            for inner in range(first, at + 1):
                words[inner].role = NO_ROLE
            looks_back = phrase.role == NEGATES_PREVIOUS or phrase.role == CONCEDES_PREVIOUS
            words[at if looks_back else first].role = phrase.role
    return at + 1


@kernel
def _meaning(table: TokenTable, hashed: np.uint64) -> Any:
    return table.meanings[row_of(table.phrases, hashed)]


@kernel
def _hashtag_cut(table: TokenTable, tokens: Tokens, token: Any) -> int:
    """Where to cut an unknown word such as #nothappy, or 0."""
    if token.kind != _LATIN or token.end - token.start > _LONGEST_HASHTAG:
        return 0
    whole = _meaning(table, token.hash)
    if whole.id != UNKNOWN or whole.tag or whole.role:
        return 0
    best, least = 0, _COMMON_IDS
    for cut in range(token.start + _SHORTEST_PART, token.end - _SHORTEST_PART + 1):
        head = _meaning(table, hash_span(tokens.characters, token.start, cut)).id
        if head != UNKNOWN and head < least:
            tail = _meaning(table, hash_span(tokens.characters, cut, token.end)).id
            if tail != UNKNOWN and tail < least:
                best, least = cut, max(head, tail)
    return best


@kernel
def _settle_adverbs(words: Words, count: int) -> None:
    """The "yet" of "cheap yet good" is a contrast; that of "not here yet" is not."""
    negative = False
    for at in range(count):
        word = words[at]
        negative = is_negation(word.role) or (negative and _goes_on(word))
        if word.role == CONTRAST_OR_ADVERB:
            word.role = CONTRAST if has_word_after(words, at, count) and not negative else PLAIN


@kernel
def has_word_after(words: Words, at: int, count: int) -> bool:
    return at + 1 < count and _goes_on(words[at + 1])


@kernel
def _goes_on(word: Any) -> bool:
    return bool(word.kind >= NUMBER and not word.marks & BREAKS)


@kernel
def is_negation(role: int) -> bool:
    return NEGATES_NEXT <= role <= NEGATES_PREVIOUS


@kernel
def negate_clauses(words: Words, count: int) -> None:
    """Marks up to REACH words on each negation's own side, stopping at any mark or "but"."""
    for at in range(count):
        if not is_negation(words[at].role):
            continue
        step = 1 if words[at].role == NEGATES_NEXT else -1
        # A negation in #NotHappy stays in its hashtag.
        confined = words[at].marks & CONTINUES_TAG or (
            at + 1 < count and words[at + 1].marks & CONTINUES_TAG
        )
        for distance in range(1, REACH + 1):
            reached = at + step * distance
            if not 0 <= reached < count:
                break
            crossed = words[reached + (step < 0)].marks
            if crossed & BREAKS or (confined and not crossed & CONTINUES_TAG):
                break
            if words[reached].kind < NUMBER or words[reached].role > PLAIN:
                break
            words[reached].negated = True


@kernel
def negate_sentences(words: Words, count: int) -> None:
    """The SVM paper's way: marks every other word of a sentence that holds a negation."""
    start, negative = 0, False
    for at in range(count + 1):
        if at == count or words[at].kind == STOP or words[at].marks & AFTER_LINE:
            for inner in range(start, at if negative else start):
                word = words[inner]
                word.negated = word.kind >= NUMBER and not is_negation(word.role)
            start, negative = at, False
        negative |= at < count and is_negation(words[at].role)
