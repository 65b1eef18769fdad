"""A batch of records as columns, each read with one pass in C."""

import time
from typing import NamedTuple, Self

import numpy as np

from motamot.kafka.broker import Consumer, Fields, Headers, Record

BATCH_BYTES = 8 * 2**20
FIRST_HELPING = 256


class Run(NamedTuple):
    """Offsets that follow one another in a partition, from `start` to just before `stop`."""

    partition: int
    start: int
    stop: int


class Batch:
    def __init__(
        self, topic: str, fields: Fields, records: list[Record], values: list[bytes | None]
    ) -> None:
        self.topic, self.values = topic, values
        self._fields, self._records = fields, records

    @classmethod
    def take(cls, consumer: Consumer, topic: str, limit: int, timeout: float) -> Self:
        """Wait for one record, then take what is there, up to `limit` and about BATCH_BYTES."""
        records: list[Record] = []
        values: list[bytes | None] = []
        size, wanted = 1, min(limit, FIRST_HELPING)
        # Clients count only records, so each helping is sized by the bytes of those before it.
        while wanted > 0:
            helping = consumer.take(wanted, 0 if records else timeout)
            taken = list(map(consumer.fields.value, helping))
            records += helping
            values += taken
            if len(helping) < wanted:
                break
            size += sum(map(len, filter(None, taken)))
            count = len(records)
            wanted = min(limit - count, 4 * count, (BATCH_BYTES - size) * count // size)
        return cls(topic, consumer.fields, records, values)

    def __len__(self) -> int:
        return len(self._records)

    @property
    def keys(self) -> list[bytes | None]:
        return list(map(self._fields.key, self._records))

    @property
    def headers(self) -> list[Headers | None]:
        return list(map(self._fields.headers, self._records))

    def timestamps(self) -> list[int]:
        """In milliseconds; negative where a record has none."""
        return list(map(self._fields.timestamp, self._records))

    def age(self) -> float | None:
        """Seconds since the first record's timestamp."""
        timestamp = self._fields.timestamp(self._records[0])
        return max(time.time() - timestamp / 1000, 0) if timestamp > 0 else None

    def contents(self, index: int) -> tuple[bytes | None, bytes | None, Headers]:
        record = self._records[index]
        return self._fields.key(record), self.values[index], self._fields.headers(record) or []

    def position(self, index: int) -> tuple[int, int]:
        record = self._records[index]
        return self._fields.partition(record), self._fields.offset(record)

    def place(self, index: int) -> str:
        record = self._records[index]
        return f"{self.topic}:{self._fields.partition(record)}:{self._fields.offset(record)}"

    def runs(self) -> list[Run]:
        if not (count := len(self._records)):
            return []
        partitions = np.fromiter(map(self._fields.partition, self._records), np.int64, count)
        offsets = np.fromiter(map(self._fields.offset, self._records), np.int64, count)
        breaks = (partitions[1:] != partitions[:-1]) | (offsets[1:] != offsets[:-1] + 1)
        lasts = [*np.flatnonzero(breaks).tolist(), count - 1]
        firsts = [0, *(last + 1 for last in lasts[:-1])]
        columns = partitions[firsts], offsets[firsts], offsets[lasts] + 1
        return list(map(Run, *(column.tolist() for column in columns)))
