"""Lists the names in a post, joins those that stand together, and finds the compared ones."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from motamot.subjects import cues
from motamot.subjects.cues import Notes
from motamot.text.arrays import Codes, Records, record
from motamot.text.characters import COMMA, HANDLE, NUMBER, STOP, SYMBOL
from motamot.text.native import kernel
from motamot.text.scan import (
    AFTER_LINE,
    AFTER_PAUSE,
    CAPITAL,
    CONTINUES_TAG,
    JOINED,
    QUESTION,
    TokenRows,
)

# One name, or several that share an opinion, from token `first` up to `end`. With the words that
# mark its role it runs from `start` up to `stop`. `subject` is that of a lone name, or else -1.
GROUP = record(
    first=np.int32, end=np.int32, start=np.int32, stop=np.int32, subject=np.int32, role=np.uint8
)
Groups = Annotated[Records, GROUP]

# A group's role. It is spoken of; or something else is more than it, as much as it, or follows it;
SPOKEN_OF, STANDARD, EQUAL, FORMER = range(4)
# or the verb says that it lost, or won.
LOSER, WINNER = 4, 5
# What lies between two tokens.
NOTHING, CONJUNCTION, CLAUSE, SENTENCE = range(4)
# How far to look for the rest of a clause, which bounds the work on a long post.
_FURTHEST = 40
_NAMES = cues.SUBJECT | cues.OTHER_NAME
_MARKERS_BEFORE = cues.THAN | cues.AS | cues.FROM | cues.OVER | cues.BEATS | cues.LOSES_TO
_MARKERS_AFTER = cues.THAN_AFTER | cues.AS_AFTER | cues.FROM_AFTER | cues.LEFT_AFTER


class Post(NamedTuple):
    """Its tokens and their notes, with a boundary at each end."""

    tokens: TokenRows
    notes: Notes
    typed: Codes
    """The whole batch's characters."""


@kernel
def list_groups(post: Post, groups: Groups) -> int:
    count, at = 0, 1
    while at < len(post.tokens) - 1:
        if not _opens_name(post, at):
            at += 1
            continue
        end = _name_end(post, at)
        subject = post.notes[at].subject if has(post, at, cues.SUBJECT) else -1
        if count and _continues(post, groups[count - 1], at, end):
            group = groups[count - 1]
            group.end, group.subject = end, subject if subject == group.subject else -1
        else:
            group = groups[count]
            group.first, group.end, group.subject = at, end, subject
            count += 1
        at = end
    for number in range(count):
        _find_role(post, groups[:count], number)
    return count


@kernel
def has(post: Post, at: int, wanted: int) -> bool:
    return bool(post.notes[at].cues & wanted)


@kernel
def gap_before(post: Post, at: int) -> int:
    before, token = post.tokens[at - 1], post.tokens[at]
    if (before.kind < STOP and before.kind != HANDLE) or token.marks & AFTER_LINE:
        return SENTENCE
    if token.kind == STOP or token.kind == COMMA or token.kind == SYMBOL:
        return NOTHING
    if before.kind == STOP and not (token.kind == NUMBER and token.marks & JOINED):
        return SENTENCE
    contrasts = has(post, at, cues.CONTRAST) and not has(post, at - 1, cues.CONTRAST)
    if before.kind == COMMA or before.kind == SYMBOL or token.marks & AFTER_PAUSE:
        return CLAUSE
    if (contrasts and post.tokens[at + 1].kind >= NUMBER) or has(post, at - 1, cues.CONCEDED):
        return CLAUSE
    return CONJUNCTION if has(post, at, cues.CONJUNCTION) else NOTHING


@kernel
def clause_around(post: Post, at: int) -> tuple[int, int]:
    start, stop = at, at + 1
    while gap_before(post, start) < CLAUSE and at - start < _FURTHEST:
        start -= 1
    while stop < len(post.tokens) - 1 and gap_before(post, stop) < CLAUSE and stop - at < _FURTHEST:
        stop += 1
    return start, stop


