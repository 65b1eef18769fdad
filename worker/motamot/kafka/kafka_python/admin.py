"""Topics and offsets on kafka-python."""

import logging
from collections.abc import Collection
from contextlib import suppress

import kafka
from kafka import errors
from kafka.admin import ConfigResource

from motamot.kafka import failures, tuning
from motamot.kafka.broker import HIGH_WATERMARK, LATEST, Offsets, Topic, TopicPartition
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.kafka_python.common import build, overrides, trying_to

_LOGIN_ERRORS = (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError)


class _LoggedCauses(logging.Handler):
    """Keeps the client's reasons for not connecting, which it logs but does not raise."""

    last, login_refused = "no answer", False

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            self.login_refused |= isinstance(argument, _LOGIN_ERRORS)
            # The last attempt is cut short by our own timeout, which explains nothing.
            late = isinstance(argument, errors.KafkaTimeoutError | errors.RequestTimedOutError)
            if isinstance(argument, Exception) and not late:
                self.last = str(argument)


class Admin:
    def __init__(self, connection: ConnectionSettings) -> None:
        consumer, producer = overrides(connection)
        known = kafka.KafkaAdminClient.DEFAULT_CONFIG
        config = {key: value for key, value in (producer | consumer).items() if key in known}
        config["request_timeout_ms"] = tuning.ADMIN_SECONDS * 1000
        log, causes = logging.getLogger("kafka"), _LoggedCauses(logging.WARNING)
        log.addHandler(causes)
        log.propagate = False
        try:
            self._client = build(kafka.KafkaAdminClient, connection, config)
        except (errors.KafkaError, OSError) as error:
            if causes.login_refused or isinstance(error, _LOGIN_ERRORS):
                raise failures.login_refused(connection) from None
            cause = causes.last if isinstance(error, errors.KafkaTimeoutError) else str(error)
            raise failures.unreachable(connection, cause) from None
        finally:
            log.propagate = True
            log.removeHandler(causes)
        cluster = self._client._manager.cluster
        self._cluster_id = cluster.cluster_id
        self.brokers = frozenset(f"{broker.host}:{broker.port}" for broker in cluster.brokers())

    def describe(self, topics: Collection[str]) -> dict[str, Topic]:
        with trying_to("look up the topics"):
            answers = self._client.describe_topics(list(topics))
        described = {}
        for found in answers:
            name, code, id_ = found["name"], found["error_code"], found.get("topic_id")
            if not code:
                described[name] = Topic(
                    sorted(TopicPartition(name, p["partition_index"]) for p in found["partitions"]),
                    frozenset(found.get("authorized_operations") or ()) or None,
                    f"{self._cluster_id}/{id_}" if id_ else "",
                )
            elif code != failures.UNKNOWN_TOPIC:
                detail = errors.for_code(code).__name__
                raise failures.failure(f"look up topic '{name}'", code, detail)
        return described

    def config(self, topic: str) -> dict[str, str]:
        with suppress(failures.FatalBrokerError), trying_to(f"look up the settings of '{topic}'"):
            configs = self._client.describe_configs(
                [ConfigResource("topic", topic)], config_filter="all"
            )
            return {name: entry["value"] for name, entry in configs["topic"][topic].items()}
        return {}

    def create(self, topic: str, partitions: int) -> None:
        with trying_to(f"create topic '{topic}'"), suppress(errors.TopicAlreadyExistsError):
            self._client.create_topics({topic: {"num_partitions": partitions}})

    def offsets(self, partitions: Collection[TopicPartition], when: int) -> Offsets:
        if not partitions:
            return {}
        isolation = "read_committed"
        if when == HIGH_WATERMARK:
            when, isolation = LATEST, "read_uncommitted"
        wanted = {kafka.TopicPartition(*partition): when for partition in partitions}
        with trying_to("look up offsets"):
            found = self._client.list_partition_offsets(wanted, isolation)
        return {TopicPartition(*partition): answer.offset for partition, answer in found.items()}

    def close(self) -> None:
        self._client.close()
