"""A batch's posts, as columns, so that the usual post costs no Python call."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import compress
from typing import Any, Self
from uuid import UUID

import msgspec

from motamot.records.outcomes import MAX_ID_CHARACTERS, BadRecord, Notice, NoticeReason, Reject
from motamot.records.times import iso_times
from motamot.text.limits import MAX_POST_CHARACTERS

_LARGEST_EXACT_FLOAT = 2**53
_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}


@dataclass(frozen=True, slots=True)
class PostBatch:
    ids: list[str]
    texts: list[str]
    times: list[str | None] | None
    sources: list[msgspec.Raw | None]
    objects: list[Any]
    """The object or the row that each post came from, where that was asked for."""
    origins: Sequence[int]
    notices: list[Notice]
    rejects: list[Reject]
    has_unread_times: bool = False

    def slices(self, size: int) -> Iterator["PostBatch"]:
        """At most `size` posts each, and at least one slice. The first has notices and rejects."""
        if len(self.ids) <= size:
            yield self
            return
        for start in range(0, len(self.ids), size):
            part, first = slice(start, start + size), not start
            yield PostBatch(
                *(self.ids[part], self.texts[part], self.times and self.times[part]),
                *(self.sources[part], self.objects[part], self.origins[part]),
                *(self.notices * first, self.rejects * first),
            )


@dataclass(slots=True)
class Outcomes:
    """What each of some records holds: one post, in the columns, unless `others` says otherwise."""

    ids: list[Any]
    """None where the post has none; within a page, its indexes there."""
    texts: list[Any]
    times: list[Any]
    sources: list[Any]
    objects: list[Any]
    others: "dict[int, NoticeReason | BadRecord | Outcomes]" = field(default_factory=dict)
    """A page's outcomes are all posts."""

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls([None] * size, [None] * size, [None] * size, [None] * size, [None] * size)

    @property
    def columns(self) -> tuple[list[Any], ...]:
        return self.ids, self.texts, self.times, self.sources, self.objects

    def put(self, rows: Sequence[int], part: "Outcomes") -> None:
        """Take over the outcomes of some of the records, which are in order."""
        if len(rows) == len(self.ids):
            self.ids, self.texts, self.times, self.sources, self.objects = part.columns
            self.others = part.others
            return
        for column, values in zip(self.columns, part.columns, strict=True):
            if isinstance(rows, range):
                column[rows.start : rows.stop : rows.step] = values
            elif self.others or not is_unset(values):
                for row, value in zip(rows, values, strict=True):
                    column[row] = value
        if self.others:
            for row in self.others.keys() & rows:
                del self.others[row]
        self.others.update({rows[at]: other for at, other in part.others.items()})

    def check(self) -> Self:
        """Make each id and text a string that is fit to label, or reject its record."""
        if self.ids and type(self.ids[0]) is int and set(map(type, self.ids)) == {int}:
            self.ids = list(map(str, self.ids))
        if not is_unset(self.ids) and not _all_exact(self.ids):
            self._check_each(self.ids, _exact_id)
        if not _all_strings(self.texts, MAX_POST_CHARACTERS):
            self._check_each(self.texts, _checked_text)
        return self

    def _check_each(self, column: list[Any], check: Callable[[object], object]) -> None:
        for row, value in enumerate(column):
            try:
                column[row] = check(value)
            except BadRecord as error:
                self.others.setdefault(row, error.with_traceback(None))

    def posts(self) -> tuple["Outcomes", Sequence[int]]:
        """Only the posts, those of pages too, and the record that each came from."""
        size = len(self.ids)
        if not self.others:
            return self, range(size)
        posts, origins, start = Outcomes.blank(0), list[int](), 0
        pairs = list(zip(posts.columns, self.columns, strict=True))
        for row in [*sorted(self.others), size]:
            if start < row:
                origins += range(start, row)
                for column, values in pairs:
                    column += values[start:row]
            if isinstance(page := self.others.get(row), Outcomes):
                origins += [row] * len(page.ids)
                for column, values in zip(posts.columns, page.columns, strict=True):
                    column += values
            start = row + 1
        return posts, origins

    def batch(self, place: Callable[[int], str]) -> PostBatch:
        """`place(index)` names a record whose post has no id."""
        posts, origins = self.posts()
        ids = posts.ids
        if self.others or not all(ids):
            ids = [
                id_
                if type(id_) is str
                else ":".join(map(str, (place(at), *id_)))
                if id_
                else place(at)
                for id_, at in zip(ids, origins, strict=True)
            ]
        others = [(row, self.others[row]) for row in sorted(self.others)]
        times = iso_times(posts.times)
        return PostBatch(
            *(ids, posts.texts, times, posts.sources, posts.objects, origins),
            [Notice(row, reason) for row, reason in others if isinstance(reason, str)],
            [Reject(row, e.reason, e.detail) for row, e in others if isinstance(e, BadRecord)],
            bool(times) and not all(compress(times or (), posts.times)),
        )


def is_unset(column: list[Any]) -> bool:
    return not column or (column[0] is None and column.count(None) == len(column))


def kind_of(value: object) -> str:
    return "null" if value is None else _KINDS.get(type(value), "a number")


def _checked_text(text: object) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise BadRecord("bad_text", f"the text is {kind_of(text)}, not a string")
    if len(text) > MAX_POST_CHARACTERS:
        raise BadRecord(
            "text_too_long",
            f"the text has {len(text):,} characters, and the limit is {MAX_POST_CHARACTERS:,}",
        )
    return text


def _exact_id(value: object) -> str | None:
    """The id as a string, or None if there is none. Refuses one that may not be what was meant."""
    if isinstance(value, dict) and len(value) == 1:  # MongoDB's extended JSON
        value = value.get("$oid") or value.get("$numberLong") or value
    if value is None or value == "":
        return None
    if isinstance(value, Decimal | UUID):  # from Avro or Parquet
        value = str(value)
    if isinstance(value, float):
        if not value.is_integer() or abs(value) >= _LARGEST_EXACT_FLOAT:
            raise BadRecord("bad_id", "the id is a floating-point number, which has lost digits")
        value = int(value)
    if type(value) not in (str, int):
        raise BadRecord("bad_id", f"the id is {kind_of(value)}. Name another with --id-field")
    text = str(value)
    if len(text) > MAX_ID_CHARACTERS:
        raise BadRecord("bad_id", f"the id is over {MAX_ID_CHARACTERS} characters long")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise BadRecord("bad_id", "the id holds a damaged character")
    return text


def _all_exact(ids: list[Any]) -> bool:
    return _all_strings(ids, MAX_ID_CHARACTERS) and all(ids) and "\ufffd" not in "".join(ids)


def _all_strings(values: list[Any], longest: int) -> bool:
    try:
        return max(set(map(str.__len__, values)), default=0) <= longest
    except TypeError:
        return False