@kernel
def cues_between(post: Post, start: int, stop: int) -> int:
    found = 0
    for at in range(start, stop):
        found |= post.notes[at].cues
    return found


@kernel
def is_asked(post: Post, at: int) -> bool:
    for later in range(at, min(at + _FURTHEST, len(post.tokens))):
        if post.tokens[later].kind == STOP or (
            later > at and post.tokens[later].marks & AFTER_LINE
        ):
            return bool(post.tokens[later].marks & QUESTION)
    return False


@kernel
def lead_in(post: Post, first: int) -> int:
    """The token before a name and its "my old"."""
    at = first - 1
    while has(post, at, cues.DETERMINER) and first - at < 4:
        at -= 1
    return at


@kernel
def _opens_name(post: Post, at: int) -> bool:
    """Names that the user does not follow count too, since an opinion may be about them."""
    token = post.tokens[at]
    if has(post, at, _NAMES) or token.kind == HANDLE:
        return True
    proper = token.marks & CAPITAL and token.end - token.start > 2 and not post.notes[at].cues
    in_capitals = post.tokens[at - 1].marks & CAPITAL
    return bool(proper and not in_capitals and has(post, at - 1, cues.CONTRAST | cues.THAN))


@kernel
def _name_end(post: Post, at: int) -> int:
    end = at + 1
    while has(post, end, cues.INSIDE_NAME) or (
        post.tokens[at].kind == HANDLE and post.tokens[end].marks & CONTINUES_TAG
    ):
        end += 1
    # An ending may stand apart, as in "bkash er". Before a name, "r" is "and".
    while has(post, end, cues.CASE) and not has(post, end, cues.SUBJECT):
        if has(post, end, cues.AND) and has(post, end + 1, _NAMES):
            break
        end += 1
    return end


@kernel
def _continues(post: Post, group: Any, first: int, end: int) -> bool:
    """Whether a name is listed with the group before it, as in "A, B and C"."""
    if first - group.end > 4:
        return False
    comma = joined = False
    for at in range(group.end, first):
        comma |= post.tokens[at].kind == COMMA
        joined |= has(post, at, cues.AND)
        if post.tokens[at].kind != COMMA and not has(post, at, cues.AND | cues.DETERMINER):
            return False
    if post.tokens[first].marks & (AFTER_LINE | AFTER_PAUSE) and not joined:
        return False
    if not joined and not comma:
        inflected = has(post, group.end - 1, cues.IN | cues.CASE)
        return not (inflected or has(post, end, _MARKERS_AFTER) or _role_by_sign(post, first))
    before = lead_in(post, group.first)
    opens_clause = gap_before(post, before + 1) >= CLAUSE or has(
        post, before, cues.CONTRAST | cues.BOTH | cues.AND
    )
    if opens_clause or post.tokens[end].kind < NUMBER:
        return True
    if comma:
        return has(post, end, cues.AND | cues.BOTH)
    # In "paid with A and B was quick", B opens a clause.
    if has(post, end, cues.VERB):
        return False
    _, stop = clause_around(post, first)
    goes_on = stop - end > 3 and not has(post, end, cues.PREPOSITION | cues.BOTH | cues.CONJUNCTION)
    return not (goes_on and has(post, before, cues.PREPOSITION))


