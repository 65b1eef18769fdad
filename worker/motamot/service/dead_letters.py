"""The dead-letter format, which later releases must go on reading.

A dead letter is the original key, value and headers, followed by headers of our own. A pointer
has only ours, and says where the original is.
"""

import zlib
from typing import NamedTuple

from motamot.kafka.batch import RawRecord
from motamot.kafka.broker import Headers, Position
from motamot.kafka.cluster import TopicLimits

VERSION = b"1"
PREFIX = "motamot.dead."


class DeadLetter(NamedTuple):
    reason: str
    position: Position
    original: RawRecord | None
    """None for a pointer."""
    checksum: str | None
    """A pointer's, of the original's value: its topic may have been deleted and made again."""


def checksum(record: RawRecord) -> str:
    return f"{zlib.crc32(record.value or b''):08x}"


def encode(
    original: RawRecord, position: Position, reason: str, detail: str, limits: TopicLimits
) -> RawRecord:
    """The dead letter for `original`, or a pointer to it if that would not fit the topic."""
    fields = {"reason": reason, "detail": detail, **position._asdict()}
    ours: Headers = [(PREFIX + "version", VERSION)]
    ours += [(PREFIX + name, str(value).encode(errors="replace")) for name, value in fields.items()]
    place = str(position).encode()
    whole = original._replace(headers=original.headers + ours)
    if limits.compacted:
        # Such a topic refuses a letter with no key, and keeps only the last with each key.
        moved = ("keyless", b"1") if original.key is None else ("key", original.key)
        whole = RawRecord(place, original.value, [*whole.headers, (PREFIX + moved[0], moved[1])])
    if whole.size() <= limits.size:
        return whole
    return RawRecord(place, b"", [*ours, (PREFIX + "pointer", checksum(original).encode())])


def decode(record: RawRecord) -> DeadLetter | None:
    """None if it is no dead letter, or one of a format that this release does not know."""
    # Ours begin at the last version: the original may carry headers of the same names.
    starts = [at for at, (name, _) in enumerate(record.headers) if name == PREFIX + "version"]
    if record.value is None or not starts or record.headers[starts[-1]][1] != VERSION:
        return None
    ours = {
        name.removeprefix(PREFIX): value or b""
        for name, value in record.headers[starts[-1] :]
        if name.startswith(PREFIX)
    }
    try:
        reason, pointer = ours["reason"].decode(), ours.get("pointer", b"").decode()
        position = Position(ours["topic"].decode(), int(ours["partition"]), int(ours["offset"]))
    except (KeyError, ValueError):
        return None
    if pointer:
        return DeadLetter(reason, position, None, pointer)
    key = None if "keyless" in ours else ours.get("key", record.key)
    original = RawRecord(key, record.value, record.headers[: starts[-1]])
    return DeadLetter(reason, position, original, None)
