"""Which data the bundled CNN learns from, and how."""

import copy
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray

from motamot.model.predictions import LABELS
from motamot.text.tokeniser import Tokeniser
from motamot_export.checkpoint import Checkpoint
from motamot_training.bundled.card import PROVENANCE
from motamot_training.bundled.corpora import UNLABELLED, Corpora, all_written, more_written
from motamot_training.bundled.garbling import garbled
from motamot_training.bundled.names import proper_names
from motamot_training.bundled.soft_targets import (
    about_people,
    corpus_targets,
    distilled_targets,
    rated_targets,
)
from motamot_training.bundled.word_vectors import polar_words, word_vectors
from motamot_training.calibration import fit_blend
from motamot_training.data import lists
from motamot_training.data.dataset import Dataset, LabelledPosts
from motamot_training.data.vocabulary import count_words
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.plan import Plan
from motamot_training.fit.recipes import RECIPES
from motamot_training.fit.strength import fit_bands
from motamot_training.progress import Progress

# So that no one kind of text outweighs the rest.
MOST_POSTS = {
    "text/bn-headlines": 50_000,
    "text/en-posts": 110_000,
    "en-sentiment140/train": 50_000,
}
LONGEST_POST = 400
# The rated posts hold too little English, so the first CNN learns from these as well.
ENGLISH = ("en-tweets/train", "en-extra/tweets", "en-extra/dynasent", "en-extra/valence")
GARBLED_POSTS = 9000
TAGS = {"-2": "negative", "2": "positive"}
# Nigerian Pidgin shares most of its words with English: declining it would decline English too.
NOT_DECLINED = {"pcm"}
# Words start from the teacher's vectors, so their own have less to learn.
RECIPE = replace(
    RECIPES["default"],
    epochs=3,
    largest_batch=512,
    learning_rate=6e-3,
    vector_learning_rate=1.5e-3,
    initial_spread=0.005,
    dropout=0.05,
    word_dropout=0.15,
    least_count=3,
    most_words=100_000,
)
# The first CNN is never served, so it may be slow.
WIDE = msgspec.structs.replace(
    RECIPE.shape, dimensions=64, filters=192, summed=64, hidden=128, flipped=16
)

# Added to the logits of negative, neutral and positive. On the dev posts this costs no accuracy,
# and finds more of the posts that take a side.
OFFSETS = (0.1, -0.25, 0.0)
# Complaints are rare, so even odds flag too few. This gives the best F1 on the dev posts.
COMPLAINT_OFFSET = 0.5


def dev_posts(corpora: Corpora) -> LabelledPosts:
    return LabelledPosts.of([*corpora.rated("dev"), *more_written(held_out=True)])


@torch.no_grad()
def calibrated(checkpoint: Checkpoint, corpora: Corpora) -> Checkpoint:
    """On real posts alone, half of them hard. Written ones are easy, and would make it too sure."""
    fair, network = corpora.rated("dev"), copy.deepcopy(checkpoint.network)
    hard = random.Random(0).sample(corpora.further_rated(held_out=True), len(fair))
    posts, labels = LabelledPosts.of([*fair, *hard]), network.labels
    network.output.bias[:labels] += torch.tensor(OFFSETS)
    network.output.bias[-1] += COMPLAINT_OFFSET
    logits = network.read(checkpoint.pipeline, posts.texts)[:, :labels]
    fitted = fit_blend([logits], posts.numbers(LABELS), np.ones(len(posts)), offsets=False)
    network.scale_logits(float(fitted.scales[0]))
    adjusted = replace(checkpoint, network=network)
    return replace(adjusted, bands=fit_bands(adjusted))


def _texts(corpora: Corpora, names: Sequence[str]) -> list[str]:
    held_out, chosen = {example.text for example in corpora.further_rated(held_out=True)}, []
    for name in names:
        texts = [t for t in corpora.texts(name) if len(t) <= LONGEST_POST and t not in held_out]
        chosen += random.Random(0).sample(texts, min(len(texts), MOST_POSTS.get(name, len(texts))))
    return chosen


def first_plan(corpora: Corpora) -> Plan:
    """A CNN from the posts that have a label, which then helps to label the rest."""

    def soft_targets(dataset: Dataset, folds: NDArray[np.int64]) -> SoftTargets:
        return SoftTargets.join([rated_targets(dataset, folds), corpus_targets(corpora, dataset)])

    written = all_written()
    rated = LabelledPosts.of([*written, *corpora.rated("train"), *corpora.further_rated()])
    texts = [example.text for example in written]
    uses = Counter(re.findall("[a-z]+", " ".join(texts).lower()))
    ordinary = {*re.findall(r"\b[a-z]+", " ".join(texts)), *(w for w in uses if uses[w] >= 8)}
    everything = [text for name in UNLABELLED for text in corpora.texts(name)]
    names = [*proper_names(everything, ordinary), *lists.words("corpus-names.txt")]
    polar = set[str]().union(*polar_words().values())
    return Plan(
        dataset=Dataset(train=rated, dev=dev_posts(corpora), unlabelled=_texts(corpora, ENGLISH)),
        recipe=replace(RECIPE, shape=WIDE, dropout=0.15, epochs=2),
        # Most rated posts were picked for being hard, which hides how far the plainest words lean.
        lexicon={word: tag for mark, tag in TAGS.items() for word in sorted(polar_words()[mark])},
        words=[*count_words(Tokeniser(), texts), *sorted(polar)],
        names=[name for name in names if name not in polar],
        word_vectors=word_vectors,
        soft_targets=soft_targets,
    )


def final_plan(corpora: Corpora, first: Checkpoint, progress: Progress) -> Plan:
    def soft_targets(dataset: Dataset, folds: NDArray[np.int64]) -> SoftTargets:
        rated = rated_targets(dataset, folds)
        return SoftTargets.join(
            [rated, distilled_targets(corpora, first, dataset, folds, progress)]
        )

    plan, unlabelled = first_plan(corpora), _texts(corpora, UNLABELLED)
    more = corpora.rows("other-languages/more")
    return replace(
        plan,
        dataset=replace(plan.dataset, unlabelled=unlabelled),
        recipe=RECIPE,
        decline=[
            *corpora.texts("other-languages/train"),
            *(row["text"] for row in more if row["language"] not in NOT_DECLINED),
            *garbled(unlabelled, GARBLED_POSTS, seed=0),
        ],
        # The nearest of ours to other languages, and a small part of the rest.
        accept=(_texts(corpora, ("text/bn-latin", "bn-latin/train")), about_people().texts[::2]),
        soft_targets=soft_targets,
        provenance=PROVENANCE,
    )