@kernel
def _find_role(post: Post, groups: Groups, number: int) -> None:
    group = groups[number]
    group.start, group.stop, group.role = group.first, group.end, SPOKEN_OF
    start, stop = clause_around(post, group.first)
    stop = max(stop, group.end)
    before = lead_in(post, group.first)
    if number and groups[number - 1].end == group.first:
        group.role = _role_by_sign(post, group.first)
    elif before >= start:
        group.role = _role_by_word_before(post, groups, number, before, start, stop)
        marker = post.notes[before].cues & _MARKERS_BEFORE
        while group.role and post.notes[before].cues & marker and before >= start:
            group.start, before = before, before - 1
        # The few words that end "than B ever did" go with it.
        if group.role and stop - group.end <= 2 and number + 1 == len(groups):
            while group.stop < stop and post.tokens[group.stop].kind >= NUMBER:
                group.stop += 1
    if group.role:
        return
    after = _marker_after(post, group.end, stop)
    if after < stop:
        group.role = _role_by_word_after(post, groups, number, after, start, stop)
    while group.role and after < stop and has(post, after, _MARKERS_AFTER):
        group.stop = after = after + 1


@kernel
def _marker_after(post: Post, end: int, stop: int) -> int:
    """Where a marker could stand: after the name, or a thing of its own ("robir app er cheye")."""
    if (
        end + 1 >= stop
        or has(post, end, _MARKERS_AFTER | _NAMES)
        or not has(post, end - 1, cues.CASE)
    ):
        return end
    after = end + 2 if has(post, end + 1, cues.CASE) and not has(post, end + 1, _NAMES) else end + 1
    return after if has(post, after, cues.THAN_AFTER | cues.AS_AFTER) else end


@kernel
def _role_by_sign(post: Post, first: int) -> int:
    """As in "A > B" and "A << B", but not "A -> B"."""
    role = SPOKEN_OF
    for at in range(post.tokens[first - 1].typed_end, post.tokens[first].typed_start):
        sign = post.typed[at]
        if sign == ord(">") or sign == ord("<"):
            role = LOSER if sign == ord(">") else WINNER
        elif sign != ord(" ") and sign != ord("#") and sign != ord("@"):
            return SPOKEN_OF
    return role


@kernel
def _role_by_word_before(
    post: Post, groups: Groups, number: int, before: int, start: int, stop: int
) -> int:
    earlier = cues_between(post, start, before)
    follows_name = number > 0 and groups[number - 1].end > start
    if has(post, before, cues.LOSES_TO):
        return WINNER
    if has(post, before, cues.BEATS):
        return LOSER
    if has(post, before, cues.THAN | cues.OVER) and earlier & cues.PREFERS and follows_name:
        return LOSER
    if has(post, before, cues.OVER) and not has(post, before, cues.PREPOSITION):
        return LOSER if follows_name and groups[number - 1].end == before else SPOKEN_OF
    if has(post, before, cues.AS):
        # Not in "I really like B".
        likes = has(post, before - 1, cues.LIKER)
        return EQUAL if follows_name and not likes else SPOKEN_OF
    if has(post, before, cues.THAN):
        return STANDARD
    switches = cues_between(post, start, stop) & cues.SWITCHES
    return FORMER if has(post, before, cues.FROM) and switches and len(groups) > 1 else SPOKEN_OF


@kernel
def _role_by_word_after(
    post: Post, groups: Groups, number: int, after: int, start: int, stop: int
) -> int:
    if has(post, after, cues.THAN_AFTER):
        return STANDARD
    if len(groups) == 1:
        return SPOKEN_OF
    if has(post, after, cues.AS_AFTER):
        return EQUAL
    if has(post, after, cues.LEFT_AFTER):
        return FORMER
    if not has(post, after, cues.FROM_AFTER):
        return SPOKEN_OF
    # থেকে is "than" only after a genitive or with a word of degree, and with no "to B".
    follows = number > 0 and groups[number - 1].end > start
    leads = number + 1 < len(groups) and groups[number + 1].first < stop
    later = cues_between(post, after + 1, stop)
    if leads and later & cues.SWITCHES:
        return FORMER
    goes_to = leads and has(post, groups[number + 1].end - 1, cues.IN)
    grades = later & cues.GRADED or has(post, after - 1, cues.CASE)
    return STANDARD if (follows or leads) and grades and not goes_to else SPOKEN_OF
