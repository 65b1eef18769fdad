"""Cuts a post into the excerpts that speak of each name, for the model to read one by one."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from motamot.subjects import cues
from motamot.subjects.cues import Notes
from motamot.subjects.names import (
    CLAUSE,
    CONJUNCTION,
    EQUAL,
    FORMER,
    GROUP,
    LOSER,
    NOTHING,
    SENTENCE,
    SPOKEN_OF,
    STANDARD,
    Groups,
    Post,
    clause_around,
    cues_between,
    gap_before,
    has,
    is_asked,
    lead_in,
    list_groups,
)
from motamot.text.arrays import Flags, Indexes, Records, record
from motamot.text.characters import COMMA, SYMBOL
from motamot.text.native import entry, kernel
from motamot.text.tokeniser import Tokens

# How a name's label follows from its excerpt's. With WHOLE it has none, and takes the post's.
WHOLE, OWN, SAME, OPPOSITE, BYSTANDER = range(5)
# What a comparison says of an excerpt: it takes a side; the other side from its words; it wins.
TAKES_SIDE, INVERTED, WINS, LOSES = 1, 2, 4, 8
# It has no word that could be an opinion, or says that its author cannot judge.
SAYS_NOTHING = 16
# How an excerpt stands to the one before: each opens a clause with its name; "but" parts them.
PARALLEL, CONTRASTED = 1, 2
# From token `start` of its post on.
EXCERPT = record(post=np.int32, start=np.int32, verdict=np.uint8, contrasts=np.uint8)
ExcerptRows = Annotated[Records, EXCERPT]

_FUNCTION_WORDS = (
    *(cues.NEGATION, cues.CONTRAST, cues.AND, cues.CASE, cues.PREPOSITION, cues.DETERMINER),
    *(cues.VERB, cues.FILLER, cues.ALSO, cues.SUBJECT, cues.INSIDE_NAME, cues.OTHER_NAME),
)
_NO_CONTENT = sum(_FUNCTION_WORDS)
# A sentence with fewer words than this may be sarcasm on the one before: "Great job, Robi."
_LEAST_WORDS = 2
# With more words than this, an excerpt with "haven't tried" has an opinion after all.
_MOST_UNTRIED = 3


class Excerpt(NamedTuple):
    text: str
    opposite: bool
    """Whether the subject takes the other side from these words."""
    by_rule: bool
    """Whether a rule gives the label, whatever the model makes of them."""


class Excerpts(NamedTuple):
    rows: ExcerptRows
    picks: Indexes
    """Their tokens, with a boundary before and after each."""
    is_name: Flags
    """For each pick."""

    def spell(self, tokens: Tokens, number: int, relation: int) -> Excerpt:
        start, stop = np.flatnonzero(self.picks == 0)[number : number + 2]
        picks, spellings = self.picks[start + 1 : stop], tokens.spellings()
        verdict = self.rows[number].verdict
        return Excerpt(
            " ".join(spellings[at] for at in picks),
            opposite=bool(relation == OPPOSITE) != bool(verdict & INVERTED),
            by_rule=bool(verdict & (WINS | LOSES | SAYS_NOTHING)),
        )


def cut_excerpts(tokens: Tokens, notes: Notes, posts: Indexes) -> Excerpts:
    """Also gives the note of each name in these posts its `excerpt` and `relation`."""
    room = int((tokens.bounds.take(posts + 1) - tokens.bounds.take(posts)).sum()) + 1
    out = Excerpts(np.empty(room, EXCERPT), np.zeros(2 * room, np.intp), np.zeros(2 * room, bool))
    counts = np.array([0, 1], np.intp)
    _cut(tokens, notes, posts.astype(np.intp), np.empty(room, GROUP), out, counts)
    rows, picks = counts.tolist()
    return Excerpts(out.rows[:rows], out.picks[:picks], out.is_name[:picks])


@entry
def _cut(
    tokens: Tokens, notes: Notes, posts: Indexes, room: Groups, out: Excerpts, counts: Indexes
) -> int:
    for number in posts:
        start, stop = tokens.bounds[number], tokens.bounds[number + 1] + 1
        post = Post(tokens.rows[start:stop], notes[start:stop], tokens.typed)
        groups = room[: list_groups(post, room)]
        excerpts = out.rows[counts[0] :]
        count = _divide(post, groups, excerpts)
        compares = _compare(post, groups, excerpts[:count])
        if count == 1 and not compares:
            for at in range(len(post.notes)):
                post.notes[at].relation = WHOLE
            continue
        for at in range(len(post.notes) - 1):
            post.notes[at].excerpt += counts[0]
        for excerpt in range(count):
            excerpts[excerpt].post = number
        counts[0] += count
        counts[1] = _pick(post, groups, excerpts[:count], start, out, counts[1])
    return 0


@kernel
def _divide(post: Post, groups: Groups, excerpts: ExcerptRows) -> int:
    """Gives each group that is spoken of its words, up to where the next one's begin."""
    count, previous = _open(excerpts, 0, 1, 0), -1
    for number in range(len(groups)):
        group = groups[number]
        if group.role != SPOKEN_OF:
            continue
        relation = OWN
        if previous < 0:
            cut = _cut_from_preamble(post, groups, number)
        elif group.subject >= 0 and group.subject == groups[previous].subject:
            cut = 0
        else:
            cut, relation = _cut_between(post, groups[previous], group)
        stop = _words_end(post, groups, number)
        if cut and previous >= 0 and not _content(post, cut, stop) and not is_asked(post, cut):
            # "A is fine. B is not", or "B too": the words left out are those before.
            said = cues_between(post, cut, stop)
            relation = OPPOSITE if said & cues.NEGATION and not said & cues.ALSO else SAME
            excerpts[count - 1].verdict |= TAKES_SIDE if relation == OPPOSITE else 0
            group.start, group.stop, cut = cut, stop, 0
        elif cut and previous >= 0 and _says_both(post, groups[previous], group, stop):
            cut = 0
        if cut:
            contrasts = (
                PARALLEL if previous >= 0 and _is_parallel(post, groups[previous], group) else 0
            )
            if has(post, cut, cues.CONTRAST) or has(post, cut - 1, cues.CONCEDED):
                contrasts = CONTRASTED
            count = _open(excerpts, count, cut, contrasts)
        _relate(post, group, count - 1, relation)
        previous = number
    return count


