"""A post with whatever is known of it."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple, cast

import msgspec

from motamot.model.predictions import Label


class Target(NamedTuple):
    """The label toward the mention at `text[start:end]`."""

    start: int
    end: int
    label: Label


class Example(msgspec.Struct, frozen=True, gc=False):
    text: str
    label: Label | None = None
    rating: float | None = None
    """From -2 to 2."""
    complaint: bool | None = None
    targets: tuple[Target, ...] = ()
    corpus: int = 0
    """0 where it is labelled as the model should answer; else a number for each other custom."""
    weight: float = 1.0


def find_targets(text: str, pairs: Iterable[Iterable[str]]) -> tuple[Target, ...]:
    """From each name and its label; a name that the text lacks is left out."""
    found = ((re.search(re.escape(name), text, re.IGNORECASE), label) for name, label in pairs)
    return tuple(Target(*match.span(), cast(Label, label)) for match, label in found if match)


def label_of(rating: float) -> Label:
    return "negative" if rating < 0 else "positive" if rating > 0 else "neutral"


def digest(text: str) -> bytes:
    """Stands for a text where the text itself is not kept."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
