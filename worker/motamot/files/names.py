"""Finds a table's columns by name, and knows what people call their labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from motamot.errors import SettingsError
from motamot.model.predictions import Label
from motamot.records.names import Role
from motamot.records.results import Result

OUR_PREFIX = "motamot_"
LABEL = Role.named(
    "--label-field",
    *("label", "sentiment polarity class_label sentiment_label labels", "class target", "category"),
)

_LABEL_WORDS: dict[str, Label] = {
    **dict.fromkeys(("negative", "neg", "নেতিবাচক"), "negative"),
    **dict.fromkeys(("neutral", "neu", "neut", "নিরপেক্ষ"), "neutral"),
    **dict.fromkeys(("positive", "pos", "ইতিবাচক"), "positive"),
}
# As in fastText's `__label__pos`, and SAIL's `BN_NEG`.
_LABEL_PREFIX = re.compile(r"__label__|(?!no|un)[a-z]{2}_(?=pos$|neg$|neu$)")


class NoColumn(SettingsError):
    """A table lacks the column that was named."""


def find_column(role: Role, names: Sequence[str], asked: str | None, file: str) -> int | None:
    """The column that was asked for, else the one with a usual name, if there is one."""
    if asked == "":
        return None
    found = role.best(names, asked)
    if len(found) == 1:
        return names.index(found[0])
    if found:
        how = " and the number of one" if len(set(found)) == 1 else ""
        raise SettingsError(
            f"{file} has the columns {listing(found)}. Choose with {role.flag}{how}"
        )
    if asked is None:
        return None
    if asked.isdecimal() and 1 <= int(asked) <= len(names):
        return int(asked) - 1
    raise NoColumn(f"{file} has no column {asked!r}, only {listing(names)}. Check {role.flag}")


def listing(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 30 else name[:29] + "…") for name in names[:12]]
    return ", ".join(shown) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def label_named(word: str) -> Label | None:
    word = unicodedata.normalize("NFKC", word).casefold().strip().strip(".'\"")
    prefix = _LABEL_PREFIX.match(word)
    return _LABEL_WORDS.get(word[prefix.end() :] if prefix else word)


def our_columns(names: Iterable[str]) -> dict[str, str]:
    """In a table that `label` wrote, the column of each field of the result. Else nothing."""
    # Ours has the most prefixes, since it takes one more for each that the input has.
    columns = {re.sub(f"^({OUR_PREFIX})+", "", name): name for name in sorted(names, key=len)}
    if not columns.keys() >= {"label", "strength", "confidence", "score", "model"}:
        return {}
    return {field: columns[field] for field in Result.__struct_fields__ if field in columns}
