"""The dead-letter format, which later releases must go on reading.

A dead letter is the original key, value and headers, followed by headers of our own. A pointer
has only ours, and says where the original is.
"""

import zlib
from typing import NamedTuple

from motamot.kafka.broker import Headers

VERSION = b"1"
PREFIX = "motamot.dead."
# More than Kafka adds to a record and its headers, and to the write that holds them.
_FRAMING_BYTES, _HEADER_FRAMING_BYTES = 128, 10


class Letter(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers

    def checksum(self) -> str:
        return f"{zlib.crc32(self.value or b''):08x}"

    def size(self) -> int:
        headers = sum(
            len(name.encode()) + len(value or b"") + _HEADER_FRAMING_BYTES
            for name, value in self.headers
        )
        return len(self.key or b"") + len(self.value or b"") + headers + _FRAMING_BYTES


class Source(NamedTuple):
    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


class Opened(NamedTuple):
    reason: str
    source: Source
    original: Letter | None
    """None for a pointer."""
    checksum: str | None
    """A pointer's, of the original's value: its topic may have been deleted and made again."""


def seal(original: Letter, source: Source, reason: str, detail: str, room: int) -> Letter:
    """The dead letter for `original`, or a pointer to it if that would be over `room` bytes."""
    fields = {"reason": reason, "detail": detail, **source._asdict()}
    ours: Headers = [(PREFIX + "version", VERSION)]
    ours += [(PREFIX + name, str(value).encode(errors="replace")) for name, value in fields.items()]
    whole = original._replace(headers=original.headers + ours)
    if whole.size() <= room:
        return whole
    return Letter(
        str(source).encode(), b"", [*ours, (PREFIX + "pointer", original.checksum().encode())]
    )


def unseal(letter: Letter) -> Opened | None:
    """None if it is no dead letter, or one of a format that this release does not know."""
    # Ours begin at the last version: the original may carry headers of the same names.
    starts = [at for at, (name, _) in enumerate(letter.headers) if name == PREFIX + "version"]
    if letter.value is None or not starts or letter.headers[starts[-1]][1] != VERSION:
        return None
    try:
        ours = {
            name.removeprefix(PREFIX): (value or b"").decode()
            for name, value in letter.headers[starts[-1] :]
            if name.startswith(PREFIX)
        }
        reason = ours["reason"]
        source = Source(ours["topic"], int(ours["partition"]), int(ours["offset"]))
    except (KeyError, ValueError):
        return None
    original = letter._replace(headers=letter.headers[: starts[-1]])
    checksum = ours.get("pointer")
    return Opened(reason, source, None if checksum else original, checksum)
