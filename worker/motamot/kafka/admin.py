"""An admin client that threads can share, and that outlives a change of brokers."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from motamot.kafka.broker import Admin, Topic
from motamot.kafka.failures import FatalBrokerError, RetriableError


class RenewingAdmin:
    """After an outage, both clients' admins go on asking the brokers that they knew before it."""

    def __init__(self, connect: Callable[[], Admin]) -> None:
        self._connect = connect
        self._admin: Admin | None = connect()
        self._lock = threading.Lock()

    def describe(self, topic: str) -> Topic | None:
        with self._connected() as admin:
            return admin.describe(topic)

    def size_limit(self, topic: str) -> int | None:
        with self._connected() as admin:
            return admin.size_limit(topic)

    def create(self, topic: str, partitions: int) -> None:
        with self._connected() as admin:
            admin.create(topic, partitions)

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        if not partitions:
            return {}
        with self._connected() as admin:
            return admin.offsets(topic, partitions, when)

    def close(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            admin.close()

    @contextmanager
    def _connected(self) -> Iterator[Admin]:
        with self._lock:
            try:
                self._admin = self._admin or self._connect()
            except FatalBrokerError as refusal:
                # The same settings worked at start, so this may pass.
                raise RetriableError(str(refusal)) from None
            try:
                yield self._admin
            except RetriableError:
                self.close()
                raise
