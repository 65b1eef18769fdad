"""What people call their columns and their labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from motamot.errors import SettingsError
from motamot.model.predictions import Label
from motamot.records.results import Result

OUR_PREFIX = "motamot_"


def plain(name: str) -> str:
    """Without case, spaces or punctuation: `Tweet ID` is `tweet_id`."""
    return re.sub(r"[\s_.\-:*#'\"\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())


def _names(*tiers: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(map(plain, tier.split())) for tier in tiers)


class Role(NamedTuple):
    """A column's job, and its usual names in tiers: a name in an earlier tier wins."""

    flag: str
    tiers: tuple[frozenset[str], ...]

    def knows(self, name: str) -> bool:
        spelled = plain(name)
        return any(spelled in tier for tier in self.tiers)

    def find(self, names: Sequence[str], asked: str | None, file: str) -> int | None:
        """The column that was asked for, else the one with a usual name, if there is one."""
        if asked == "":
            return None
        if asked in names:
            return names.index(asked)
        for tier in self.tiers if asked is None else (frozenset([plain(asked)]),):
            matches = [index for index, name in enumerate(names) if plain(name) in tier]
            if len(matches) == 1:
                return matches[0]
            if matches:
                rivals = listing([names[index] for index in matches])
                raise SettingsError(f"{file} has the columns {rivals}. Choose with {self.flag}")
        if asked is None:
            return None
        if asked.isdecimal() and 1 <= int(asked) <= len(names):
            return int(asked) - 1
        raise SettingsError(
            f"{file} has no column {asked!r}, only {listing(names)}. Check {self.flag}"
        )


def listing(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 30 else name[:29] + "…") for name in names[:12]]
    return ", ".join(shown) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


TEXT = Role(
    "--text-field",
    _names(
        "full_text",
        "text",
        "tweet_text post_text comment_text review_text review_body sentiment_text raw_content",
        "tweet content body message comment review sentence post মন্তব্য লেখা বাক্য",
        "texts tweets messages comments reviews sentences posts data",
    ),
)
ID = Role(
    "--id-field",
    _names("id_str", "id", "tweet_id status_id comment_id review_id text_id message_id", "post_id"),
)
LABEL = Role(
    "--label-field",
    _names(
        "label", "sentiment polarity class_label sentiment_label labels", "class target", "category"
    ),
)
TIME = Role("", _names("created_at", "timestamp", "datetime", "date"))

_LABEL_WORDS: dict[str, Label] = {
    **dict.fromkeys(("negative", "neg", "নেতিবাচক"), "negative"),
    **dict.fromkeys(("neutral", "neu", "neut", "নিরপেক্ষ"), "neutral"),
    **dict.fromkeys(("positive", "pos", "ইতিবাচক"), "positive"),
}
# As in fastText's `__label__pos`, and SAIL's `BN_NEG`.
_LABEL_PREFIX = re.compile(r"__label__|(?!no|un)[a-z]{2}_(?=pos$|neg$|neu$)")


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
