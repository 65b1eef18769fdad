"""Finds where posts mention subjects."""

from collections.abc import Iterator, Mapping
from typing import Annotated, NamedTuple

import numpy as np

from motamot.subjects import cues
from motamot.subjects.cues import Notes, note_cues
from motamot.subjects.definitions import Subject
from motamot.subjects.inflection import (
    GENITIVE,
    LOCATIVE,
    MAYBE_ENGLISH,
    inflections,
    name_forms,
)
from motamot.text.arrays import Indexes, Records, record
from motamot.text.markup import in_address
from motamot.text.native import entry, kernel
from motamot.text.phrases import Hits, find_phrases, index_phrases
from motamot.text.scan import IN_TAG
from motamot.text.tokeniser import Tokeniser, Tokens

# What a phrase is to a subject, in the order in which one phrase's meanings are applied.
_ALIAS, _AMBIGUOUS, _CONTEXT, _UNLESS = range(4)
_MEANING = record(row=np.int32, subject=np.int16, use=np.uint8, form=np.uint8)
# From token `first` to token `last`.
MENTION = record(
    post=np.int32, first=np.int32, last=np.int32, subject=np.int16, use=np.uint8, form=np.uint8
)
MentionRows = Annotated[Records, MENTION]


class _Meanings(NamedTuple):
    rows: Annotated[Records, _MEANING]
    starts: Indexes
    """Where each phrase's meanings start, by its row in the table."""


class AliasMatcher:
    """Matches whole tokens, so that spelling, case and punctuation are the tokeniser's business."""

    def __init__(self, subjects: Mapping[str, Subject], tokeniser: Tokeniser) -> None:
        """Raises ValueError for a phrase that could never have an effect."""
        self._count = len(subjects)
        phrases: list[str] = []
        groups, sizes, forms = [], [], bytearray()
        for number, (name, subject) in enumerate(subjects.items()):
            for use, spellings in _spellings(name, subject, tokeniser):
                phrases += spellings
                forms.extend(spellings.values())
                groups.append((0, number, use, 0))
                sizes.append(len(spellings))
        meanings = np.array(groups, _MEANING).repeat(sizes)
        self._table, meanings["row"], _ = index_phrases(tokeniser, phrases)
        meanings["form"] = forms
        meanings = meanings[np.lexsort((meanings["use"], meanings["row"]))]
        starts = meanings["row"].searchsorted(np.arange(len(phrases) + 2, dtype=np.int32))
        self._meanings = _Meanings(meanings, starts)
        self._names = np.zeros(len(starts), bool)
        self._names[meanings["row"][meanings["use"] <= _AMBIGUOUS]] = True

    def find(self, tokens: Tokens) -> tuple[MentionRows, Notes]:
        """The mentions, by post, and notes on the tokens of the posts that have any."""
        hits = find_phrases(self._table, tokens, np.arange(len(tokens.bounds) - 1))
        named = hits[self._names.take(hits["row"])]
        if not len(named):
            return np.empty(0, MENTION), np.empty(0, cues.NOTE)
        posts, rows, starts = named["post"], named["row"], self._meanings.starts
        notes = note_cues(tokens, posts[np.diff(posts, prepend=-1) > 0])
        room = int((starts.take(rows + 1) - starts.take(rows)).sum())
        mentions, supported = np.empty(room, MENTION), np.full(self._count, -1, np.intp)
        return mentions[: _match(self._meanings, tokens, hits, notes, supported, mentions)], notes


