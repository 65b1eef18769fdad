"""Records' bytes to posts. Each record is parsed alone, so none can change how another is read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress, count
from typing import TYPE_CHECKING, Any

import msgspec

from motamot.records.batch import Outcomes, PostBatch
from motamot.records.matching import ShapeMatcher
from motamot.records.names import ID, TIME
from motamot.records.outcomes import (
    MAX_RECORD_BYTES,
    MAX_SOURCE_BYTES,
    TOO_LARGE,
    BadRecord,
    NoticeReason,
)
from motamot.records.parsing import (
    BINARY,
    FRAME_BYTES,
    FRAMED,
    NOT_TEXT,
    SCHEMA_HEADER,
    has_too_many_values,
    map_or,
    parse_json,
    parse_strictly,
    utf8_fault,
)
from motamot.records.settings import PostSettings
from motamot.records.skimming import Skimmer, skimmer
from motamot.records.times import UNREAD_TIMES

if TYPE_CHECKING:
    from motamot.records.framed import FramedReader

Headers = Sequence[tuple[str, bytes | None]]

# Below this size a record is parsed whole as fast as it is skimmed.
_WORTH_SKIMMING_BYTES = 1000
# Parsed records take several times their bytes, so only this many are held at once.
_PARSED_BYTES = 1 << 20
_TOO_MANY_VALUES = BadRecord("too_large", "the record holds over a million values")


class Decoder:
    def __init__(
        self,
        settings: PostSettings,
        framed: "FramedReader | None" = None,
        *,
        with_objects: bool = False,
    ) -> None:
        self._settings, self._framed = settings, framed
        self._matcher = ShapeMatcher(settings, with_objects=with_objects)
        named = (settings.text_field, settings.id_field or None, settings.time_field or None)
        self._may_skim = not with_objects and not any(named)
        self._skim: Skimmer | None = None
        self._posts = 0
        self._has_unread_times = False
        self._warned: set[str] = set()

    def decode(
        self,
        values: Sequence[bytes | None],
        place: Callable[[int], str],
        headers: Sequence[Headers | None] | None = None,
    ) -> PostBatch:
        """Raises RegistryUnavailable, but never for a bad record."""
        fit, size, others = _fit_to_parse(values)
        schema_ids = _schema_ids(headers)
        if self._settings.input_format == "text":
            outcomes = _read_texts(fit, schema_ids)
        else:
            outcomes = self._read(fit, size, schema_ids)
        outcomes.others.update(others)
        posts = outcomes.batch(place)
        self._posts += len(posts.ids)
        self._has_unread_times |= posts.has_unread_times
        return posts

    def unseen(self) -> dict[str, str]:
        """By option, a line for each field that was named, and that no post has had so far."""
        settings, matcher = self._settings, self._matcher
        named = {ID: settings.id_field, TIME: settings.time_field}
        options = [f"{it.flag} {named[it]}" for it in named if named[it] and it not in matcher.seen]
        options += [
            f"--keep {path}" for path in sorted(matcher.keeper.unseen if matcher.keeper else ())
        ]
        lacking = f"none of the first {self._posts:,} posts has that field"
        return {option: f"{option}: {lacking}" for option in options if self._posts}

    def warnings(self) -> list[str]:
        """What is wrong though no record is lost by it, each thing once."""
        lines = self.unseen() | ({"times": UNREAD_TIMES} if self._has_unread_times else {})
        new = [line for subject, line in lines.items() if subject not in self._warned]
        self._warned.update(lines)
        return new

    def _read(self, values: list[bytes], size: int, schema_ids: dict[int, bytes]) -> Outcomes:
        outcomes = Outcomes.blank(len(values))
        left: Sequence[int] = range(len(values))
        if self._framed:
            done: list[int] = []
            for rows, records in self._framed.read(values, schema_ids):
                outcomes.put(rows, self._matcher.read(records))
                done += rows
            left = sorted(set(left).difference(done)) if len(done) < len(left) else ()
        step = max(1, _PARSED_BYTES * len(values) // (size or 1))
        large = self._may_skim and size >= _WORTH_SKIMMING_BYTES * len(values)
        while left:
            if large and self._skim:
                rest = self._read_skimmed(values, left, outcomes)
                # With these few left, learning from them would lose the shape of most.
                large, left = 2 * len(rest) > len(left), rest
            if not left:
                break
            rows, left = left[:step], left[step:]
            outcomes.put(rows, self._read_whole(values, rows, schema_ids))
            if large and self._matcher.chains:
                # The rest of this batch is skimmed only if it has not been already.
                large, self._skim = self._skim is None, self._skimmer_for_most()
        return outcomes

    def _skimmer_for_most(self) -> Skimmer | None:
        keeper, ((chain, _),) = self._matcher.keeper, self._matcher.chains.most_common(1)
        return skimmer(chain, tuple(keeper.paths if keeper else ()))

    def _read_skimmed(
        self, values: list[bytes], rows: Sequence[int], outcomes: Outcomes
    ) -> list[int]:
        """Returns the rows that must be parsed whole."""
        assert self._skim
        chain, skim = self._skim
        values = _taken(values, rows)
        part = self._matcher.read(map_or(skim, values)[0], chain)
        again = {at for at, other in part.others.items() if isinstance(other, BadRecord)}
        if self._matcher.keeper and self._matcher.keeper.everything:
            values = list(map(bytes.strip, values))
            part.sources = list(map(msgspec.Raw, values))
            again.update(part.others)
            if not all(map(bytes.isascii, values)):
                again.update(map_or(bytes.decode, values)[1])
            # A result is one line, and a record that was encoded twice is kept as what it holds.
            again.update(
                at
                for at, value in enumerate(values)
                if len(value) > MAX_SOURCE_BYTES
                or value[:1] != b"{"
                or b"\n" in value
                or b"\r" in value
            )
        outcomes.put(rows, part)
        return [rows[at] for at in sorted(again)]

    def _read_whole(
        self, values: list[bytes], rows: Sequence[int], schema_ids: dict[int, bytes]
    ) -> Outcomes:
        values = _taken(values, rows)
        records, failed = map_or(parse_strictly, values)
        damaged: dict[int, BadRecord] = {}
        for at in failed:
            framed = rows[at] in schema_ids or _is_framed(values[at])
            value = values[at][FRAME_BYTES:] if _is_framed(values[at]) else values[at]
            if framed and not value.lstrip().startswith((b"{", b"[", b'"{')):
                records[at] = FRAMED
            elif BINARY.match(value):
                records[at] = FRAMED if framed else NOT_TEXT
            else:
                records[at] = parse_json(value.decode("utf-8-sig", "replace"))
                if framed and isinstance(records[at], BadRecord):
                    records[at] = FRAMED
                elif fault := utf8_fault(value):
                    damaged[at] = fault
        outcomes = self._matcher.read(records)
        outcomes.others.update({at: "keep_alive" for at in failed if values[at].isspace()})
        for at, fault in damaged.items():
            # Damage elsewhere does not cost the post, and skimming would not even see it.
            other = outcomes.others.get(at)
            texts = other.texts if isinstance(other, Outcomes) else [outcomes.texts[at] or ""]
            if isinstance(other, BadRecord) or "\N{REPLACEMENT CHARACTER}" in "".join(texts):
                outcomes.others[at] = fault
        return outcomes


def _fit_to_parse(
    values: Sequence[bytes | None],
) -> tuple[list[bytes], int, dict[int, NoticeReason | BadRecord]]:
    """The values, with none that is missing or too large; their size; and what became of those."""
    fit: list[Any] = list(values)
    others: dict[int, NoticeReason | BadRecord] = {}
    with suppress(TypeError):
        sizes = list(map(len, fit))
        if 0 not in (distinct := set(sizes)) and max(distinct, default=0) <= _PARSED_BYTES:
            return fit, sum(sizes), others
    for at, value in enumerate(fit):
        if not value:
            others[at] = "tombstone" if value is None else "keep_alive"
        elif len(value) > MAX_RECORD_BYTES:
            others[at] = TOO_LARGE
        elif len(value) > _PARSED_BYTES and has_too_many_values(value):
            others[at] = _TOO_MANY_VALUES
    for at in others:
        fit[at] = b"{}"
    return fit, sum(map(len, fit)), others


def _schema_ids(headers: Sequence[Headers | None] | None) -> dict[int, bytes]:
    if not headers or not any(headers):
        return {}
    return {
        at: value
        for at, pairs in enumerate(headers)
        for name, value in pairs or ()
        if name == SCHEMA_HEADER and value
    }


def _is_framed(value: bytes) -> bool:
    # UTF-16 has a zero in every other byte.
    return len(value) >= FRAME_BYTES and value[0] == 0 and value[1] != ord("{")


def _taken(values: list[bytes], rows: Sequence[int]) -> list[bytes]:
    return values if len(rows) == len(values) else list(map(values.__getitem__, rows))


def _read_texts(values: list[bytes], schema_ids: dict[int, bytes]) -> Outcomes:
    outcomes = Outcomes.blank(len(values))
    outcomes.texts, failed = map_or(bytes.decode, values)
    outcomes.others = {at: utf8_fault(values[at]) or NOT_TEXT for at in failed}
    if schema_ids or any(map(BINARY.match, values)):
        framed = BadRecord(FRAMED.reason, f"{FRAMED.detail}. Leave out --input-format text")
        for at, value in enumerate(values):
            if at in schema_ids or BINARY.match(value):
                outcomes.others[at] = framed if at in schema_ids or _is_framed(value) else NOT_TEXT
    for at in compress(count(), map(bytes.isspace, values)):
        outcomes.others[at] = "keep_alive"
    outcomes.texts = [text and text.removeprefix("\ufeff") for text in outcomes.texts]
    return outcomes.check()


def kept_text(source: object) -> str | None:
    """The post's whole text, if it is among the fields of a result's `source`."""
    texts = _DEFAULT.read([source]).posts()[0].texts
    return texts[0] if texts and texts[0] else None


_DEFAULT = ShapeMatcher(PostSettings())
