"""How far replay has got in one partition, kept in a consumer group's offset and its metadata.

The offset is that of the first letter still waiting; the metadata holds the kinds of letter
that are further on.
"""

import json
from collections.abc import Collection

import msgspec

from motamot.errors import MotamotError
from motamot.kafka.broker import CommittedOffset


class Metadata(msgspec.Struct):
    version: int
    replayed: dict[str, int] = {}
    """For each kind, the offset below which all its letters have been replayed."""


class ReplayProgress:
    def __init__(self, commit: CommittedOffset) -> None:
        try:
            # `raw_decode` stops at the end of the JSON, before any stray characters.
            found, _ = json.JSONDecoder().raw_decode(commit.metadata or '{"version":1}')
            stored = msgspec.convert(found, Metadata)
        except (ValueError, msgspec.ValidationError):
            stored = None
        if stored is None or stored.version != 1:
            raise MotamotError("these dead letters were last replayed by a newer release. Use it.")
        self._replayed = stored.replayed
        self._first_waiting: int | None = None

    def is_replayed(self, kind: str, offset: int) -> bool:
        return offset < self._replayed.get(kind, 0)

    def pass_over(self, offset: int) -> None:
        if self._first_waiting is None:
            self._first_waiting = offset

    def commit(self, reached: int, kinds: Collection[str]) -> CommittedOffset:
        start = reached if self._first_waiting is None else self._first_waiting
        done = self._replayed | {key: max(self._replayed.get(key, 0), reached) for key in kinds}
        stored = Metadata(1, {kind: offset for kind, offset in done.items() if offset > start})
        return CommittedOffset(start, msgspec.json.encode(stored).decode())
