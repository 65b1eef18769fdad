"""All that the worker asks of a Kafka client. One contract suite holds both clients to it.

Any call may raise `RetriableError` or `FatalBrokerError`, and raises none of the client's own
exceptions. Calls that say nothing of a timeout may block for as long as the broker is away: the
watchdog ends those.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from motamot.errors import SettingsError

EARLIEST, LATEST, HIGH_WATERMARK = -2, -1, -100

Headers = list[tuple[str, bytes | None]]
# The client's own object: wrapping each one would cost more than reading it does.
Record = Any


class Accessors(NamedTuple):
    """Read a `Record`. Each is mapped over a batch, so it is written in C where it can be."""

    key: Callable[[Record], bytes | None]
    value: Callable[[Record], bytes | None]
    topic: Callable[[Record], str]
    partition: Callable[[Record], int]
    offset: Callable[[Record], int]
    timestamp: Callable[[Record], int]


class TopicPartition(NamedTuple):
    topic: str
    partition: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}"


class Position(NamedTuple):
    """Where a record is."""

    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"

    @property
    def topic_partition(self) -> TopicPartition:
        return TopicPartition(self.topic, self.partition)


class CommittedOffset(NamedTuple):
    """What a group stores for a partition."""

    offset: int
    metadata: str = ""
    """Read back, it may end in stray characters, if another program stored it."""


Offsets = dict[TopicPartition, int]
Commits = dict[TopicPartition, CommittedOffset]


class Topic(NamedTuple):
    partitions: list[TopicPartition]
    rights: frozenset[str] | None = None
    """Such as READ and WRITE; None if the broker does not say."""
    id: str = ""
    """CLUSTER/TOPIC, the same from either client. A topic that is made again gets another."""


class Group(NamedTuple):
    id: str
    instance_id: str | None = None
    session_timeout: float = 30.0


class Listener(Protocol):
    """Told of rebalances, only ever while `Consumer.take` is running."""

    def assigned(self, partitions: Collection[TopicPartition]) -> None: ...

    def revoking(self) -> None:
        """A last chance to commit, given by a client that can rebalance in mid-batch."""

    def revoked(self, partitions: Collection[TopicPartition]) -> None: ...


class Admin(Protocol):
    """Building one connects, or raises within the connect timeout. Its calls time out too."""

    @property
    def brokers(self) -> frozenset[str]:
        """Their addresses, as they were when it connected."""

    def describe(self, topics: Collection[str]) -> dict[str, Topic]:
        """Leaves out those that do not exist, and never creates one."""

    def config(self, topic: str) -> dict[str, str]:
        """The topic's settings; empty if the broker will not say."""

    def create(self, topic: str, partitions: int) -> None:
        """A topic that exists is no error. Returning does not promise that it has leaders yet."""

    def offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        """At EARLIEST, LATEST (short of any open transaction), the HIGH_WATERMARK (past it), or
        a time in milliseconds. A partition with no record since that time gives a negative number.
        """

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads committed records. An offset out of range restarts at the earliest."""

    topics: Sequence[str]
    accessors: Accessors

    def headers(self, records: Sequence[Record]) -> list[Headers | None]: ...

    def subscribe(self, listener: Listener) -> None:
        """Share the topics with the group, rebalancing cooperatively."""

    def assign(self, offsets: Offsets) -> None:
        """Read these partitions from these offsets, without joining the group."""

    def take(self, count: int, timeout: float) -> list[Record]:
        """Wait only for the first record. After a rebalance, only `seek` says what comes next.

        Raises `Unreadable` once the records before that batch are taken, and again until a `seek`.
        """

    def passed(self, partitions: Collection[TopicPartition]) -> Offsets:
        """Offsets, where known, below which every record has been taken. Never blocks."""

    def seek(self, offsets: Offsets) -> bool:
        """False if a partition was not being fetched yet: it will start at its committed offset."""

    def committed(self, partitions: Collection[TopicPartition]) -> Commits:
        """Waits for any transaction that holds one. Leaves out partitions with no commit."""

    def commit(self, commits: Commits) -> None:
        """Returns once stored. Raises `Rebalanced` if the group has moved on."""

    def is_member(self) -> bool:
        """While it is not, call only `take`: anything that waits can make it miss its turn."""

    def membership(self) -> object:
        """What the broker fences a transaction by. A non-member's is not fenced at all."""

    def close(self) -> None:
        """Leaves the group, unless the member is static. Commits nothing by itself."""


class Producer(Protocol):
    """Idempotent, and partitions as Java's does. After any error, close it and build another.

    Building one with a transactional id resolves whatever that id had left open.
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

    def commit(self, commits: Commits, membership: object) -> None:
        """End the transaction, with the group's offsets in it. If it raises, it may have."""

    def close(self) -> None:
        """Drops what is not yet stored, and tries to abort an open transaction."""


def parse_start(start_from: str) -> int:
    """EARLIEST, LATEST, or a time in milliseconds."""
    if named := {"earliest": EARLIEST, "latest": LATEST}.get(start_from.lower()):
        return named
    try:
        time = datetime.fromisoformat(start_from)
    except ValueError:
        raise SettingsError(
            f"cannot start from {start_from!r}. "
            "Give earliest, latest, or a time such as 2026-05-01T09:30:00+06:00."
        ) from None
    return max(0, round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000))
