"""A connection to a cluster through the chosen client, and the checks made at start."""

import importlib
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, Self, TypeVar

from motamot.kafka.broker import (
    LATEST,
    Admin,
    Consumer,
    Group,
    Offsets,
    Producer,
    Topic,
    TopicPartition,
)
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import FatalBrokerError, RetriableError
from motamot.kafka.tuning import WRITE_BYTES

T = TypeVar("T")


class TopicLimits(NamedTuple):
    """The defaults are Kafka's, for a broker that will not say."""

    size: int = 2**20
    """The most bytes in one write."""
    compacted: bool = False


class Cluster:
    """Connects when entered, or raises FatalBrokerError with the cause. Threads can share it."""

    def __init__(self, connection: ConnectionSettings) -> None:
        self.connection = connection
        module = connection.client.replace("-", "_")
        self._client = importlib.import_module(f"motamot.kafka.{module}")
        self._admin: Admin | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._admin = self._connect()
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()

    @contextmanager
    def admin(self) -> Iterator[Admin]:
        """Made anew after a failure: either client's goes on asking the brokers that it knew."""
        with self._lock:
            try:
                self._admin = self._admin or self._connect()
            except FatalBrokerError as error:
                # The same settings worked at start, so this may pass.
                raise RetriableError(str(error)) from None
            try:
                yield self._admin
            except RetriableError:
                self._disconnect()
                raise

    def ask(self, question: Callable[[Admin], T]) -> T:
        def attempt() -> T:
            with self.admin() as admin:
                return question(admin)

        return self.retrying(attempt)

    def retrying(self, call: Callable[[], T]) -> T:
        """Retry for the connect timeout: a new topic or group takes a moment to get a leader."""
        deadline = time.monotonic() + self.connection.connect_timeout
        while True:
            try:
                return call()
            except RetriableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def consumer(self, topics: Sequence[str], group: Group | None = None) -> Consumer:
        consumer: Consumer = self._client.Consumer(self.connection, topics, group)
        return consumer

    def producer(
        self,
        size_limit: int = TopicLimits().size,
        *,
        transactional_id: str | None = None,
        compression: str | None = None,
    ) -> Producer:
        """`size_limit` is that of the topics written to: records are grouped to stay under it."""
        producer: Producer = self._client.Producer(
            self.connection,
            write_bytes=min(max(size_limit * 3 // 4, 1), WRITE_BYTES),
            transactional_id=transactional_id,
            compression=compression,
        )
        return producer

    def limits(self, topic: str) -> TopicLimits:
        config = self.ask(lambda admin: admin.config(topic))
        size = int(config.get("max.message.bytes", TopicLimits().size))
        return TopicLimits(size, "compact" in config.get("cleanup.policy", ""))

    def describe(self, topic: str) -> Topic | None:
        return self.ask(lambda admin: admin.describe([topic])).get(topic)

    def require(
        self, topic: str, right: Literal["READ", "WRITE"], remedy: str, create: int | None = None
    ) -> Topic:
        """A missing topic gets `create` partitions, or else is an error."""
        found = self.describe(topic)
        if found is None and create:
            self.ask(lambda admin: admin.create(topic, create))
            found = self.retrying(lambda: self._created(topic))
        servers = self.connection.bootstrap_servers
        if found is None:
            raise FatalBrokerError(f"topic '{topic}' does not exist on {servers}. {remedy}")
        if found.rights is not None and not found.rights & {right, "ALL"}:
            raise FatalBrokerError(
                f"permission denied to {right.lower()} topic '{topic}' on {servers}. "
                f"Grant {right.title()} on it."
            )
        return found

    def offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        """As `Admin.offsets`, but a time after the last record gives the partition's end."""
        # Asked first, so that a record which arrives between the two questions is not passed over.
        ends = self.ask(lambda admin: admin.offsets(partitions, LATEST)) if when >= 0 else {}
        found = self.ask(lambda admin: admin.offsets(partitions, when))
        return ends | {partition: offset for partition, offset in found.items() if offset >= 0}

    def _connect(self) -> Admin:
        admin: Admin = self._client.Admin(self.connection)
        return admin

    def _disconnect(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            admin.close()

    def _created(self, topic: str) -> Topic:
        if found := self.describe(topic):
            return found
        raise RetriableError(f"topic '{topic}' was created, but the brokers do not know of it yet.")
