"""From a dataset to a checkpoint."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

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
from motamot_training.data.dataset import Dataset, label_weights, labels_of, prepare
from motamot_training.data.lexicon import FOLDS, induce
from motamot_training.data.vocabulary import common_words, count_words, scripts_seen
from motamot_training.distil.distillation import Distiller, Reader
from motamot_training.distil.emoji import emoji_tags, emoji_targets
from motamot_training.distil.soft_targets import SoftTargets
from motamot_training.fit.fine_tune import BaseModel
from motamot_training.fit.gate import fit_gate
from motamot_training.fit.recipes import RECIPES, Recipe
from motamot_training.fit.strength import fit_bands, fit_svm
from motamot_training.fit.train_loop import DevSet, Pipelines, train_network
from motamot_training.progress import Progress

OWN_DATA_LICENCE = "Whatever its training data allows; its trainer stated no licence."


@dataclass(frozen=True, kw_only=True)
class Plan:
    dataset: Dataset
    recipe: Recipe = RECIPES["default"]
    seed: int = 0
    lexicon: Mapping[str, str] = field(default_factory=dict)
    """Listed words, whose tags overrule the induced ones."""
    words: Sequence[str] = ()
    """Tokens that get a vector however seldom they are used."""
    names: Sequence[str] = ()
    """Words to read as names, beside the recipe's own."""
    decline: Sequence[str] = ()
    """Posts that the model should decline."""
    accept: Sequence[Sequence[str]] = ()
    """Groups of posts that it should take extra care not to."""
    base: BaseModel | None = None
    teacher: Reader | None = None
    """A fine-tuned transformer."""
    word_vectors: Callable[[Sequence[str]], Floats] | None = None
    soft_targets: Callable[[Dataset, NDArray[np.int64]], SoftTargets] | None = None
    """Replaces the usual distillation. It takes the dataset, and each labelled post's fold."""
    provenance: Provenance = field(
        default_factory=lambda: Provenance(name="custom", licence=OWN_DATA_LICENCE)
    )


def train(plan: Plan, progress: Progress | None = None) -> Checkpoint:
    """The same plan gives the same checkpoint, on the same machine and number of threads."""
    progress, base, seed = progress or Progress(), plan.base, plan.seed
    dataset = prepare(plan.dataset, seed, progress.note, fine_tuning=base is not None)
    recipe, labels = base.adapt(plan.recipe) if base else plan.recipe, labels_of(dataset)
    plan = replace(plan, dataset=dataset, recipe=recipe)
    folds = np.random.default_rng(seed).permutation(len(dataset.labelled)) % FOLDS
    pipelines = _tagged_pipelines(plan, _untagged_pipeline(plan), folds, labels)
    pipeline = pipelines.served
    progress.note(
        f"{len(pipeline.lists.vocabulary):,} words in the vocabulary, "
        f"{len(pipeline.lists.lexicon):,} in the lexicon"
    )
    targets = _soft_targets(plan, pipeline, folds, labels, progress)
    if not base and np.isfinite(dataset.train.known_extras()).any():
        recipe = replace(recipe, shape=msgspec.structs.replace(recipe.shape, extras=True))
        targets = targets.completed(dataset.train, labels)
    vectors: Floats = np.zeros((pipeline.size, 0), np.float32)
    if plan.word_vectors:
        vectors = np.pad(plan.word_vectors(pipeline.lists.vocabulary), ((len(RESERVED), 0), (0, 0)))

    dev = DevSet.of(dataset, labels)
    network = train_network(
        recipe,
        targets,
        pipelines,
        dev,
        pretrained=vectors,
        base=base.network(labels) if base else None,
        seed=seed,
        progress=progress,
    )
    if base:
        svm, gate = base.svm, base.gate_for(pipeline, dataset.train.texts, progress)
    else:
        progress.note("fitting the SVM")
        svm = fit_svm(targets, network, pipelines, components=recipe.svd_components, seed=seed)
        gate = Gate.open(pipeline.size, recipe.text.piece_bits)
    if plan.decline and pipeline.settings.shared_scripts:
        progress.note("fitting the language gate")
        ours = dataset.labelled.texts, dataset.unlabelled, *plan.accept
        gate = fit_gate(pipeline, ours, plan.decline, seed)
    checkpoint = Checkpoint(
        plan.provenance, labels, pipeline, network, svm, gate, dev.texts, dev.numbers.tolist()
    )
    if base:
        return replace(checkpoint, bands=base.bands_for(checkpoint, _real_texts(dataset)))
    return replace(checkpoint, bands=fit_bands(checkpoint)) if recipe.extras else checkpoint


