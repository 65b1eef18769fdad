"""Topics and offsets on kafka-python."""

import logging
from collections.abc import Collection
from contextlib import suppress

import kafka
from kafka import TopicPartition, errors
from kafka.admin import ConfigResource

from motamot.kafka import failures, tuning
from motamot.kafka.broker import Topic
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.kafka_python.common import (
    build,
    consumer_overrides,
    producer_overrides,
    trying_to,
)


class _Complaints(logging.Handler):
    """Keeps the client's reasons for not connecting, which it logs but does not raise."""

    cause = "no answer"

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            # The last attempt is cut short by our own timeout, which explains nothing.
            late = isinstance(argument, errors.KafkaTimeoutError | errors.RequestTimedOutError)
            if isinstance(argument, Exception) and not late:
                self.cause = str(argument)


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        overrides = producer_overrides(connection) | consumer_overrides(connection)
        known = kafka.KafkaAdminClient.DEFAULT_CONFIG
        config = {key: value for key, value in overrides.items() if key in known}
        config["request_timeout_ms"] = tuning.ADMIN_SECONDS * 1000
        log, complaints = logging.getLogger("kafka"), _Complaints(logging.WARNING)
        log.addHandler(complaints)
        log.propagate = False
        try:
            self._client = build(kafka.KafkaAdminClient, connection, config)
        except errors.KafkaTimeoutError:
            raise failures.unreachable(connection, complaints.cause) from None
        except (errors.KafkaError, OSError) as error:
            raise failures.unreachable(connection, str(error)) from None
        finally:
            log.propagate = True
            log.removeHandler(complaints)

    def describe(self, topic: str) -> Topic | None:
        with trying_to(f"look up topic '{topic}'"):
            (found,) = self._client.describe_topics([topic])
            if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                return None
            if found["error_code"]:
                raise errors.for_code(found["error_code"])()
        partitions = sorted(partition["partition_index"] for partition in found["partitions"])
        return Topic(partitions, frozenset(found.get("authorized_operations") or ()) or None)

    def size_limit(self, topic: str) -> int | None:
        resource = ConfigResource("topic", topic, ["max.message.bytes"])
        try:
            configs = self._client.describe_configs([resource], config_filter="all")
        except (errors.KafkaError, OSError):
            return None
        limit = configs["topic"][topic].get("max.message.bytes")
        return int(limit["value"]) if limit else None

    def create(self, topic: str, partitions: int) -> None:
        with trying_to(f"create topic '{topic}'"), suppress(errors.TopicAlreadyExistsError):
            self._client.create_topics({topic: {"num_partitions": partitions}})

    def offsets(self, topic: str, partitions: Collection[int], when: int) -> dict[int, int]:
        wanted = {TopicPartition(topic, partition): when for partition in partitions}
        with trying_to(f"look up the offsets of '{topic}'"):
            found = self._client.list_partition_offsets(wanted, "read_committed")
        return {place.partition: answer.offset for place, answer in found.items()}

    def close(self) -> None:
        self._client.close()
