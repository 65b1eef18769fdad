"""Which data the bundled model learns from, and how."""

from dataclasses import replace
from pathlib import Path

from motamot.files.corpus import CorpusSettings, read_texts
from motamot_export.checkpoint import Provenance
from motamot_training.bundled.drills import drills
from motamot_training.cli.settings import read_posts
from motamot_training.data.dataset import Dataset, Posts
from motamot_training.fit.plan import Plan
from motamot_training.fit.recipes import RECIPES

LICENCE = (
    "CC BY-NC-SA 4.0: for non-commercial use only, since it learnt from BLP-2023, MUBASE and "
    "SentNoB, which carry that licence, and from corpora that state none."
)
NOTES = (
    "Bengali: BLP-2023 task 2 and MUBASE (Hasan et al. 2023; CC BY-NC-SA 4.0), SentNoB (Islam et "
    "al. 2021; CC BY-NC-SA 4.0), cricket and restaurant comments (Rahman and Dey 2018; CC BY 4.0), "
    "and Biswas and Hasan 2025 (CC BY 4.0, stated second-hand).",
    "Bengali text without its labels: Karim et al. 2020, Sazzed 2020, Tripto and Ali 2018, Socian, "
    "and shop reviews (licences mixed or not stated).",
    "Romanised Bengali: BnSentMix (Alam et al. 2024; MIT).",
    "English: SemEval 2013-2017 task 4A (Rosenthal et al.) and, without its labels, Sentiment140 "
    "(Go et al. 2009). Neither states a licence.",
    "Languages to decline: Arabic, French, German and Spanish tweets of UMSAB (Barbieri et al. "
    "2022; licence not stated).",
    "Distilled from FacebookAI/xlm-roberta-base and FacebookAI/roberta-base (MIT), fine-tuned on "
    "those Bengali and English posts, and from n-gram SVMs.",
    "Its lexicon is induced from the labelled posts. Its emoji list, brand names and drills in "
    "negation are model-written and model-labelled. It stores no outside word list.",
    "`make model DATA=FOLDER` rebuilds it; docs/accuracy.md has its scores.",
)


def bundled_plan(data: Path, cache: Path) -> Plan:
    def posts(*names: str) -> Posts:
        return read_posts([data / f"{name}.jsonl" for name in names], CorpusSettings())

    def texts(name: str) -> list[str]:
        return read_texts([data / f"{name}.jsonl"])

    bengali = Dataset(
        train=posts("bn-posts/train"),
        dev=posts("bn-posts/dev"),
        background=posts(
            "bn-extra/comments", "bn-extra/cricket-restaurant", "bn-extra/mixed-sources"
        ),
        unlabelled=texts("bn-unlabelled/texts"),
        teacher="FacebookAI/xlm-roberta-base",
        teacher_posts=16_000,
        balance=0.3,
        variations=105_000,
    )
    romanised = Dataset(train=posts("bn-latin/train"), dev=posts("bn-latin/dev"), variations=60_000)
    english = Dataset(
        train=posts("en-tweets/train"),
        dev=posts("en-tweets/dev"),
        unlabelled=texts("en-sentiment140/train")[:25_000],
        teacher="FacebookAI/roberta-base",
        teacher_posts=19_000,
        # Its posts are only 15% negative, far fewer than a stream's.
        balance=1.0,
        variations=70_000,
    )
    return Plan(
        courses=[bengali, romanised, english],
        # Words start from the teachers' vectors, so their own have less to learn.
        recipe=replace(
            RECIPES["default"], epochs=4, vector_learning_rate=6e-4, initial_spread=0.005
        ),
        decline=texts("other-languages/train"),
        drills=drills(),
        cache=cache,
        provenance=Provenance(name="default", licence=LICENCE, notes=NOTES),
    )
