"""How far replay has got in one partition, kept in a consumer group's offset and its note.

The offset is that of the first letter still waiting; the note holds reasons that are further on.
"""

from collections.abc import Collection

import msgspec

from motamot.errors import MotamotError
from motamot.kafka.broker import CommittedOffset


class Note(msgspec.Struct):
    version: int
    replayed: dict[str, int]
    """For each reason, the offset below which all its letters have been replayed."""


class Progress:
    def __init__(self, mark: CommittedOffset) -> None:
        try:
            note = msgspec.json.decode(mark.note, type=Note) if mark.note else Note(1, {})
        except msgspec.DecodeError:
            note = None
        if note is None or note.version != 1:
            raise MotamotError("these dead letters were last replayed by a newer release. Use it.")
        self._replayed = note.replayed
        self._first_waiting: int | None = None

    def is_replayed(self, reason: str, offset: int) -> bool:
        return offset < self._replayed.get(reason, 0)

    def pass_over(self, offset: int) -> None:
        if self._first_waiting is None:
            self._first_waiting = offset

    def mark(self, reached: int, reasons: Collection[str]) -> CommittedOffset:
        start = reached if self._first_waiting is None else self._first_waiting
        done = self._replayed | {key: max(self._replayed.get(key, 0), reached) for key in reasons}
        note = Note(1, {reason: offset for reason, offset in done.items() if offset > start})
        return CommittedOffset(start, msgspec.json.encode(note).decode())
