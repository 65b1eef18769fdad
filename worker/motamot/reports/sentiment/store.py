"""Holds results in a temporary database, so that memory does not grow with their number.

They are read once, since they may come from a pipe or a topic, and only the last one settles which
are repeats, which periods there are, and which posts lie behind a spike.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from itertools import groupby, islice, repeat
from operator import itemgetter
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.model.predictions import Label, Strength
from motamot.records.decoder import Decoder
from motamot.records.results import Result
from motamot.records.settings import PostSettings
from motamot.reports.page import POST_CHARACTERS
from motamot.reports.sentiment.settings import ReportSettings
from motamot.reports.sentiment.times import DAY, EARLIEST, LATEST, Periods
from motamot.reports.table import shortened
from motamot.reports.toward import toward

MAX_SUBJECTS = 10_000
QUOTES_CONSIDERED = 500
WHOLE = 0
ROW_NUMBER_DIGITS = 7
COUNTS = {
    "posts": "1",
    "negative": "label IS 'negative'",
    "neutral": "label IS 'neutral'",
    "positive": "label IS 'positive'",
    "declined": "label IS NULL",
    "strong_negative": "label IS 'negative' AND strength IS 'strong'",
    "strong_positive": "label IS 'positive' AND strength IS 'strong'",
    "complaints": "complaint",
}

# Each post has a mention of the subject WHOLE, beside its own. Each mention has its own label.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA temp_store = FILE;
    PRAGMA cache_size = -40000;
    CREATE TABLE posts (post INTEGER PRIMARY KEY, identity INTEGER UNIQUE, id, score);
    CREATE TABLE texts (post INTEGER PRIMARY KEY, text);
    CREATE TABLE mentions (post, subject, time, label, strength, complaint);
"""
_QUOTABLE = "(label IS 'negative' OR complaint)"

Remark = Literal[
    "unreadable",
    "repeat",
    "undated",
    "stray",
    "outside",
    "left_out_undated",
    "zoneless",
    "published",
    "other_subject",
]

_encode = msgspec.json.Encoder(enc_hook=str).encode


@dataclass(frozen=True)
class Series:
    """One subject's counts, or those of all posts if `subject` is None."""

    subject: str | None
    length: int
    periods: NDArray[np.int32]
    """Those that have posts. The one numbered `length` holds the posts that are in no period."""
    counts: NDArray[np.int32]
    """A row for each of `periods`, and a column for each of COUNTS."""

    def total(self, name: str) -> int:
        return int(self._column(name).sum())

    def by_period(self, name: str) -> NDArray[np.int64]:
        dense = np.zeros(self.length + 1, np.int64)
        dense[self.periods] = self._column(name)
        return dense[:-1]

    def _column(self, name: str) -> NDArray[np.int32]:
        return self.counts[:, list(COUNTS).index(name)]


class Quote(NamedTuple):
    """A post, with the number of posts that have the same text."""

    id: str
    text: str | None
    time: int | None
    label: Label | None
    strength: Strength | None
    complaint: bool
    copies: int


