"""A batch's posts, as columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import msgspec

from motamot.records.outcomes import BadRecord, Notice, NoticeReason, Reject
from motamot.records.post import Fields, all_exact
from motamot.records.times import iso_times
from motamot.text.limits import MAX_POST_CHARACTERS


class Checked(NamedTuple):
    """One post that is fit to label: a row of `Draft`."""

    id: str
    text: str
    time: object
    source: msgspec.Raw | None = None
    fields: Fields | None = None


class Draft(NamedTuple):
    """A guess at one post a record, made without a Python call for each. None marks a gap."""

    ids: list[Any]
    texts: list[Any]
    times: list[Any]
    sources: list[Any]
    fields: list[Any]

    @classmethod
    def blank(cls, size: int) -> "Draft":
        return cls(*([None] * size for _ in cls._fields))

    def doubtful(self) -> list[int]:
        """The records that need a closer look."""
        ids, texts = self.ids, self.texts
        if all(texts) and max(map(len, texts), default=0) <= MAX_POST_CHARACTERS:
            indexes = set()
        else:
            indexes = {
                index
                for index, text in enumerate(texts)
                if not text or len(text) > MAX_POST_CHARACTERS
            }
        if not all_exact(list(compress(ids, texts)) if indexes else ids):
            indexes.update(index for index, id_ in enumerate(ids) if not all_exact([id_]))
        return sorted(indexes)


@dataclass(frozen=True, slots=True)
class Posts:
    ids: list[str]
    texts: list[str]
    times: list[str | None] | None
    sources: list[msgspec.Raw | None]
    fields: list[Fields | None]
    """The object that each post came from, where that was asked for."""
    origins: Sequence[int]
    notices: list[Notice]
    rejects: list[Reject]

    def slices(self, size: int) -> Iterator["Posts"]:
        """At most `size` posts each, and at least one slice. The first has notices and rejects."""
        if len(self.ids) <= size:
            yield self
            return
        for start in range(0, len(self.ids), size):
            part, first = slice(start, start + size), not start
            yield Posts(
                *(self.ids[part], self.texts[part], self.times and self.times[part]),
                *(self.sources[part], self.fields[part], self.origins[part]),
                *(self.notices * first, self.rejects * first),
            )


def settle(draft: Draft, read: Callable[[int], list[Checked] | NoticeReason]) -> Posts:
    """Replace each doubtful guess with what `read` finds in that record alone."""
    notices, rejects = [], []
    uneven: dict[int, list[Checked]] = {}
    for index in draft.doubtful():
        try:
            found = read(index)
        except BadRecord as error:
            rejects.append(Reject(index, error.reason, error.detail))
            found = []
        if isinstance(found, str):
            notices.append(Notice(index, found))
            found = []
        if len(found) == 1:
            for column, value in zip(draft, found[0], strict=True):
                column[index] = value
        else:
            uneven[index] = found
    origins: Sequence[int] = range(len(draft.ids))
    if uneven:
        draft, origins = _reshaped(draft, uneven)
    ids, texts, times, sources, fields = draft
    return Posts(ids, texts, iso_times(times), sources, fields, origins, notices, rejects)


def _reshaped(draft: Draft, uneven: dict[int, list[Checked]]) -> tuple[Draft, list[int]]:
    """Drop the records that hold no post, and make room for the members of pages."""
    origins = [index for index in range(len(draft.ids)) if index not in uneven]
    rows = origins.copy()
    for index, posts in uneven.items():
        for post in posts:
            origins.append(index)
            rows.append(len(draft.ids))
            for column, value in zip(draft, post, strict=True):
                column.append(value)
    if origins != rows:
        origins, rows = map(list, zip(*sorted(zip(origins, rows, strict=True)), strict=True))
    return Draft(*([column[row] for row in rows] for column in draft)), origins
