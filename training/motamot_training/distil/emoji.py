"""SoftTargets on emoji, which labelled corpora seldom hold."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from motamot.model.bands import SIDES
from motamot.model.predictions import Label
from motamot_training.data.lexicon import FOLDS
from motamot_training.distil.soft_targets import SoftTargets

DECORATED_SHARE = 0.06
LONGEST_DECORATED = 1000
# In logits, for a valence of 1. Alone, an emoji decides; in a post it sways.
PULL_ALONE = 5.0
PULL_IN_A_POST = 2.2
NEUTRAL_START = 1.5


def emoji_tags(valences: Mapping[str, float]) -> dict[str, str]:
    return {emoji: "positive" if v > 0 else "negative" for emoji, v in valences.items() if v}


def emoji_lessons(
    valences: Mapping[str, float], lessons: SoftTargets, labels: Sequence[Label], seed: int
) -> SoftTargets:
    """Each emoji alone and doubled, and some of `lessons` again with an emoji added."""
    random = np.random.default_rng(seed)
    emoji, sides = list(valences), np.array([SIDES[label] for label in labels])
    pulls = np.outer(list(valences.values()), sides)
    repeats = int(np.clip(len(lessons.texts) // 30_000, 1, 4))
    alone = SoftTargets(
        [*emoji, *(one * 2 for one in emoji)] * repeats,
        np.tile(softmax(NEUTRAL_START * (sides == 0) + PULL_ALONE * pulls, 1), (2 * repeats, 1)),
        np.arange(2 * repeats * len(emoji)) % FOLDS,
    )

    short = np.flatnonzero([len(text) < LONGEST_DECORATED for text in lessons.texts])
    hosts = random.choice(short, int(len(short) * DECORATED_SHARE))
    added, forms = random.integers(len(emoji), size=len(hosts)), ("{0} {1}", "{0}{1}{1}", "{1} {0}")
    shares = lessons.targets[hosts] / lessons.targets[hosts].sum(1, keepdims=True)
    decorated = SoftTargets(
        [
            forms[form].format(lessons.texts[host], emoji[one])
            for host, one, form in zip(
                hosts, added, random.choice(3, len(hosts), p=(0.55, 0.3, 0.15)), strict=True
            )
        ],
        softmax(np.log(shares + 0.02) + PULL_IN_A_POST * pulls[added], axis=1),
        lessons.folds[hosts],
    )
    return SoftTargets.join([alone, decorated])
