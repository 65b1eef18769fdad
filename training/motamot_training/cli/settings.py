"""The options of `motamot train`, and the plan that they describe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from motamot.errors import MotamotError, SettingsError
from motamot.files.corpus import CorpusSettings, read_corpus, read_texts
from motamot.model.bands import SIDES
from motamot.model.manifest import NAME_PATTERN
from motamot.options import option
from motamot.reports.evaluation.answers import complaint_marks
from motamot_export.checkpoint import Provenance
from motamot_training.data.dataset import Dataset, LabelledPosts
from motamot_training.data.word_lists import read_lexicon
from motamot_training.fit.fine_tune import BaseModel
from motamot_training.fit.plan import OWN_DATA_LICENCE, Plan
from motamot_training.fit.recipes import RECIPES, RecipeName

_RATINGS = {form.format(n): n for n in range(-2, 3) for form in ("{}", "{:+}", "{}.0")}


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    dev: tuple[Path, ...] = option(
        (), "Labelled posts to stop and calibrate on. Without them, a tenth is held out."
    )
    background: tuple[Path, ...] = option(
        (), "Labelled posts from other domains, which count for less than FILES."
    )
    unlabelled: tuple[Path, ...] = option((), "Posts without labels, for the teachers to label.")
    decline: tuple[Path, ...] = option((), "Posts in languages that the model should decline.")
    lexicon: tuple[Path, ...] = option((), "A word list, or a folder of them, to tag posts with.")
    recipe: RecipeName = option("default", "Our CNN, or the paper's as it was published.")
    teacher: str | None = option(
        None,
        "A BERT-like model to fine-tune and learn from: a folder, or a name on Hugging Face.",
        metavar="MODEL",
    )
    second_opinion: str | None = option(
        None,
        "A BERT-like model to fine-tune, or a sentiment classifier to take as it is, that the "
        "bundle asks when its CNN is unsure: a folder, or a name on Hugging Face.",
        metavar="MODEL",
    )
    teacher_posts: int = option(50_000, "The most labelled posts to fine-tune a transformer on.")
    teacher_cache: Path | None = option(
        None, "A folder that keeps a transformer's work, so that a later run resumes or reuses it."
    )
    balance: float = option(
        0.0, "From 0, which keeps the labels' shares in the data, to 1, which makes them equal."
    )
    epochs: int | None = option(None, "The most passes over the data. Each recipe has a default.")
    seed: int = option(0, "The same seed and data give the same bundle.")
    name: str | None = option(None, "Opens the version in each result. By default, --out's name.")
    licence: str | None = option(None, "A licence note for the bundle's card and the log.")

    def __post_init__(self) -> None:
        for wrong, message in (
            (not 0 <= self.balance <= 1, "--balance must be from 0 to 1"),
            (self.epochs is not None and self.epochs < 1, "--epochs must be at least 1"),
            (self.teacher_posts < 1, "--teacher-posts must be at least 1"),
            (not 0 <= self.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}"),
            (
                self.name is not None and not re.match(NAME_PATTERN, self.name),
                "--name takes up to 64 ASCII letters, digits, dots, dashes and underscores",
            ),
        ):
            if wrong:
                raise SettingsError(message + ".")


def read_posts(paths: Sequence[Path], reading: CorpusSettings) -> LabelledPosts:
    if not paths:
        return LabelledPosts()
    corpus = read_corpus(paths, reading, optional=("rating", "complaint"))
    corpus.report()
    blank = [""] * len(corpus)
    ratings = np.array(
        [_RATINGS.get(cell.strip(), np.nan) for cell in corpus.columns.get("rating", blank)]
    )
    # A column of stars has that name too. Ours is below zero for negative posts, and only for them.
    if not np.array_equal(np.sign(ratings), [SIDES[label] for label in corpus.labels]):
        ratings[:] = np.nan
    try:
        marks = complaint_marks(corpus.columns.get("complaint", blank))
    except ValueError as error:
        raise MotamotError(f"complaint: {error}. Mend it, or rename the column.") from None
    flags = np.array(marks or [None] * len(corpus), float)
    return LabelledPosts(corpus.texts, corpus.labels, np.column_stack([ratings, flags]))


def plan_for(
    files: Sequence[Path],
    out: Path,
    base_path: Path | None,
    settings: TrainSettings,
    reading: CorpusSettings,
) -> Plan:
    base = BaseModel(base_path) if base_path else None
    dataset = Dataset(
        train=read_posts(files, reading),
        dev=read_posts(settings.dev, reading),
        background=read_posts(settings.background, reading),
        unlabelled=read_texts(settings.unlabelled, reading) if settings.unlabelled else (),
        balance=settings.balance,
    )
    recipe = RECIPES[settings.recipe]
    notes = [f"Trained with the `{recipe.name}` recipe and seed {settings.seed}."]
    licences = [settings.licence] if settings.licence else []
    if base:
        notes.append(f"Fine-tuned from {base.bundle.version}.")
        licences.insert(0, base.bundle.manifest.licence)
    if settings.teacher:
        notes.append(f"Distilled from {Path(settings.teacher).name}, whose licence applies too.")
    if settings.second_opinion:
        name = Path(settings.second_opinion).name
        notes.append(f"Its second opinion is from {name}, whose licence applies too.")
    if settings.lexicon:
        notes.append("It stores the word lists given to `--lexicon`, whose licences apply too.")
    from_folder = re.sub(r"[^A-Za-z0-9._-]+", "-", out.absolute().name).strip("._-")[:64]
    return Plan(
        dataset=dataset,
        recipe=replace(recipe, epochs=settings.epochs or recipe.epochs),
        seed=settings.seed,
        lexicon=read_lexicon(settings.lexicon) if settings.lexicon else {},
        decline=read_texts(settings.decline, reading) if settings.decline else (),
        base=base,
        provenance=Provenance(
            name=settings.name or from_folder or "custom",
            licence=" ".join(licences) or OWN_DATA_LICENCE,
            notes=tuple(notes),
        ),
    )
