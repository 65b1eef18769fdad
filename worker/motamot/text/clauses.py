"""Cuts a post's words into clauses, and says what part each clause plays in the post."""

from motamot.text.arrays import Indexes
from motamot.text.characters import COMMA, NUMBER, STOP, SYMBOL
from motamot.text.native import kernel
from motamot.text.scan import AFTER_LINE, AFTER_PAUSE, JOINED, QUESTION
from motamot.text.token_table import CONCEDES_NEXT, CONCEDES_PREVIOUS, CONTRAST, PLAIN
from motamot.text.words import Words, has_word_after, is_negation

# A clause's flags. A contrast word opens a later clause; it is at or after the last such word:
BEFORE_CONTRAST, AFTER_CONTRAST = 1, 2
CONCESSIVE, IN_QUESTION, IN_FIRST_SENTENCE, IN_LAST_SENTENCE, HOLDS_NEGATION = 4, 8, 16, 32, 64
# Added to the flags for a negated id.
NEGATED = 128
# Kept only until the flags are whole. The clause opens a sentence; a contrast word opens it:
_OPENS_SENTENCE, _CONTRASTS = 256, 512
# What lies between the last clause and the next word.
_ENDED, _STOPPED = 1024, 2048


@kernel
def cut_clauses(words: Words, count: int, flags: Indexes) -> None:
    """Sets the `clause` of each word that has ids, and fills `flags`."""
    clause, waiting = -1, _ENDED | _STOPPED
    for at in range(count):
        word = words[at]
        if word.marks & (AFTER_LINE | AFTER_PAUSE):
            waiting |= _ENDED | (_OPENS_SENTENCE if word.marks & AFTER_LINE else 0)
        own = _own_flags(words, at, count) if word.role > PLAIN else 0
        waiting, own = waiting | own & _ENDED, own & ~_ENDED
        # Marks stay with the clause that they end, and so do emoji, unless after a stop.
        opens = word.kind >= NUMBER or (word.kind == SYMBOL and waiting & _STOPPED != 0)
        if (word.kept or word.tag) and (clause < 0 or (opens and waiting & _ENDED)):
            clause += 1
            flags[clause], waiting = waiting & ~(_ENDED | _STOPPED), 0
        if waiting & _ENDED:
            waiting |= own
        else:
            flags[clause] |= own
        word.clause = clause
        if word.kind == STOP and not _inside_number(words, at, count):
            waiting |= _ENDED | _STOPPED | _OPENS_SENTENCE
            if word.marks & QUESTION and clause >= 0:
                flags[clause] |= IN_QUESTION
        elif word.role == CONCEDES_PREVIOUS or (
            word.kind == COMMA and not _inside_number(words, at, count)
        ):
            waiting |= _ENDED
    _relate(flags, clause + 1)


@kernel
def _own_flags(words: Words, at: int, count: int) -> int:
    """What a word's role adds to its clause's flags, with _ENDED if it starts a clause."""
    role = words[at].role
    if is_negation(role):
        return HOLDS_NEGATION
    if role == CONCEDES_PREVIOUS:
        return CONCESSIVE
    if role == CONCEDES_NEXT:
        # "Pricey. Good food though" puts the weight where "but" would.
        return CONCESSIVE | _ENDED if has_word_after(words, at, count) else _CONTRASTS
    if role == CONTRAST:
        # With nothing after it, কিন্তু only stresses: "ভালো কিন্তু!"
        following = at + 1
        while following < count and words[following].kind < SYMBOL:
            following += 1
        return _CONTRASTS | _ENDED if following < count else 0
    return 0


@kernel
def _inside_number(words: Words, at: int, count: int) -> bool:
    """As in 3.5 and 10,000."""
    if not 0 < at < count - 1 or not words[at].marks & words[at + 1].marks & JOINED:
        return False
    return bool(words[at - 1].kind == NUMBER and words[at + 1].kind == NUMBER)


@kernel
def _relate(flags: Indexes, count: int) -> None:
    """Adds the flags that depend on a post's other clauses."""
    last_contrast, first_sentence = count, IN_FIRST_SENTENCE
    for clause in range(count):
        if flags[clause] & _CONTRASTS:
            last_contrast = clause
        if clause and flags[clause] & _OPENS_SENTENCE:
            first_sentence = 0
        flags[clause] |= first_sentence
    sentence = IN_LAST_SENTENCE
    for clause in range(count - 1, -1, -1):
        own = flags[clause]
        sentence |= own & IN_QUESTION
        flags[clause] = own & NEGATED - 1 | sentence
        if last_contrast < count:
            flags[clause] |= BEFORE_CONTRAST if clause < last_contrast else AFTER_CONTRAST
        if own & _OPENS_SENTENCE:
            sentence = 0
