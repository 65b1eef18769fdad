"""The tokeniser's compiled part. Each post is folded, repaired where it needs it, and split."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from motamot.text import markup
from motamot.text.arrays import Codes, Indexes, Records, record
from motamot.text.characters import (
    ARTEFACT,
    BLANK,
    BOUNDARY,
    CODE,
    FOLLOWS,
    GAP,
    HANDLE,
    HASH_SIGN,
    HASHED,
    IN_HANDLE,
    INVISIBLE,
    LEFT_SIGN,
    LETTER,
    LINE_BREAK,
    LINK_SECOND,
    MARKUP,
    NUMBER,
    OPENS,
    PAUSE,
    STOP,
    SYMBOL,
    UPPER,
    VISARGA,
    WORDLIKE,
    in_word,
    kind_of,
)
from motamot.text.emoticons import read_emoticons
from motamot.text.hashing import MULTIPLIER
from motamot.text.native import entry, kernel
from motamot.text.spelling import Replacements, compose, read_visargas, reorder_vowel_signs

# A token is `start` to `end` of the folded characters, and was `typed_start` to `typed_end` of
# the batch's own.
TOKEN = record(
    hash=np.uint64,
    start=np.int32,
    end=np.int32,
    typed_start=np.int32,
    typed_end=np.int32,
    kind=np.uint8,
    marks=np.uint8,
)
TokenRows = Annotated[Records, TOKEN]

# A token's marks. It follows a line break; follows `;`, `:` or a dash; touches the token before:
AFTER_LINE, AFTER_PAUSE, JOINED = 1, 2, 4
# It is in a hashtag or a handle; is not the first word of it; holds a question mark:
IN_TAG, CONTINUES_TAG, QUESTION = 8, 16, 32
# Its first letter is a capital; a later one is:
CAPITAL, LATER_CAPITAL = 64, 128
BREAKS = AFTER_LINE | AFTER_PAUSE

UNMET = -1
# Blanks after a post, so that looking at a neighbour is always safe.
_MARGIN = 4


class Rules(NamedTuple):
    alphabet: Indexes
    pairs: Replacements
    faces: Replacements
    traits: int
    """A mask of the traits to act on."""
    tidies: int
    """Whether to read emoticons and to shorten runs."""


def scratch_size(longest: int) -> int:
    """Two rows, each with room for the blanks about a post and one after each of its handles."""
    return 2 * (1 + longest + longest // 2 + _MARGIN)


@entry
def scan(
    rules: Rules,
    typed: Codes,
    lengths: Indexes,
    scratch: Indexes,
    characters: Codes,
    tokens: TokenRows,
    bounds: Indexes,
) -> int:
    """Fills the last three, and returns the count of tokens, or UNMET for a new character."""
    text, origins = scratch[: len(scratch) >> 1], scratch[len(scratch) >> 1 :]
    count = start = 0
    _put_boundary(tokens[0], 0, 0)
    for number in range(len(lengths)):
        bounds[number] = count
        end = _normalise(rules, typed[start : start + lengths[number]], text, origins)
        if end == UNMET:
            return UNMET
        count = _split(text, origins, end, start, rules.tidies, characters, tokens, count + 1)
        start += lengths[number]
        _put_boundary(tokens[count], tokens[count - 1].end, start)
    bounds[len(lengths)] = count
    return count + 1


@kernel
def _put_boundary(token: Any, at: int, typed_at: int) -> None:
    token.hash, token.kind, token.marks = 0, BOUNDARY, 0
    token.start = token.end = at
    token.typed_start = token.typed_end = typed_at


@kernel
def _normalise(rules: Rules, post: Codes, text: Indexes, origins: Indexes) -> int:
    """Writes the post's packed characters from place 1 on, and where each was. Returns the end."""
    at, end = 0, 1
    # The traits that the post has, and those that it has right after the trait one bit below.
    traits = paired = 0
    text[0] = previous = BLANK
    while at < len(post):
        character = rules.alphabet[post[at]] & rules.traits
        if not character:
            return UNMET
        origins[end] = at
        if character & (MARKUP | ARTEFACT | previous << 1 & LINK_SECOND):
            after, end = _read_markup(rules, post, at, text, origins, end)
            if after > at:
                at, previous = after, text[end - 1]
                continue
        text[end] = character
        traits |= character
        paired |= character & previous << 1
        at, end, previous = at + 1, end + 1, character
    origins[end] = len(post)
    for place in range(end, end + _MARGIN):
        text[place] = BLANK

    if paired & LEFT_SIGN:
        reorder_vowel_signs(text, end)
    if paired & (LEFT_SIGN | FOLLOWS):
        end = compose(text, origins, end, rules.pairs)
    if traits & VISARGA:
        read_visargas(text, end, rules.alphabet[ord(":")])
    if traits & (OPENS | VISARGA) and rules.tidies:
        read_emoticons(text, end, rules.faces)
    return end


