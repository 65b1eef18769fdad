"""Whatever a Python caller passes as posts, as a list of strings."""

from collections.abc import Iterable, Mapping
from typing import Any

_ADVICE = 'Pass one column of it, as in classify(frame["text"]).'


def as_texts(values: Iterable[Any]) -> list[str]:
    """A missing value is an empty post. Raises TypeError for anything else that is not text."""
    if type(values) is not list:
        if isinstance(values, str | bytes):
            raise TypeError("classify takes several texts: for one, call classify([text])")
        if isinstance(values, Mapping) or hasattr(values, "columns"):
            raise TypeError(f"classify takes texts, not a {type(values).__name__}. {_ADVICE}")
        # pandas and NumPy make a list many times faster than they iterate.
        values = values.tolist() if hasattr(values, "tolist") else list(values)
    assert isinstance(values, list)
    if set(map(type, values)) <= {str}:
        return values
    return [_text(value, number) for number, value in enumerate(values, 1)]


def _text(value: Any, number: int) -> str:
    value = value.as_py() if hasattr(value, "as_py") else value
    if isinstance(value, str):
        return str(value)
    kind = type(value).__name__
    if (
        value is None
        or kind in ("NAType", "NaTType")
        or (isinstance(value, float) and value != value)
    ):
        return ""
    raise TypeError(f"post {number} is of type {kind}, not str. Pass each post's text.")
