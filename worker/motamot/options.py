"""How a setting is declared, once: its flag, variable and reference entry follow from this."""

from dataclasses import field
from typing import Any


def option(default: Any, description: str, *, metavar: str | None = None) -> Any:
    """A field of a frozen settings dataclass.

    Its annotation is its type: `str`, `int`, `float`, `bool`, `Path` or a `Literal`, any of them
    `| None`, or `tuple[str, ...]` for an option that may be repeated.
    """
    return field(default=default, metadata={"help": description, "metavar": metavar})
