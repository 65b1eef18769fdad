"""All that the worker asks of a Kafka client. One contract suite holds both clients to it.

Any call may raise `RetriableError` or `FatalBrokerError`, and raises none of the client's own
exceptions. Calls that say nothing of a timeout may block for as long as the broker is away: the
watchdog ends those.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

EARLIEST, LATEST = -2, -1

Headers = list[tuple[str, bytes | None]]
# The client's own object: wrapping each one would cost more than reading it does.
Record = Any


class Fields(NamedTuple):
    """Reads a `Record`. Each is mapped over a batch, so it is written in C where it can be."""

    key: Callable[[Record], bytes | None]
    value: Callable[[Record], bytes | None]
    headers: Callable[[Record], Headers | None]
    partition: Callable[[Record], int]
    offset: Callable[[Record], int]
    timestamp: Callable[[Record], int]


class CommittedOffset(NamedTuple):
    """What a group stores for a partition."""

    offset: int
    note: str = ""


class Topic(NamedTuple):
    partitions: list[int]
    rights: frozenset[str] | None
    """Such as READ and WRITE; None if the broker does not say."""


class Group(NamedTuple):
    id: str
    instance_id: str | None = None
    session_timeout: float = 30.0


class Listener(Protocol):
    """Told of rebalances, only ever while `Consumer.take` or `close` is running."""

    def assigned(self, partitions: Collection[int]) -> None: ...

    def revoking(self) -> None:
        """A last chance to commit, given by a client that can rebalance in mid-batch."""

    def revoked(self, partitions: Collection[int]) -> None: ...


class Admin(Protocol):
    """Building one connects, or raises within the connect timeout. Its calls time out too."""

    def describe(self, topic: str) -> Topic | None:
        """None if there is no such topic. Never creates one."""

    def size_limit(self, topic: str) -> int | None:
        """The most bytes that the topic takes in one write; None if the broker will not say."""

    def create(self, topic: str, partitions: int) -> None:
        """A topic that exists is no error. Returning does not promise that it has leaders yet."""

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        """At EARLIEST, at LATEST (short of any open transaction), or at a time in milliseconds.

        A partition with no record since that time gives a negative number.
        """

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads committed records of one topic. An offset out of range restarts at the earliest."""

    fields: Fields

    def subscribe(self, listener: Listener) -> None:
        """Share the topic with the group, rebalancing cooperatively."""

    def assign(self, offsets: Mapping[int, int]) -> None:
        """Read these partitions from these offsets, without joining the group."""

    def take(self, count: int, timeout: float) -> list[Record]:
        """Wait only for the first record. After a rebalance, only `seek` says what comes next."""

    def passed(self, partitions: Collection[int]) -> dict[int, int]:
        """Offsets, where known, below which every record has been taken. Never blocks."""

    def seek(self, offsets: Mapping[int, int]) -> None: ...

    def committed(self, partitions: Collection[int]) -> dict[int, CommittedOffset]:
        """Waits for any transaction that holds one. Leaves out partitions with no commit."""

    def commit(self, marks: Mapping[int, CommittedOffset]) -> None:
        """Returns once stored. Raises `Rebalanced` if the group has moved on."""

    def is_member(self) -> bool:
        """While it is not, call only `take`: anything that waits can make it miss its turn."""

    def membership(self) -> object:
        """What the broker fences a transaction by. A non-member's is not fenced at all."""

    def close(self) -> None:
        """Leaves the group, unless the member is static. Commits nothing by itself."""


class Producer(Protocol):
    """Idempotent, and partitions as Java's does. After any error, close it and build another.

    Building one with a transactional id settles whatever that id had left open.
    """

    def store(
        self,
        topic: str,
        keys: Sequence[bytes | str | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
    ) -> None:
        """Returns once all in-sync replicas have every record. If it raises, some may be stored."""

    def begin(self) -> None: ...

    def commit(self, topic: str, marks: Mapping[int, CommittedOffset], membership: object) -> None:
        """End the transaction, with the group's offsets in it. If it raises, it may have."""

    def close(self) -> None:
        """Drops what is not yet stored, and tries to abort an open transaction."""
