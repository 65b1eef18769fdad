"""The kinds of array that the pipeline passes about."""

import codecs
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Codes = NDArray[np.uint32]
Flags = NDArray[np.bool_]
# An array of records. Annotate it with its `record`, for the compiler.
Records = NDArray[Any]


def record(**fields: type[np.generic]) -> np.dtype[Any]:
    """A row whose fields read as attributes, in Python as in compiled code."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def codes_of(text: str) -> Codes:
    return np.frombuffer(codecs.utf_32_le_encode(text, "surrogatepass")[0], np.uint32)


def text_of(codes: Codes) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
