"""Writes and transactions on kafka-python."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from operator import attrgetter
from typing import Any

import kafka
from kafka import errors

from motamot.errors import MotamotError
from motamot.kafka import failures, tuning
from motamot.kafka.broker import Commits, Headers
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import within
from motamot.kafka.kafka_python.common import build, native, overrides, trying_to
from motamot.kafka.partitioning import LONGEST_KEY, partitions_of

_WORTH_AN_ARRAY = 16


class Producer:
    def __init__(
        self,
        connection: ConnectionSettings,
        *,
        write_bytes: int,
        transactional_id: str | None,
        compression: str | None,
    ) -> None:
        self._in_transaction = False
        config: dict[str, object] = {
            "enable_idempotence": True,
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "compression_type": compression,
            "linger_ms": tuning.LINGER_MS,
            "batch_size": write_bytes,
            "max_request_size": tuning.RECORD_BYTES,
            "max_block_ms": tuning.ADMIN_SECONDS * 1000,
        }
        if transactional_id:
            config |= {
                "transactional_id": transactional_id,
                "transaction_timeout_ms": tuning.TRANSACTION_MS,
                "retry_backoff_ms": tuning.TRANSACTION_RETRY_MS,
            }
        with trying_to("start the producer"):
            config |= overrides(connection)[1]
            self._client = build(kafka.KafkaProducer, connection, config)
            if transactional_id:
                try:
                    if self._client.config["api_version"] < (2, 5):
                        raise failures.FatalBrokerError(
                            "transactions need Kafka 2.5 or later to be safe."
                        )
                    within(
                        tuning.WRITE_SECONDS, "start the producer", self._client.init_transactions
                    )
                except (errors.KafkaError, MotamotError):
                    self.close()
                    raise

    def store(
        self,
        topic: str,
        keys: Sequence[bytes | str | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
    ) -> None:
        encoded = [key.encode() if isinstance(key, str) else key for key in keys]
        filled = repeat(None) if headers is None else map(_without_nulls, headers)
        sent: list[Any] = []
        with trying_to(f"write to topic '{topic}'"):
            try:
                partitions = self._partitions(topic, encoded)
                sent.extend(
                    map(self._client.send, repeat(topic), values, encoded, filled, partitions)
                )
            finally:
                # If sending stopped, the true cause is that of an earlier record.
                self._confirm(sent)

    def _partitions(self, topic: str, keys: list[Any]) -> Iterable[int | None]:
        """None leaves the choice to the client, which comes to the same one."""
        if len(keys) < _WORTH_AN_ARRAY or None in keys or max(map(len, keys)) > LONGEST_KEY:
            return repeat(None)
        return partitions_of(keys, len(self._client.partitions_for(topic)))

    def _confirm(self, sent: list[Any]) -> None:
        # It raises this when it has split a write, whose parts are still on their way.
        with suppress(errors.UnknownError):
            self._client.flush(tuning.WRITE_SECONDS)
        if not all(map(attrgetter("value"), sent)):
            for future in sent:
                future.get(tuning.WRITE_SECONDS)

    def begin(self) -> None:
        with trying_to("begin a transaction"):
            self._client.begin_transaction()
        self._in_transaction = True

    def commit(self, commits: Commits, membership: object) -> None:
        def commit() -> None:
            self._client.send_offsets_to_transaction(native(commits), membership)
            self._client.commit_transaction()

        with trying_to("commit"):
            within(tuning.COMMIT_SECONDS, "commit", commit)
        self._in_transaction = False

    def close(self) -> None:
        if self._in_transaction:
            with suppress(errors.KafkaError, failures.RetriableError):
                within(tuning.CLOSE_SECONDS, "abort", self._client.abort_transaction)
        # Closing begins with a flush, and would go no further if that timed out.
        self._client.flush = lambda _: None
        self._client.close(timeout=0)


def _without_nulls(headers: Headers | None) -> Headers | None:
    """It reads a header that has no value, but will not write one."""
    return headers and [(name, value or b"") for name, value in headers]
