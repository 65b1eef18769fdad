"""A batch of records as columns, each read with one pass in C."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import length_hint
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from motamot.kafka.broker import Consumer, Headers, Position, Record, TopicPartition
from motamot.kafka.failures import Unreadable

BATCH_BYTES = 8 * 2**20
FIRST_TAKE = 256
# More than Kafka adds to a record and the write that holds it, and to each header.
FRAMING_BYTES, _HEADER_FRAMING_BYTES = 128, 10


class RawRecord(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers

    def size(self) -> int:
        """No less than it takes up in a write of its own."""
        headers = sum(
            len(name.encode()) + len(value or b"") + _HEADER_FRAMING_BYTES
            for name, value in self.headers
        )
        return len(self.key or b"") + len(self.value or b"") + headers + FRAMING_BYTES


class OffsetRange(NamedTuple):
    """Offsets that follow one another in a partition, from `start` to just before `stop`."""

    partition: TopicPartition
    start: int
    stop: int


class Batch:
    def __init__(
        self,
        consumer: Consumer,
        records: Sequence[Record] = (),
        values: Sequence[bytes | None] = (),
    ) -> None:
        self.values = values
        self._consumer, self._read, self._records = consumer, consumer.accessors, records

    @classmethod
    def take(cls, consumer: Consumer, limit: int, timeout: float) -> Self:
        """Wait for one record, then take what is there, up to `limit` and about BATCH_BYTES."""
        records: list[Record] = []
        values: list[bytes | None] = []
        size, wanted = 1, min(limit, FIRST_TAKE)
        # Clients count only records, so each take is sized by the bytes of those before it.
        while wanted > 0:
            try:
                taken = consumer.take(wanted, 0 if records else timeout)
            except Unreadable:
                if not records:
                    raise
                break
            taken_values = list(map(consumer.accessors.value, taken))
            records += taken
            values += taken_values
            if len(taken) < wanted or (count := len(records)) == limit:
                break
            size += sum(map(length_hint, taken_values))
            wanted = min(limit - count, 4 * count, (BATCH_BYTES - size) * count // size)
        return cls(consumer, records, values)

    def __len__(self) -> int:
        return len(self._records)

    @cached_property
    def keys(self) -> list[bytes | None]:
        return list(map(self._read.key, self._records))

    @cached_property
    def headers(self) -> list[Headers | None] | None:
        """None if no record has any."""
        headers = self._consumer.headers(self._records)
        return headers if any(headers) else None

    def timestamps(self) -> list[int]:
        """In milliseconds; negative where a record has none."""
        return list(map(self._read.timestamp, self._records))

    def age(self) -> float | None:
        """Seconds since the first record's timestamp. The producer's clock may be ahead of ours."""
        timestamp = self._read.timestamp(self._records[0])
        return max(time.time() - timestamp / 1000, 0) if timestamp > 0 else None

    def raw(self, index: int) -> RawRecord:
        headers = self.headers[index] if self.headers else None
        return RawRecord(self.keys[index], self.values[index], headers or [])

    def position(self, index: int) -> Position:
        record, read = self._records[index], self._read
        return Position(read.topic(record), read.partition(record), read.offset(record))

    def place(self, index: int) -> str:
        record, read = self._records[index], self._read
        return f"{read.topic(record)}:{read.partition(record)}:{read.offset(record)}"

    def select(self, indexes: Iterable[int]) -> "Batch":
        records = list(map(self._records.__getitem__, indexes))
        return Batch(self._consumer, records, list(map(self._read.value, records)))

    def ranges(self) -> list[OffsetRange]:
        if not (count := len(self._records)):
            return []

        def steps(read: Callable[[Record], int], of: Iterable[Record]) -> NDArray[np.int64]:
            column = np.fromiter(map(read, of), np.int64, count)
            return column[1:] - column[:-1]

        records, read = self._records, self._read
        breaks = steps(read.partition, records) | (steps(read.offset, records) - 1)
        if len(topics := self._consumer.topics) > 1:
            breaks |= steps(topics.index, map(read.topic, records))
        ranges, first = [], 0
        for last in (*breaks.nonzero()[0].tolist(), count - 1):
            start = self.position(first)
            stop = start.offset + last + 1 - first
            ranges.append(OffsetRange(start.topic_partition, start.offset, stop))
            first = last + 1
        return ranges


def lengths(column: Sequence[object]) -> NDArray[np.int64]:
    """0 for None."""
    return np.fromiter(map(length_hint, column), np.int64, len(column))


def header_sizes(headers: Sequence[Headers | None]) -> NDArray[np.int64]:
    """No less than each record's headers take up."""
    parts = lengths(list(chain.from_iterable(chain.from_iterable(filter(None, headers)))))
    # A name's length is in characters.
    sizes = 4 * parts[::2] + parts[1::2] + _HEADER_FRAMING_BYTES
    totals: NDArray[np.int64] = np.concatenate(([0], sizes.cumsum()))
    counts = lengths(headers)
    ends = counts.cumsum()
    by_record: NDArray[np.int64] = totals.take(ends) - totals.take(ends - counts)
    return by_record
