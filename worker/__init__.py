"""Motamot's serving side: `Classifier.load().classify(texts)`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worker.model.classifier import Classifier

__all__ = ["Classifier"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `motamot --help` does not wait for onnxruntime.
    if name == "Classifier":
        from worker.model.classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
