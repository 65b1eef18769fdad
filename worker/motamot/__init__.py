"""Motamot's serving side: `Classifier.load().classify(texts)`."""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier
    from motamot.subjects.mentions import Subjects

__all__ = ["Classifier", "Subjects"]
_MODULES = {"Classifier": "motamot.model.classifier", "Subjects": "motamot.subjects.mentions"}

# These libraries report to their makers unless told not to, and read this when first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `motamot --help` does not wait for onnxruntime.
    if name in _MODULES:
        return getattr(importlib.import_module(_MODULES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
