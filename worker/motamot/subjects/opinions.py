"""From the model's readings of a post's excerpts to a label for each mention."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import LABELS
from motamot.subjects.cues import Notes
from motamot.subjects.excerpts import (
    BYSTANDER,
    INVERTED,
    LOSES,
    OPPOSITE,
    OWN,
    SAYS_NOTHING,
    TAKES_SIDE,
    WHOLE,
    WINS,
    ExcerptRows,
    cut_excerpts,
)
from motamot.subjects.matching import MentionRows
from motamot.text.arrays import Flags, Indexes
from motamot.text.markup import decode_entities
from motamot.text.tokeniser import Tokens

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier

Doubles = NDArray[np.float64]

NEGATIVE, NEUTRAL, POSITIVE = map(LABELS.index, ("negative", "neutral", "positive"))
# A side is up to this many times as likely when the next excerpt has the other: if nothing relates
# the two, if they are parallel, and across a "but".
_CONTRAST_ODDS = np.array([1.0, 3.0, 5.0])
# Where a comparison's words are unclear, as in "lasts longer than", they more often praise.
_PRAISE_ODDS = 2.0


def label_mentions(
    classifier: "Classifier",
    texts: Sequence[str],
    tokens: Tokens,
    notes: Notes,
    mentions: MentionRows,
    post_labels: Indexes,
) -> tuple[Indexes, Indexes]:
    """Each mention's label as a place in LABELS, and its rank among those of the same subject."""
    posts = mentions["post"]
    (firsts,) = np.diff(posts, prepend=-1).nonzero()
    excerpts = cut_excerpts(tokens, notes, posts.take(firsts))
    labels, own = post_labels.take(posts), notes.take(mentions["first"])
    relation, excerpt = own["relation"], own["excerpt"]
    several = _mark(posts[1:][(np.diff(posts) == 0) & (np.diff(mentions["subject"]) != 0)], texts)
    several, cut = several.take(posts), relation != WHOLE

    proposed, differs = labels.copy(), np.zeros(len(posts), bool)
    if len(excerpts.rows):
        encoded = classifier.pipeline.encode_excerpts(tokens, excerpts.picks, excerpts.is_name)
        read = _by_label(classifier, classifier.read_encoded(encoded).probabilities)
        read[~encoded.readable] = np.eye(len(LABELS))[NEUTRAL]
        sides = _sides(read, excerpts.rows)
        proposed[cut] = sides.take(excerpt[cut])
        proposed[relation == OPPOSITE] = POSITIVE + NEGATIVE - proposed[relation == OPPOSITE]
        proposed[relation == BYSTANDER] = NEUTRAL
        about, compares = (
            excerpts.rows["post"],
            excerpts.rows["verdict"] & ~np.uint8(SAYS_NOTHING) != 0,
        )
        two_opinions = _mark(about[sides == POSITIVE], texts) & _mark(
            about[sides == NEGATIVE], texts
        )
        differs = (two_opinions | _mark(about[compares], texts)).take(posts) & cut
    (asked,) = (several | differs).nonzero()
    if len(asked) and classifier.transformer:
        toward = classifier.toward(decode_entities(texts), _spans(tokens, mentions.take(asked)))
        if toward is not None:
            proposed[asked] = _by_label(classifier, toward).argmax(axis=1)
    # A post's only subject keeps the post's label, unless the post has two opinions and one is its.
    may_be_neutral = several & ("neutral" in classifier.manifest.labels)
    takes_own = (several | differs) & ((proposed != NEUTRAL) | may_be_neutral)
    ranks = (takes_own & (proposed != NEUTRAL)) * (1 + (relation <= OWN))
    return np.where(takes_own, proposed, labels), ranks


def _mark(posts: NDArray[np.integer], texts: Sequence[str]) -> Flags:
    marked = np.zeros(len(texts), bool)
    marked[posts] = True
    return marked


def _by_label(classifier: "Classifier", probabilities: Doubles) -> Doubles:
    """With a column for each of LABELS, though the model may have only two."""
    whole = np.zeros((len(probabilities), len(LABELS)))
    whole[:, [LABELS.index(label) for label in classifier.manifest.labels]] = probabilities
    return whole


def _sides(read: Doubles, excerpts: ExcerptRows) -> Indexes:
    """Each excerpt's label, given what sets it against others."""
    verdict = excerpts["verdict"]
    read[verdict & SAYS_NOTHING != 0] = np.eye(len(LABELS))[NEUTRAL]
    read[verdict & TAKES_SIDE != 0] *= [1, 0, _PRAISE_ODDS]
    read = np.where((verdict & INVERTED != 0)[:, None], read[:, ::-1], read)
    (later,) = excerpts["contrasts"].nonzero()
    odds = _CONTRAST_ODDS.take(excerpts["contrasts"][later])[:, None]
    opposed = read[:, ::-1] * [1, 0, 1]
    read[later] *= 1 + (odds - 1) * opposed[later - 1]
    read[later - 1] *= 1 + (odds - 1) * opposed[later]
    sides = np.where(read.any(axis=1), read.argmax(axis=1), NEUTRAL)
    sides[verdict & WINS != 0], sides[verdict & LOSES != 0] = POSITIVE, NEGATIVE
    return sides


def _spans(tokens: Tokens, mentions: MentionRows) -> list[tuple[int, int, int]]:
    """Each mention's post, and its start and end among that post's characters."""
    posts, rows = mentions["post"], tokens.rows
    offsets = rows["typed_end"].take(tokens.bounds.take(posts))
    starts = rows["typed_start"].take(mentions["first"]) - offsets
    ends = rows["typed_end"].take(mentions["last"]) - offsets
    return list(zip(posts.tolist(), starts.tolist(), ends.tolist(), strict=True))
