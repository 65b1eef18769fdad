"""From courses of labelled posts to a checkpoint."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.model.predictions import Label
from motamot.text.pipeline import Pipeline
from motamot.text.token_table import RESERVED, WordLists
from motamot.text.tokeniser import Tokeniser
from motamot_export.checkpoint import Checkpoint, Provenance
from motamot_export.linear import Floats, Gate
from motamot_training.data import lists
from motamot_training.data.dataset import Dataset, Posts, label_weights, labels_of, prepare
from motamot_training.data.lexicon import FOLDS, induce
from motamot_training.data.vocabulary import common_words, count_words, scripts_seen
from motamot_training.distil.distillation import Distiller
from motamot_training.distil.emoji import emoji_lessons, emoji_tags
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.fine_tune import Base
from motamot_training.fit.gate import fit_gate
from motamot_training.fit.recipes import RECIPES, Recipe
from motamot_training.fit.svm import fit_svm
from motamot_training.fit.train_loop import Dev, Pipelines, learn
from motamot_training.progress import Progress

DRILL_REPEATS = 3
OWN_DATA_LICENCE = "Whatever its training data allows; its trainer stated no licence."


@dataclass(frozen=True, kw_only=True)
class Plan:
    courses: Sequence[Dataset]
    recipe: Recipe = RECIPES["default"]
    seed: int = 0
    lexicon: Mapping[str, str] = field(default_factory=dict)
    """Listed words, whose tags overrule the induced ones."""
    decline: Sequence[str] = ()
    """Posts in languages that the model should decline."""
    drills: Posts = field(default_factory=Posts)
    """Plain cases that the model should get right, which no teacher or lexicon learns from."""
    base: Base | None = None
    cache: Path | None = None
    """Where fine-tuned teachers and their answers are kept between runs."""
    provenance: Provenance = field(
        default_factory=lambda: Provenance(name="custom", licence=OWN_DATA_LICENCE)
    )


def train(plan: Plan, progress: Progress | None = None) -> Checkpoint:
    """The same plan gives the same checkpoint, on the same machine and number of threads."""
    progress = progress or Progress()
    courses = [prepare(course, plan.seed, progress.note) for course in plan.courses]
    recipe = plan.base.adapt(plan.recipe) if plan.base else plan.recipe
    plan, labels = replace(plan, courses=courses, recipe=recipe), labels_of(courses)
    random = np.random.default_rng(plan.seed)
    folds = [random.permutation(len(course.labelled)) % FOLDS for course in courses]

    untagged, course_words = _untagged_pipeline(plan)
    pipelines = _tagged_pipelines(plan, untagged, folds, labels)
    pipeline = pipelines.served
    progress.note(
        f"{len(pipeline.lists.vocabulary):,} words in the vocabulary, "
        f"{len(pipeline.lists.lexicon):,} in the lexicon"
    )
    with tempfile.TemporaryDirectory() as scratch:
        cache = plan.cache or Path(scratch)
        distiller = Distiller(labels, pipeline.lists.names, plan.seed, cache, progress)
        lessons, pretrained = _lessons(plan, distiller, pipeline, folds, course_words)

    dev, base = _dev(courses, labels), plan.base.network(labels) if plan.base else None
    network = learn(
        recipe,
        lessons,
        pipelines,
        dev,
        pretrained=pretrained,
        base=base,
        seed=plan.seed,
        progress=progress,
    )
    progress.note("fitting the SVM")
    svm = fit_svm(
        lessons, network, pipelines.by_fold, components=recipe.svd_components, seed=plan.seed
    )
    gate = Gate.open(pipeline.size, recipe.text.piece_bits)
    if pipeline.settings.shared_scripts:
        progress.note("fitting the language gate")
        own = [_real_texts([course]) for course in courses]
        gate = fit_gate(pipeline, own, plan.decline, plan.seed)
    return Checkpoint(
        plan.provenance, labels, pipeline, network, svm, gate, dev.texts, dev.numbers.tolist()
    )


def _real_texts(courses: Sequence[Dataset]) -> list[str]:
    return [text for course in courses for text in (*course.labelled.texts, *course.unlabelled)]


def _untagged_pipeline(plan: Plan) -> tuple[Pipeline, list[set[str]]]:
    """The pipeline without a lexicon, and the words that each course uses."""
    recipe, tokeniser = plan.recipe, Tokeniser(plan.recipe.text.cleaning)
    inherited = plan.base.bundle.lists if plan.base else WordLists()
    counts = [count_words(tokeniser, _real_texts([course])) for course in plan.courses]
    total = sum(counts, start=count_words(tokeniser, plan.drills.texts))
    words = common_words(total, least_count=recipe.least_count, most_words=recipe.most_words)
    names = inherited.names
    if recipe.extras:
        words += lists.emoji_valences()
        names = names or list(count_words(tokeniser, lists.brand_names()))
    named = set(names)
    vocabulary = dict.fromkeys([*inherited.vocabulary, *(w for w in words if w not in named)])
    scripts = scripts_seen(tokeniser, _real_texts(plan.courses))
    scripts.update(plan.base.bundle.manifest.text.scripts if plan.base else ())
    shared = scripts & scripts_seen(tokeniser, plan.decline)
    settings = msgspec.structs.replace(
        recipe.text, scripts=tuple(sorted(scripts)), shared_scripts=tuple(sorted(shared))
    )
    return Pipeline(settings, WordLists(list(vocabulary), names)), [set(one) for one in counts]


def _tagged_pipelines(
    plan: Plan, untagged: Pipeline, folds: list[NDArray[np.int64]], labels: tuple[Label, ...]
) -> Pipelines:
    given = dict(plan.lexicon)
    if plan.recipe.extras:
        given = emoji_tags(lists.emoji_valences()) | given

    def tagged(lexicon: Mapping[str, str]) -> Pipeline:
        return Pipeline(untagged.settings, replace(untagged.lists, lexicon={**lexicon, **given}))

    if plan.base or not plan.recipe.extras:
        pipeline = tagged(plan.base.bundle.lists.lexicon if plan.base else {})
        return Pipelines(pipeline, [pipeline] * FOLDS)
    numbers = [course.labelled.numbers(labels) for course in plan.courses]
    whole, by_fold = induce(
        untagged,
        [text for course in plan.courses for text in course.labelled.texts],
        np.concatenate(numbers),
        np.concatenate([label_weights(part, len(labels), 1.0)[part] for part in numbers]),
        np.concatenate(folds),
        labels,
    )
    return Pipelines(tagged(whole), [tagged(lexicon) for lexicon in by_fold])


def _lessons(
    plan: Plan,
    distiller: Distiller,
    pipeline: Pipeline,
    folds: list[NDArray[np.int64]],
    course_words: list[set[str]],
) -> tuple[SoftTargets, Floats]:
    """All that the CNN is shown, and each id's pretrained vector: a block for each teacher."""
    parts, blocks = [], [np.zeros((pipeline.size, 0), np.float32)]
    for course, its_folds, used in zip(plan.courses, folds, course_words, strict=True):
        # A base bundle already knows more than an n-gram teacher could learn from a few posts.
        if course.teacher or course.unlabelled or (plan.recipe.extras and not plan.base):
            words = enumerate(pipeline.lists.vocabulary, len(RESERVED))
            ids = {word: id_ for id_, word in words if word in used}
            lessons, vectors = distiller.distil(course, its_folds, list(ids))
            blocks.append(np.zeros((pipeline.size, vectors.shape[1]), np.float32))
            blocks[-1][list(ids.values())] = vectors
        else:
            lessons = distiller.plain(course, its_folds)
        parts.append(lessons)
    if len(plan.drills):
        drills = distiller.plain(Dataset(train=plan.drills), np.arange(len(plan.drills)) % FOLDS)
        # Smoothed, so that being sure of a plain case does not make the model sure of all.
        smoothed = drills.targets * 0.88 + 0.12 / len(distiller.labels)
        parts += [replace(drills, targets=smoothed)] * DRILL_REPEATS
    if plan.recipe.extras:
        valences = lists.emoji_valences()
        parts.append(emoji_lessons(valences, SoftTargets.join(parts), distiller.labels, plan.seed))
    return SoftTargets.join(parts), np.hstack(blocks)


def _dev(courses: Sequence[Dataset], labels: tuple[Label, ...]) -> Dev:
    """Each course counts the same, however large its dev set."""
    numbers = [course.dev.numbers(labels) for course in courses]
    weights = [
        label_weights(part, len(labels), course.balance)[part] / len(part)
        for course, part in zip(courses, numbers, strict=True)
    ]
    texts = [text for course in courses for text in course.dev.texts]
    return Dev(texts, np.concatenate(numbers), np.concatenate(weights))
