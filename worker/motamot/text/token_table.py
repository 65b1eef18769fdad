"""All that a bundle knows of each word and phrase (its id, tag and role) behind one look-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from motamot.errors import MotamotError
from motamot.text import negation
from motamot.text.arrays import Records, record
from motamot.text.characters import Cleaning
from motamot.text.phrases import MISSING, PhraseTable, index_phrases
from motamot.text.tokeniser import Tokeniser

TAGS = ("negative", "neutral", "positive")
RESERVED = ("<pad>", "<unknown>", "<name>", *(f"<{tag}>" for tag in TAGS))
PAD, UNKNOWN, NAME, FIRST_TAG = range(4)

# Roles as compiled code has them, in the order of `negation.ROLES`.
NO_ROLE, PLAIN, NEGATES_NEXT, NEGATES_PREVIOUS = range(4)
REASON, CONTRAST, CONTRAST_OR_ADVERB, CONCEDES_NEXT, CONCEDES_PREVIOUS = range(4, 9)

# `tag` is the tag's id, or 0.
_MEANING = record(id=np.int32, tag=np.uint8, role=np.uint8)


@dataclass(frozen=True)
class WordLists:
    vocabulary: Sequence[str] = ()
    """Tokens with a vector of their own, commonest first. Their ids follow the reserved ones."""
    names: Sequence[str] = ()
    """Tokens that all read as NAME, so that which of them a post holds cannot sway it."""
    lexicon: Mapping[str, str] = field(default_factory=dict)
    """Words and phrases, in any spelling, and their tags."""
    roles: Mapping[str, str] = field(default_factory=negation.roles)
    """Words and phrases that negate, contrast or concede, each with one of `negation.ROLES`."""


class TokenTable(NamedTuple):
    phrases: PhraseTable
    meanings: Annotated[Records, _MEANING]
    """By row of `phrases`."""


def token_table(cleaning: Cleaning, lists: WordLists) -> TokenTable:
    groups = (lists.vocabulary, lists.names, lists.lexicon, lists.roles)
    # An older vocabulary may hold both বিষয় and বিষয়ঃ. Repaired, one would take the other's id.
    tokeniser = Tokeniser(cleaning, repairs=False)
    phrases, rows, lengths = index_phrases(tokeniser, [each for group in groups for each in group])
    words = len(lists.vocabulary) + len(lists.names)
    rows[:words][lengths[:words] != 1] = MISSING
    vocabulary, names, tagged, with_role = np.split(rows, np.cumsum(list(map(len, groups)))[:-1])

    meanings = np.zeros(len(rows) + 1, _MEANING)
    meanings["id"] = UNKNOWN
    meanings["id"][vocabulary] = np.arange(len(vocabulary)) + len(RESERVED)
    meanings["id"][names] = NAME
    meanings["tag"][tagged] = _numbers(lists.lexicon, TAGS, FIRST_TAG)
    meanings["role"][with_role] = _numbers(lists.roles, negation.ROLES, PLAIN)
    meanings[MISSING] = (UNKNOWN, 0, NO_ROLE)
    return TokenTable(phrases, meanings)


def _numbers(listed: Mapping[str, str], choices: Sequence[str], first: int) -> list[int]:
    numbers = {choice: number for number, choice in enumerate(choices, first)}
    try:
        return [numbers[choice] for choice in listed.values()]
    except KeyError as error:
        raise MotamotError(f"a word list has {error}, not one of {', '.join(choices)}") from None