def _spellings(
    name: str, subject: Subject, tokeniser: Tokeniser
) -> Iterator[tuple[int, dict[str, int]]]:
    names = [name.strip(), *subject.aliases, *subject.ambiguous]
    given = [*names, *subject.unless, *subject.context]
    # An alias may be written as a handle or a hashtag.
    bare = {phrase: phrase.replace("@", " ").replace("#", " ").strip() for phrase in given}
    words = dict(zip(bare, map("".join, tokeniser.words(list(bare.values()))), strict=True))
    if empty := [phrase for phrase in given if not words[phrase]]:
        raise ValueError(f"the subject {name!r} has no word to match in {empty[0]!r}")
    doubtful = {words[each] for each in subject.ambiguous or (names if subject.context else ())}
    for alias in dict.fromkeys(names):
        if words[alias] in doubtful:
            # "MyGP" and "@robisupport" leave no doubt.
            plain = inflections(bare[alias])
            yield _AMBIGUOUS, plain
            joined = name_forms(bare[alias]).items()
            yield _ALIAS, {form: known for form, known in joined if form not in plain}
        else:
            yield _ALIAS, name_forms(bare[alias])
    for phrase in subject.context:
        yield _CONTEXT, inflections(bare[phrase])
    for phrase in subject.unless:
        if not any(words[alias] in words[phrase] for alias in names):
            raise ValueError(
                f"the subject {name!r} lists {phrase!r} under `unless`, which holds none of its "
                "aliases. Give the whole phrase, with the alias in it"
            )
        yield _UNLESS, inflections(bare[phrase])


@entry
def _match(
    meanings: _Meanings,
    tokens: Tokens,
    hits: Hits,
    notes: Notes,
    supported: Indexes,
    mentions: MentionRows,
) -> int:
    """`supported` holds the last post that had a context word or a sure alias of each subject."""
    count = kept = 0
    for number in range(len(hits)):
        hit = hits[number]
        for at in range(meanings.starts[hit.row], meanings.starts[hit.row + 1]):
            meaning = meanings.rows[at]
            if meaning.use == _CONTEXT:
                supported[meaning.subject] = hit.post
            elif meaning.use == _UNLESS:
                earlier = count - 1
                while earlier >= kept and mentions[earlier].last >= hit.first:
                    if mentions[earlier].subject == meaning.subject:
                        mentions[earlier].use = _UNLESS
                    earlier -= 1
            else:
                mention = mentions[count]
                mention.post, mention.first, mention.last = hit.post, hit.first, hit.last
                mention.subject, mention.form = meaning.subject, meaning.form
                tagged = tokens.rows[hit.first].marks & IN_TAG
                mention.use = _ALIAS if tagged else meaning.use
                count += 1
        if count > kept and (number + 1 == len(hits) or hits[number + 1].post != hit.post):
            kept = count = kept + _sift(tokens, notes, supported, mentions[kept:count])
    return kept


@kernel
def _sift(tokens: Tokens, notes: Notes, supported: Indexes, mentions: MentionRows) -> int:
    """Moves one post's true mentions to the front, notes them, and returns their count."""
    post = mentions[0].post
    start, stop = tokens.bounds[post], tokens.bounds[post + 1]
    offset = tokens.rows[start].typed_end
    typed = tokens.typed[offset : tokens.rows[stop].typed_start]
    english = 0
    for at in range(start, stop):
        english += 1 if notes[at].cues & cues.ENGLISH else 0
        english -= 1 if notes[at].cues & cues.ROMANISED else 0
    doubts = MAYBE_ENGLISH if english > 0 else 0
    for number in range(len(mentions)):
        mention = mentions[number]
        place = tokens.rows[mention.first].typed_start - offset
        if mention.form & doubts or in_address(typed, place):
            mention.use = _UNLESS
        elif mention.use == _ALIAS:
            supported[mention.subject] = post
    kept = 0
    for number in range(len(mentions)):
        mention = mentions[number]
        if mention.use != _UNLESS and supported[mention.subject] == post:
            notes[mention.first].cues |= cues.SUBJECT
            notes[mention.first].subject = mention.subject
            notes[mention.last].cues |= cues.IN if mention.form & LOCATIVE else 0
            notes[mention.last].cues |= cues.CASE if mention.form & GENITIVE else 0
            for at in range(mention.first + 1, mention.last + 1):
                notes[at].cues |= cues.INSIDE_NAME
            mentions[kept] = mention
            kept += 1
    return kept
