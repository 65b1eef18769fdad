"""Soft targets for emoji, which labelled corpora seldom hold."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from motamot.model.bands import SIDES
from motamot.model.predictions import Label
from motamot_training.data.lexicon import FOLDS
from motamot_training.distil.soft_targets import SoftTargets

DECORATED_SHARE = 0.06
MOST_DECORATED = 12_000
LONGEST_DECORATED = 1000
# In logits, for a valence of 1. Alone, an emoji decides; in a post it sways.
PULL_ALONE = 5.0
PULL_IN_A_POST = 2.2
NEUTRAL_START = 1.5
RATING_ALONE = 1.6
RATING_IN_A_POST = 0.5


def emoji_tags(valences: Mapping[str, float]) -> dict[str, str]:
    return {emoji: "positive" if v > 0 else "negative" for emoji, v in valences.items() if v}


def emoji_targets(
    valences: Mapping[str, float], others: SoftTargets, labels: Sequence[Label], seed: int
) -> SoftTargets:
    """Each emoji alone and doubled, and some of `others` again with an emoji added."""
    random = np.random.default_rng(seed)
    emoji, sides = list(valences), np.array([SIDES[label] for label in labels])
    values = np.array(list(valences.values()))
    pulls = np.outer(values, sides)
    repeats = int(np.clip(len(others) // 30_000, 1, 4))
    alone = SoftTargets(
        [*emoji, *(one * 2 for one in emoji)] * repeats,
        np.tile(softmax(NEUTRAL_START * (sides == 0) + PULL_ALONE * pulls, 1), (2 * repeats, 1)),
        np.tile(np.column_stack([RATING_ALONE * values, 0 * values]), (2 * repeats, 1)),
        np.arange(2 * repeats * len(emoji)) % FOLDS,
    )

    weights = others.targets.sum(1)
    short = np.flatnonzero([len(text) < LONGEST_DECORATED for text in others.texts] & (weights > 0))
    hosts = random.choice(short, min(int(len(short) * DECORATED_SHARE), MOST_DECORATED))
    added, forms = random.integers(len(emoji), size=len(hosts)), ("{0} {1}", "{0}{1}{1}", "{1} {0}")
    shares = others.targets[hosts] / weights[hosts, None]
    extras = others.extras[hosts]
    extras[:, 0] = (extras[:, 0] + RATING_IN_A_POST * values[added]).clip(-2, 2)
    decorated = SoftTargets(
        [
            forms[form].format(others.texts[host], emoji[one])
            for host, one, form in zip(
                hosts, added, random.choice(3, len(hosts), p=(0.55, 0.3, 0.15)), strict=True
            )
        ],
        softmax(np.log(shares + 0.02) + PULL_IN_A_POST * pulls[added], axis=1),
        extras,
        others.folds[hosts],
    )
    return SoftTargets.join([alone, decorated])
