"""Writes and transactions on librdkafka."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat

import confluent_kafka as rd
from confluent_kafka import KafkaError, KafkaException

from motamot.kafka import failures, tuning
from motamot.kafka.broker import Commits, Headers
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import within
from motamot.kafka.librdkafka.common import build, failure, native, trying_to


@contextmanager
def _unwrapped() -> Iterator[None]:
    """A producer's fatal error comes wrapped, if reports of failed records were served after it."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KafkaException):
            raise cause from None
        raise


class Producer:
    def __init__(
        self,
        connection: ConnectionSettings,
        *,
        write_bytes: int,
        transactional_id: str | None,
        compression: str | None,
    ) -> None:
        errors = self._errors = list[KafkaError]()
        self._in_transaction = False
        config: dict[str, object] = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "compression.type": compression,
            "linger.ms": tuning.LINGER_MS,
            "batch.size": write_bytes,
            "message.max.bytes": tuning.RECORD_BYTES,
            # One batch is all that is ever queued.
            "queue.buffering.max.messages": 2**31 - 1,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
        }
        if transactional_id:
            config |= {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": tuning.TRANSACTION_MS,
                "retry.backoff.ms": tuning.TRANSACTION_RETRY_MS,
            }
        else:
            config["message.timeout.ms"] = tuning.WRITE_SECONDS * 1000
        config |= connection.overrides()[1]
        self._client = build(rd.Producer, connection, config)
        with trying_to("start the producer"):
            if transactional_id:
                client, seconds = self._client, tuning.COMMIT_SECONDS
                within(seconds + 1, "start the producer", lambda: client.init_transactions(seconds))

    def store(
        self,
        topic: str,
        keys: Sequence[bytes | str | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers | None] | None = None,
    ) -> None:
        produce = self._client.produce
        try:
            if headers is None:
                deque(map(produce, repeat(topic), values, keys), maxlen=0)
            else:
                for key, value, pairs in zip(keys, values, headers, strict=True):
                    produce(topic, value, key, headers=pairs)
            with _unwrapped():
                if self._client.flush(tuning.WRITE_SECONDS + 1):
                    raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))
        except KafkaException as error:
            with suppress(KafkaException), _unwrapped():
                self._client.poll(0)
            self._errors.append(error.args[0])
        if self._errors and self._in_transaction:
            # The records say only that they were purged. Any transactional call says why.
            try:
                self._client.begin_transaction()
            except KafkaException as error:
                self._errors.append(error.args[0])
        if self._errors:
            kinds = {error.code(): error for error in self._errors}.values()
            causes = [failure(f"write to topic '{topic}'", error) for error in kinds]
            # One refused record makes its neighbours fail too, for lesser reasons.
            raise max(causes, key=lambda cause: isinstance(cause, failures.FatalBrokerError))

    def begin(self) -> None:
        with trying_to("begin a transaction"):
            self._client.begin_transaction()
        self._in_transaction = True

    def commit(self, commits: Commits, membership: object) -> None:
        client = self._client

        def commit() -> None:
            client.send_offsets_to_transaction(native(commits), membership)
            client.commit_transaction()

        with trying_to("commit"), _unwrapped():
            within(tuning.COMMIT_SECONDS, "commit", commit)
        self._in_transaction = False

    def close(self) -> None:
        client, self._client = self._client, None
        with suppress(KafkaException, failures.RetriableError), _unwrapped():
            client.purge()
            client.poll(0)
            if self._in_transaction:
                seconds = tuning.CLOSE_SECONDS
                within(seconds, "abort", lambda: client.abort_transaction(seconds))
