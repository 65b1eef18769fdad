"""manifest.json: all that a bundle says about itself."""

import msgspec

from motamot.model.predictions import Label
from motamot.model.transformer.adapters import Task
from motamot.text.pipeline import TextSettings

# Raised whenever an older release would misread a bundle. Every lower format stays readable.
FORMAT_VERSION = 2
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z"


class Versions(msgspec.Struct, frozen=True):
    """The part that every format shares, read first so that a newer bundle is named as such."""

    format_version: int
    text_version: int


class Bands(msgspec.Struct, frozen=True):
    """A score is the SVM's margin less `mean`, over `sd`."""

    mean: float
    sd: float


class DriftBaseline(msgspec.Struct, frozen=True):
    """How the model behaved on its dev set: what drift is measured against."""

    confidence: float
    unknown_word_rate: float
    declined_rate: float
    label_mix: dict[Label, float]


class SampleResult(msgspec.Struct, frozen=True):
    """What the graph gave for a post at export."""

    text: str
    probabilities: dict[Label, float]
    score: float
    declined: bool


class Blend(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which posts the transformer is asked about, and how its answer joins the CNN's."""

    threshold: float = 0.8
    """It is asked when the CNN's likeliest label is less likely than this,"""
    complaint_margin: float = 0.0
    """or when the CNN's log-odds of a complaint are nearer to zero than this."""
    cnn_scale: float = 0.0
    transformer_scale: float = 1.0
    offsets: dict[Label, float] = {}
    """A label's logit is the two scaled log-probabilities, plus its offset."""
    complaint_cnn_scale: float = 0.0
    complaint_transformer_scale: float = 1.0
    complaint_offset: float = 0.0
    rating_share: float = 0.0
    """How much of the score comes from the transformer's rating. The rest is the SVM's."""


class SampleOpinion(msgspec.Struct, frozen=True):
    """What the transformer gave for a post when it was built."""

    text: str
    subwords: tuple[int, ...]
    outputs: tuple[float, ...]


class SecondOpinion(msgspec.Struct, frozen=True, kw_only=True):
    """A transformer: a tokeniser, a table of embeddings, and graphs that run one after another."""

    origin: str
    """A hash of all that it was built from."""
    labels: tuple[Label, ...]
    """Those of the bundle's labels that it knows."""
    tasks: tuple[Task, ...]
    blend: Blend
    graphs: int
    embedding_width: int
    weights: int
    """How many weights each subword is multiplied by, which is what a post costs."""
    checksums: dict[str, str] = {}
    samples: tuple[SampleOpinion, ...] = ()


class Manifest(Versions, frozen=True, omit_defaults=True):
    """A bundle's version is a hash of this, so a new field needs a default, which is left out."""

    name: str
    licence: str
    labels: tuple[Label, ...]
    text: TextSettings
    bands: Bands
    reference: DriftBaseline
    checksums: dict[str, str]
    probes: tuple[SampleResult, ...]
    second_opinion: SecondOpinion | None = None
