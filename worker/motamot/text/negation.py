"""Which words negate, and which words they reach."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from motamot.text.characters import BOUNDARY, NUMBER, STOP

Negation = Literal["none", "sentence", "clause"]

PLAIN, NEGATES_NEXT, NEGATES_PREVIOUS, TURNS = range(4)
REACH = 3

_AUXILIARIES = "ai are ca could did do does had has have is must need should was were wo would"
_ENGLISH = "not no never cannot nothing nobody none neither nor without hardly barely"
_BENGALI = "না নাহ নি নাই নেই নয় নই নও নন নহে নারে নাতো"
_ROMANISED = "na naa nah nai nei noy nay ni"
_ROMANISED_VERBS = (
    "hoy hobe lage jay jai pari pare pai kore kori ase ashe chai thake dey bujhi chole"
)
_TURNS = "but however though although because কিন্তু তবে তবুও কারণ কারন kintu tobe"

# Bengali joins its negation to the verb. An ending alone would take পানি and ঘটনা for negations,
# so the verbs are conjugated here, and only whole words match.
_STEMS = (
    "কর পার লাগ দেখ বল বুঝ বোঝ জান মান চল থাক আস রাখ পড় শুন শোন ভাব বাস কিন লিখ উঠ ওঠ ধর ছাড় "
    "মিল জম খেল চিন ফির টিক ভুল পাচ্ছ হচ্ছ যাচ্ছ দিচ্ছ চাচ্ছ"
)
_ENDINGS = "ি ে েন ো িস ব বো বে বেন ছি ছে ছেন তেছে তেছি ল লো লাম লেন তো তাম"
_VOWEL_VERBS = (
    "হয় হই হও হবে হবো হল হলো হতো হলাম যায় যাই যাবে যাবো যাব যাবেন গেল গেলো পায় পাই পাবে পাবো "
    "পাব পাবেন পেলাম চায় চাই চান দেয় দেই দেন দিবে দেবে দিবেন দেবেন দিল দিলো নেয় নিবেন নেবেন খায় "
    "খাই খাবেন ছিল ছিলো ছিলাম ভাল ভালো উচিত ঠিক"
)
_LOOK_ALIKES = {"করোনা", "করবনি"}


def roles() -> dict[str, int]:
    verbs = [stem + ending for stem in _STEMS.split() for ending in _ENDINGS.split()]
    joined = [
        *(verb + end for verb in verbs + _VOWEL_VERBS.split() for end in ("না", "নি", "নাই")),
        *(verb + end for verb in _ROMANISED_VERBS.split() for end in ("na", "ni", "nai")),
    ]
    contracted = [verb + end for verb in _AUXILIARIES.split() for end in ("n't", "nt")]
    following = [*_BENGALI.split(), *_ROMANISED.split(), *(set(joined) - _LOOK_ALIKES)]
    return (
        dict.fromkeys([*_ENGLISH.split(), *contracted], NEGATES_NEXT)
        | dict.fromkeys(following, NEGATES_PREVIOUS)
        | dict.fromkeys(_TURNS.split(), TURNS)
    )


_STEPS = np.outer([0, 1, -1, 0], np.arange(1, REACH + 1))


def mark(scope: Negation, kinds: NDArray[np.uint8], role: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Which tokens are negated.

    `sentence` is the SVM paper's way: every other word of a sentence that holds a negation.
    `clause` marks up to REACH words on the negation's own side, stopping at any mark or "but".
    """
    negated = np.zeros(len(kinds), bool)
    (at,) = ((role == NEGATES_NEXT) | (role == NEGATES_PREVIOUS)).nonzero()
    if scope == "none" or not len(at):
        return negated
    if scope == "sentence":
        sentences = ((kinds == STOP) | (kinds == BOUNDARY)).cumsum()
        negated = np.isin(sentences, sentences[at]) & (kinds >= NUMBER)
        negated[at] = False
        return negated
    reached = at[:, None] + _STEPS[role[at]]
    plain = (kinds.take(reached, mode="clip") >= NUMBER) & (
        role.take(reached, mode="clip") == PLAIN
    )
    negated[reached[np.logical_and.accumulate(plain, axis=1)]] = True
    return negated
