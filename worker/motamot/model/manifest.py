"""manifest.json: all that a bundle says about itself."""

import msgspec

from motamot.model.predictions import Label
from motamot.text.pipeline import TextSettings

# Raised whenever an older release would misread a bundle. Every lower format stays readable.
FORMAT_VERSION = 1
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