def _real_texts(dataset: Dataset) -> list[str]:
    return [*dataset.labelled.texts, *dataset.unlabelled]


def _untagged_pipeline(plan: Plan) -> Pipeline:
    recipe, tokeniser = plan.recipe, Tokeniser(plan.recipe.text.cleaning)
    texts = _real_texts(plan.dataset)
    counts = count_words(tokeniser, texts)
    words = common_words(counts, least_count=recipe.least_count, most_words=recipe.most_words)
    scripts, shared = scripts_seen(tokeniser, texts), scripts_seen(tokeniser, plan.decline)
    inherited = WordLists()
    if plan.base:
        inherited, text = plan.base.bundle.lists, plan.base.bundle.manifest.text
        scripts.update(text.scripts)
        shared = shared or set(text.shared_scripts)
    elif recipe.extras:
        words += [*plan.words, *lists.emoji_valences()]
        inherited = lists.starting_lists(tokeniser, plan.names)
    named = set(inherited.names)
    vocabulary = dict.fromkeys([*inherited.vocabulary, *(w for w in words if w not in named)])
    settings = msgspec.structs.replace(
        recipe.text, scripts=tuple(sorted(scripts)), shared_scripts=tuple(sorted(scripts & shared))
    )
    return Pipeline(settings, replace(inherited, vocabulary=list(vocabulary), lexicon={}))


def _tagged_pipelines(
    plan: Plan, untagged: Pipeline, folds: NDArray[np.int64], labels: tuple[Label, ...]
) -> Pipelines:
    given = dict(plan.lexicon)
    if plan.recipe.extras:
        given = emoji_tags(lists.emoji_valences()) | given

    def tagged(lexicon: Mapping[str, str]) -> Pipeline:
        return Pipeline(untagged.settings, replace(untagged.lists, lexicon={**lexicon, **given}))

    if plan.base or not plan.recipe.extras:
        pipeline = tagged(plan.base.bundle.lists.lexicon if plan.base else {})
        return Pipelines(pipeline, [pipeline] * FOLDS)
    posts = plan.dataset.labelled
    numbers = posts.numbers(labels)
    weights = label_weights(numbers, len(labels), 1.0)[numbers]
    whole, by_fold = induce(untagged, posts.texts, numbers, weights, folds, labels)
    return Pipelines(tagged(whole), [tagged(lexicon) for lexicon in by_fold])


def _soft_targets(
    plan: Plan,
    pipeline: Pipeline,
    folds: NDArray[np.int64],
    labels: tuple[Label, ...],
    progress: Progress,
) -> SoftTargets:
    """All that the CNN is shown."""
    dataset, distiller = plan.dataset, Distiller(labels, pipeline.lists.names, plan.seed, progress)
    if plan.base:
        return distiller.adjust(dataset, folds, plan.base.reader(labels), plan.teacher)
    if plan.soft_targets:
        targets = plan.soft_targets(dataset, folds)
    elif plan.teacher or dataset.unlabelled or plan.recipe.extras:
        targets = distiller.distil(dataset, folds, plan.teacher)
    else:
        targets = distiller.plain(dataset, folds)
    if plan.recipe.extras:
        emoji = emoji_targets(lists.emoji_valences(), targets, labels, plan.seed)
        targets = SoftTargets.join([targets, emoji])
    return targets