@kernel
def _is_parallel(post: Post, earlier: Any, later: Any) -> bool:
    gaps = gap_before(post, earlier.first), gap_before(post, later.first)
    return gaps[0] >= CLAUSE and gaps[1] >= CLAUSE


@kernel
def _open(excerpts: ExcerptRows, count: int, start: int, contrasts: int) -> int:
    excerpt = excerpts[count]
    excerpt.start, excerpt.verdict, excerpt.contrasts = start, 0, contrasts
    return count + 1


@kernel
def _relate(post: Post, group: Any, excerpt: int, relation: int) -> None:
    for at in range(group.first, group.end):
        post.notes[at].excerpt, post.notes[at].relation = excerpt, relation


@kernel
def _widest_gap(post: Post, start: int, stop: int) -> tuple[int, int]:
    """The last of the widest gaps before the tokens from `start` to `stop`, and its width."""
    cut, widest = stop, NOTHING
    for at in range(start, stop + 1):
        gap = gap_before(post, at)
        if gap and gap >= widest:
            cut, widest = at, gap
    return cut, widest


@kernel
def _cut_from_preamble(post: Post, groups: Groups, number: int) -> int:
    """Where the words about a post's only name begin, if those before it stand apart; else 0."""
    group = groups[number]
    for other in range(len(groups)):
        if other != number and (group.subject < 0 or groups[other].subject != group.subject):
            return 0
    cut, gap = _widest_gap(post, 2, group.first)
    stop = len(post.tokens) - 1
    apart = gap == SENTENCE or (gap == CLAUSE and has(post, cut, cues.CONTRAST))
    if not apart or cues_between(post, cut, stop) & cues.THANKS:
        return 0
    own = _content(post, cut, stop) + (cues_between(post, group.end, stop) & cues.VERB != 0)
    return cut if own >= _LEAST_WORDS and _content(post, 1, cut) else 0


