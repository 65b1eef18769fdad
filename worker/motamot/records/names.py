"""What people call a post's text, id and time, in a table's header and in JSON alike."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_LONGEST_NAME = 200


def plain(name: str) -> str:
    """Without case, spaces or punctuation: `Tweet ID` is `tweet_id`."""
    return _plain(name) if len(name) <= _LONGEST_NAME else name


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"[\s_.\-:*#'\"\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())


class Role(NamedTuple):
    """A field's job, and its usual names in tiers: a name in an earlier tier wins."""

    flag: str
    tiers: tuple[frozenset[str], ...]

    @classmethod
    def named(cls, flag: str, *tiers: str) -> "Role":
        return cls(flag, tuple(frozenset(map(plain, tier.split())) for tier in tiers))

    def knows(self, name: str) -> bool:
        spelled = plain(name)
        return any(spelled in tier for tier in self.tiers)

    def best(self, names: Iterable[str], asked: str | None = None) -> list[str]:
        """The names that fit the one asked for, or else the usual ones. Several are rivals."""
        spellings = [(name, plain(name)) for name in names]
        if any(name == asked for name, _ in spellings):
            return [name for name, _ in spellings if name == asked]
        for tier in self.tiers if asked is None else [{plain(asked)} - {""}]:
            if found := [name for name, spelled in spellings if spelled in tier]:
                return found
        return []


TEXT = Role.named(
    "--text-field",
    "full_text",
    "text",
    "tweet_text post_text comment_text review_text review_body sentiment_text raw_content",
    "tweet content body message comment review sentence post মন্তব্য লেখা বাক্য",
    "caption",
    "texts tweets messages comments reviews sentences posts data",
)
ID = Role.named(
    "--id-field",
    "id_str",
    "id",
    "tweet_id status_id comment_id review_id text_id message_id cid",
    "post_id",
)
TIME = Role.named(
    "--time-field",
    *("created_at", "created_time", "created_utc", "published_at", "posted_at", "create_time"),
    *("timestamp", "timestamp_ms", "datetime", "date", "created", "time_parsed", "time"),
)
