"""A connection to a cluster through the chosen client, and the checks made at start."""

import importlib
import time
from collections.abc import Callable, Collection
from typing import Literal, Self, TypeVar

from motamot.kafka.admin import RenewingAdmin
from motamot.kafka.broker import LATEST, Admin, Consumer, Group, Producer, Topic
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import FatalBrokerError, RetriableError
from motamot.kafka.tuning import WRITE_BYTES

DEFAULT_SIZE_LIMIT = 2**20

T = TypeVar("T")


class Cluster:
    """Connects when entered, or raises FatalBrokerError with the cause."""

    admin: Admin

    def __init__(self, connection: ConnectionSettings) -> None:
        self.connection = connection
        module = connection.client.replace("-", "_")
        self._client = importlib.import_module(f"motamot.kafka.{module}")

    def __enter__(self) -> Self:
        self.admin = RenewingAdmin(lambda: self._client.Admin(self.connection))
        return self

    def __exit__(self, *_: object) -> None:
        self.admin.close()

    def consumer(self, topic: str, group: Group | None = None) -> Consumer:
        consumer: Consumer = self._client.Consumer(self.connection, topic, group)
        return consumer

    def producer(
        self,
        size_limit: int = DEFAULT_SIZE_LIMIT,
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

    def size_limit(self, topic: str) -> int:
        return self.admin.size_limit(topic) or DEFAULT_SIZE_LIMIT

    def require(
        self, topic: str, right: Literal["READ", "WRITE"], remedy: str, create: int | None = None
    ) -> list[int]:
        """The topic's partitions. A missing topic gets `create` of them, or else is an error."""
        found = self.patiently(lambda: self.admin.describe(topic))
        if found is None and create:
            self.patiently(lambda: self.admin.create(topic, create))
            found = self.patiently(lambda: self._created(topic))
        servers = self.connection.bootstrap_servers
        if found is None:
            raise FatalBrokerError(f"topic '{topic}' does not exist on {servers}. {remedy}")
        if found.rights is not None and not found.rights & {right, "ALL"}:
            raise FatalBrokerError(
                f"permission denied to {right.lower()} topic '{topic}' on {servers}. "
                f"Grant {right.title()} on it."
            )
        return found.partitions

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        """As `Admin.offsets`, but a time after the last record gives the partition's end."""
        # Asked first, so that a record which arrives between the two questions is not passed over.
        ends = self.patiently(lambda: self.admin.offsets(topic, partitions, LATEST))
        if when == LATEST:
            return ends
        found = self.patiently(lambda: self.admin.offsets(topic, partitions, when))
        return ends | {partition: offset for partition, offset in found.items() if offset >= 0}

    def patiently(self, call: Callable[[], T]) -> T:
        """Retry for the connect timeout: a new topic or group takes a moment to get a leader."""
        deadline = time.monotonic() + self.connection.connect_timeout
        while True:
            try:
                return call()
            except RetriableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _created(self, topic: str) -> Topic:
        if found := self.admin.describe(topic):
            return found
        raise RetriableError(f"topic '{topic}' was created, but the brokers do not know of it yet.")