@kernel
def _cut_between(post: Post, earlier: Any, later: Any) -> tuple[int, int]:
    """Where the later group's words begin, or 0 if it has none; and its relation."""
    cut, gap = _widest_gap(post, earlier.end, later.first)
    if gap >= CONJUNCTION:
        return cut, OWN
    before = lead_in(post, later.first)
    start, stop = clause_around(post, earlier.first)
    earlier_is_aside = lead_in(post, earlier.first) >= start
    if has(post, before, cues.PREPOSITION) or before < later.first - 1:
        # "A charged me twice for a B order" is about A.
        return 0, SAME if earlier_is_aside else BYSTANDER
    if has(post, later.end - 1, cues.BY) or has(post, later.end, cues.BY):
        return 0, BYSTANDER
    if earlier.first > start and not _content(post, later.end, max(stop, later.end)):
        # In "love A hate B", each opinion comes before its name.
        return earlier.end, OWN
    return later.first, OWN


@kernel
def _words_end(post: Post, groups: Groups, number: int) -> int:
    for later in range(number + 1, len(groups)):
        if groups[later].role == SPOKEN_OF:
            return _widest_gap(post, groups[number].end, groups[later].first)[0]
    return len(post.tokens) - 1


@kernel
def _content(post: Post, start: int, stop: int) -> int:
    """How many words and emoji here could carry an opinion."""
    count = 0
    for at in range(start, stop):
        count += post.tokens[at].kind >= SYMBOL and not has(post, at, _NO_CONTENT)
    return count


@kernel
def _says_both(post: Post, earlier: Any, later: Any, stop: int) -> bool:
    """Whether "both" takes in the two groups, as in "A's app and B's site are both slow"."""
    start, _ = clause_around(post, earlier.first)
    said = cues_between(post, start, earlier.first) | cues_between(post, later.end, stop)
    return said & cues.BOTH != 0 and later.subject >= 0 and earlier.subject >= 0


@kernel
def _compare(post: Post, groups: Groups, excerpts: ExcerptRows) -> bool:
    """Ties each compared group to the excerpt that it stands in, and says if any has no words."""
    host, any_tied = 0, False
    for number in range(len(groups)):
        group = groups[number]
        while host + 1 < len(excerpts) and excerpts[host + 1].start <= group.first:
            host += 1
        if group.role != SPOKEN_OF:
            start, stop = clause_around(post, group.first)
            said = cues_between(post, start, stop)
            negated, asked = said & cues.NEGATION != 0, is_asked(post, group.first)
            if group.role == EQUAL:
                verdict = TAKES_SIDE if negated and not asked else 0
            elif group.role == FORMER or asked:
                verdict = 0
            elif group.role == STANDARD:
                verdict = TAKES_SIDE | (INVERTED if said & cues.LESS else 0)
            else:
                denied = cues_between(post, start, group.start) & cues.NEGATION != 0
                verdict = WINS if (group.role == LOSER) != denied else LOSES
            excerpts[host].verdict |= verdict
            _relate(post, group, host, SAME if group.role == EQUAL and not negated else OPPOSITE)
        any_tied |= post.notes[group.first].relation > SAME
    return any_tied


@kernel
def _pick(
    post: Post, groups: Groups, excerpts: ExcerptRows, offset: int, out: Excerpts, count: int
) -> int:
    """Adds each excerpt's tokens, less those of compared groups, with one token for a name."""
    next_group = 0
    for number in range(len(excerpts)):
        excerpt, first = excerpts[number], count
        stop = excerpts[number + 1].start if number + 1 < len(excerpts) else len(post.tokens) - 1
        untried = cues_between(post, excerpt.start, stop) & cues.UNTRIED
        content = _content(post, excerpt.start, stop)
        if not excerpt.verdict and (not content or (untried and content <= _MOST_UNTRIED)):
            excerpt.verdict = SAYS_NOTHING
        for at in range(excerpt.start, stop):
            while next_group < len(groups) - 1 and groups[next_group].stop <= at:
                next_group += 1
            group = groups[next_group]
            in_group = group.start <= at < group.stop
            if in_group and (group.role != SPOKEN_OF or group.start < group.first):
                continue
            if has(post, at, cues.INSIDE_NAME) or (
                excerpt.verdict & INVERTED and has(post, at, cues.LESS)
            ):
                continue
            joins = has(post, at, cues.CONTRAST | cues.CONJUNCTION) and not in_group
            if count == first and (joins or post.tokens[at].kind == COMMA):
                continue
            out.picks[count], out.is_name[count] = offset + at, has(post, at, cues.SUBJECT)
            count += 1
        if count > first and post.tokens[out.picks[count - 1] - offset].kind == COMMA:
            count -= 1
        # The batch's first token is a boundary.
        out.picks[count], out.is_name[count] = 0, False
        count += 1
    return count