@kernel
def _read_markup(
    rules: Rules, post: Codes, at: int, text: Indexes, origins: Indexes, end: int
) -> tuple[int, int]:
    """If markup starts at `at`, writes what it stands for. Returns the new `at` and `end`."""
    code, alphabet = post[at], rules.alphabet
    if kind_of(alphabet[code]) == INVISIBLE:
        # Legacy khanda ta is spelled with a joiner, so map it as the joiner is dropped.
        if code == 0x200D and at > 1 and post[at - 2] == ord("ত") and post[at - 1] == ord("্"):
            end -= 1
            text[end - 1] = alphabet[ord("ৎ")]
        return at + 1, end
    text[end] = BLANK
    if code == ord("@"):
        after = markup.handle_end(post, at)
        if after > at and not markup.is_email(post, at, after):
            # The model skips a handle's words, but they may name a subject.
            text[end] = alphabet[ord("#")]
            for place in range(at + 1, after):
                end += 1
                is_word = markup.is_alphanumeric(post[place])
                text[end] = alphabet[post[place] if is_word else ord("_")] | IN_HANDLE
                origins[end] = place
            end += 1
            text[end], origins[end] = BLANK, after
    elif markup.escapes_line_break(post, at):
        after, text[end] = at + 2, alphabet[ord("\n")]
    elif code == ord("["):
        after = markup.placeholder_end(post, at)
    elif alphabet[code] & LINK_SECOND:
        after = markup.link_end(post, at - 1, at > 1 and alphabet[post[at - 2]] & WORDLIKE != 0)
        if after > at:
            text[end - 1] = BLANK
        return max(after, at), end
    else:
        after = at
    return after, end + (after > at)


@kernel
def _split(
    text: Indexes,
    origins: Indexes,
    end: int,
    offset: int,
    tidies: int,
    characters: Codes,
    tokens: TokenRows,
    count: int,
) -> int:
    """Adds a token for each run of one kind of character, and returns the new count."""
    at, marks, written = 1, 0, tokens[count - 1].end
    while at < end:
        first, kind = at, kind_of(text[at])
        if kind == GAP:
            marks = marks & BREAKS if text[at] == BLANK else _after_gap(text, at, marks)
            at += 1
            continue
        if kind < NUMBER:
            marks &= ~(IN_TAG | CONTINUES_TAG)
        start, hashed, power = written, np.uint64(0), MULTIPLIER
        marks |= CAPITAL if text[at] & UPPER else 0
        while True:
            character = text[at] & HASHED
            following = text[at + 1]
            # "sooooo" and "sooo" are one word, and a flood of one emoji is two of it.
            repeated = (character ^ following | character ^ text[at + 2]) & HASHED == 0
            if not (tidies and repeated):
                characters[written] = character
                hashed += np.uint64(character) * power
                power *= MULTIPLIER
                written += 1
                if kind == SYMBOL:
                    break
            if kind_of(following) != kind:
                break
            if marks & IN_TAG and _starts_word(text, first, at + 1) and not repeated:
                break
            marks |= LATER_CAPITAL if following & UPPER else 0
            at += 1
        at += 1
        if kind == STOP and _asks(characters, start, written):
            marks |= QUESTION
        token = tokens[count]
        token.hash, token.start, token.end = hashed, start, written
        token.typed_start, token.typed_end = offset + origins[first], offset + origins[at]
        token.kind, token.marks = HANDLE if text[first] & IN_HANDLE else kind, marks
        marks = JOINED | (IN_TAG | CONTINUES_TAG if marks & IN_TAG else 0)
        count += 1
    return count


@kernel
def _after_gap(text: Indexes, at: int, marks: int) -> int:
    """The next token's marks, given one more character of the gap before it."""
    gap = text[at]
    if gap & CODE == ord("_"):
        return marks & ~JOINED
    marks &= BREAKS
    if gap & HASH_SIGN:
        return marks | IN_TAG
    if gap & LINE_BREAK:
        return marks | AFTER_LINE
    if gap & PAUSE:
        before, after = text[at - 1], text[at + 1]
        if gap & CODE == ord("-") or gap & CODE == ord("‐"):
            joins = kind_of(after) == NUMBER or (in_word(before) and in_word(after))
        else:
            joins = kind_of(before) == NUMBER and kind_of(after) == NUMBER
        # Not in "well-known", "-5", "10:30" or "2–3".
        return marks if joins else marks | AFTER_PAUSE
    return marks


@kernel
def _starts_word(text: Indexes, first: int, at: int) -> bool:
    """Whether a capital opens a word of #NotHappy or #ILoveIt. None does in #iPhone or #MPs."""
    if not text[at] & UPPER:
        return False
    if not text[at - 1] & UPPER:
        return at - first > 1
    return _is_small(text[at + 1]) and (_is_small(text[at + 2]) or text[at + 1] & CODE != ord("s"))


@kernel
def _is_small(character: int) -> bool:
    return kind_of(character) >= LETTER and not character & UPPER


@kernel
def _asks(characters: Codes, start: int, end: int) -> bool:
    while start < end and characters[start] & CODE != ord("?"):
        start += 1
    return start < end
