"""Motamot's serving side: `Classifier.load().classify(texts)`."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motamot.model.classifier import Classifier

__all__ = ["Classifier"]

# These libraries report to their makers unless told not to, and read this when first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `motamot --help` does not wait for onnxruntime.
    if name == "Classifier":
        from motamot.model.classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
