"""Mends what kafka-python 3.0 gets wrong and has no setting for. Importing this applies them."""

import gzip
import io
from collections.abc import Callable, Iterator
from typing import Any

import lz4.frame  # type: ignore[import-untyped]
import zstandard
from kafka import errors
from kafka.cluster import ClusterMetadata
from kafka.consumer.fetcher import Fetcher
from kafka.coordinator.consumer import ConsumerCoordinator
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.record import default_records, memory_records

from motamot.kafka.broker import Position
from motamot.kafka.failures import Unreadable
from motamot.kafka.tuning import UNPACKED_BYTES


class _BadBatch(Exception):
    """Its argument is the batch's first offset."""


class _LenientBuffer(bytearray):
    """Its slices decode whatever they hold."""

    def __getitem__(self, at: Any) -> Any:
        part = super().__getitem__(at)
        return _LenientBuffer(part) if isinstance(at, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _RecordBatch(default_records.DefaultRecordBatch):  # type: ignore[misc]
    """Reads a header whose name is not UTF-8, and says where a bad batch begins."""

    _buffer: bytearray

    def validate_crc(self) -> bool:
        if not super().validate_crc():
            raise _BadBatch(self.base_offset)
        return True

    def __iter__(self) -> Iterator[Any]:
        try:
            self._maybe_uncompress()
            try:
                yield from iter(self.__next__, None)
            except errors.CorruptRecordError:
                self._buffer = _LenientBuffer(self._buffer)
                yield from iter(self.__next__, None)
        except Exception:  # Each codec has errors of its own.
            raise _BadBatch(self.base_offset) from None


def _bounded(reader: Callable[[io.BytesIO], Any]) -> Callable[[bytes], bytearray]:
    def unpack(payload: bytes) -> bytearray:
        unpacked = bytearray()
        with reader(io.BytesIO(payload)) as stream:
            while piece := stream.read(2**18):
                unpacked += piece
                if len(unpacked) > UNPACKED_BYTES:
                    raise OverflowError
        return unpacked

    return unpack


def _data_before_error(receive: Callable[[Any], tuple[bytes, Any]]) -> Callable[[Any], Any]:
    def patched(transport: Any) -> tuple[bytes, Any]:
        data, error = receive(transport)
        return data, None if data else error

    return patched


def _unpack_records(self: Any, partition: Any, *arguments: Any) -> Iterator[Any]:
    try:
        yield from _unpack(self, partition, *arguments)
    except (_BadBatch, errors.CorruptRecordError) as error:
        offset = error.args[0] if isinstance(error, _BadBatch) else self.next_fetch_offset
        self.drain()  # Or the next poll spins for ever on what is left of this fetch.
        raise Unreadable(Position(partition.topic, partition.partition, offset)) from None


# It ignores the `allow_auto_create_topics` that it is given.
ClusterMetadata.DEFAULT_CONFIG["allow_auto_create_topics"] = False

# Once a heartbeat is overdue a poll waits no time, and each turn leaves a callback behind.
_time_to_next_poll = ConsumerCoordinator.time_to_next_poll
ConsumerCoordinator.time_to_next_poll = lambda self: max(_time_to_next_poll(self), 0.25)

# A broker refuses a login and hangs up. If both come in one read, the refusal is thrown away.
for _transport in (KafkaTCPTransport, KafkaSSLTransport):
    _transport._sock_recv = _data_before_error(_transport._sock_recv)

# A few kilobytes can unpack to more memory than there is. Snappy's cannot.
default_records.gzip_decode = _bounded(gzip.open)
default_records.lz4_decode = _bounded(lz4.frame.open)
default_records.zstd_decode = _bounded(
    lambda stream: zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
)
memory_records.DefaultRecordBatch = _RecordBatch
_unpack = Fetcher.PartitionRecords._unpack_records
Fetcher.PartitionRecords._unpack_records = _unpack_records