class Store:
    def __init__(self, database: sqlite3.Connection, settings: ReportSettings) -> None:
        self._database, self._settings = database, settings
        database.executescript(_SCHEMA)
        self._numbers: dict[str | None, int] = {None: WHOLE}
        self._wanted = {name.casefold() for name in settings.subject}
        self._added = 0
        self._decoder = Decoder(PostSettings(id_field="", time_field=""))
        self._read_time = lru_cache(4096)(self._read_time_afresh)
        self.subjects_seen: set[str] = set()
        self.models: set[str] = set()
        self.remarks: Counter[Remark] = Counter()
        self.has_clock_times = self.has_texts = False

    def add(self, results: Sequence[Result], published: Sequence[int] | None = None) -> None:
        """`published` gives the times that stand in for those that posts lack."""
        since, until = self._settings.bounds
        posts, mentions, sources = [], [], {}
        for result, fallback in zip(results, published or repeat(None), strict=False):
            subjects = result.subjects or ()
            self.subjects_seen.update(subjects)
            if self._wanted:
                subjects = tuple(name for name in subjects if name.casefold() in self._wanted)
                if not subjects:
                    self.remarks["other_subject"] += 1
                    continue
            written, has_clock, has_zone = self._read_time(result.created_at)
            when = written or fallback or None
            if (since or until) and not (when and (since or 0) <= when < (until or LATEST)):
                self.remarks["outside" if when else "left_out_undated"] += 1
                continue
            if has_clock and not has_zone:
                self.remarks["zoneless"] += 1
            elif when and not written:
                self.remarks["published"] += 1
            self._added = post = self._added + 1
            label, strength, complaint = result.label, result.strength, result.complaint
            mentions.append((post, WHOLE, when, label, strength, complaint))
            quotable = complaint or label == "negative"
            for name in dict.fromkeys(subjects):
                own, graded, complains = toward(result, name)
                number = self._numbers.setdefault(name, len(self._numbers))
                mentions.append((post, number, when, own, graded, complains))
                quotable = quotable or own == "negative"
            if quotable and result.source:
                sources[post] = result.source
            identity = _identity(result, written if has_clock else None)
            posts.append((post, identity, result.id, result.score))
            self.models.add(result.model)
        if len(self.subjects_seen) > MAX_SUBJECTS:
            raise MotamotError(f"the results name over {MAX_SUBJECTS:,} subjects.")
        self._database.executemany("REPLACE INTO posts VALUES (?, ?, ?, ?)", posts)
        self._keep_texts(sources)
        self._database.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)", mentions)

    def _keep_texts(self, sources: dict[int, object]) -> None:
        """What was kept of a post has the post's own shape, so it is read as the post was."""
        posts, found = (
            list(sources),
            self._decoder.decode(list(map(_encode, sources.values())), str),
        )
        rows = [
            (posts[origin], shortened(text, POST_CHARACTERS))
            for origin, text in zip(found.origins, found.texts, strict=True)
            if text
        ]
        self.has_texts |= bool(rows)
        self._database.executemany("REPLACE INTO texts VALUES (?, ?)", rows)

    def _read_time_afresh(self, text: str | None) -> tuple[int | None, bool, bool]:
        """The time, whether it has a time of day, and whether it names its zone."""
        try:
            moment = datetime.fromisoformat(text or "")
        except ValueError:
            return None, False, False
        has_zone = moment.tzinfo is not None
        seconds = (moment if has_zone else moment.replace(tzinfo=self._settings.zone)).timestamp()
        if not EARLIEST <= seconds < LATEST:
            return None, False, False
        # A spreadsheet gives a date as its midnight.
        has_clock = moment.time() != time()
        self.has_clock_times |= has_clock
        return int(seconds), has_clock, has_zone

    def drop_repeats(self) -> int:
        """Call it after the last `add`. Gives the number of posts that remain."""
        (posts,) = self._database.execute("SELECT count(*) FROM posts").fetchone()
        self.remarks["repeat"] = self._added - posts
        if self.remarks["repeat"]:
            self._database.execute(
                "DELETE FROM mentions WHERE post NOT IN (SELECT post FROM posts)"
            )
        return int(posts)

    def dated(self) -> int:
        query = "SELECT count(time) FROM mentions WHERE subject = ?"
        return int(self._database.execute(query, [WHOLE]).fetchone()[0])

    def extent(self) -> tuple[int, int] | None:
        """The times of the first and last posts, but for a few that lie far from all the rest.

        A stream of one day's posts has some from years before, which would squeeze it into one bar.
        """
        if not (dated := self.dated()):
            return None
        times = f"FROM mentions WHERE subject = {WHOLE} AND time"
        strays = dated // 100 + (dated >= 20)
        low, high = (
            self._database.execute(
                f"SELECT time {times} ORDER BY time {order} LIMIT 1 OFFSET {strays}"
            ).fetchone()[0]
            for order in ("ASC", "DESC")
        )
        room = max(high - low, DAY)
        query = f"SELECT min(time), max(time) {times} BETWEEN ? AND ?"
        first, last = self._database.execute(query, (low - room, high + room)).fetchone()
        return first, last

    def series(self, periods: Periods | None) -> list[Series]:
        """That of all posts, and then each subject's, the busiest first."""
        holding = periods.holding if periods else lambda _: 0
        self._database.create_function("period", 1, holding, deterministic=True)
        sums = ", ".join(f"sum({condition})" for condition in COUNTS.values())
        rows = self._database.execute(
            f"SELECT subject, period(time), {sums} FROM mentions GROUP BY 1, 2 ORDER BY 1, 2"
        )
        names, found = list(self._numbers), []
        for number, group in groupby(rows, itemgetter(0)):
            table = np.array(list(group), np.int32)
            found.append(Series(names[number], len(periods or ()), table[:, 1], table[:, 2:]))
        return sorted(found, key=lambda each: (-each.total("posts"), each.subject or ""))

    def strongest(self, subject: str | None, count: str, limit: int) -> list[Quote]:
        """The most negative posts that add to one of COUNTS."""
        return self._quotes(subject, COUNTS[count], "", limit)

    def behind(self, subject: str | None, start: int, stop: int, limit: int) -> list[Quote]:
        """Negative posts and complaints between two times: most repeated, then strongest."""
        condition = f"time >= {start} AND time < {stop}"
        return self._quotes(subject, condition, "count(*) DESC,", limit)

    def _quotes(self, subject: str | None, condition: str, first: str, limit: int) -> list[Quote]:
        self._database.execute(
            f"CREATE INDEX IF NOT EXISTS quotable ON mentions (subject) WHERE {_QUOTABLE}"
        )
        # Beside a single min(), SQLite takes the other columns from the row that has the least.
        rows = self._database.execute(
            f"SELECT id, text, time, label, strength, complaint, count(*), min(score) AS least "
            f"FROM mentions JOIN posts USING (post) LEFT JOIN texts USING (post) "
            f"WHERE subject = ? AND {_QUOTABLE} AND {condition} "
            f"GROUP BY coalesce(text, post) ORDER BY text IS NULL, {first} least, time LIMIT ?",
            (self._numbers[subject], QUOTES_CONSIDERED),
        )
        return list(islice(_unlike(Quote(*row[:-1]) for row in rows), limit))


def _unlike(quotes: Iterable[Quote]) -> Iterator[Quote]:
    """Without those that mostly share the words of an earlier one, as a retweet does."""
    earlier: list[set[str]] = []
    for quote in quotes:
        words = set((quote.text or "").casefold().split())
        if not any(2 * len(words & other) > len(words | other) for other in earlier):
            earlier.append(words)
            yield quote


def _identity(result: Result, moment: int | None) -> int:
    """The same for a result and its repeat.

    An id may be only a row's number, which another file gives to another post. So a short number,
    or an id with no time of day beside it, is a repeat only if the whole result is the same.
    """
    numbered = len(result.id) <= ROW_NUMBER_DIGITS and result.id.isdecimal()
    return hash((result.id, moment) if moment and not numbered else _encode(result))


@contextmanager
def open_store(settings: ReportSettings) -> Iterator[Store]:
    try:
        # SQLite unlinks a database with no name as it opens it, so no post outlives the process.
        with closing(sqlite3.connect("")) as database:
            yield Store(database, settings)
    except sqlite3.OperationalError as error:
        raise MotamotError(
            f"cannot keep the results in a temporary file: {error}. "
            "Set TMPDIR to a folder that can be written to and has room."
        ) from None
