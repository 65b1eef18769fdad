"""Builds librdkafka's clients, and turns their errors into ours."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from motamot.errors import MotamotError, SettingsError
from motamot.kafka import failures, tuning
from motamot.kafka.broker import Commits
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.oauth import token_source

log = logging.getLogger("librdkafka")

_PROTOCOL_CODES = {
    KafkaError._ASSIGNMENT_LOST: failures.ILLEGAL_GENERATION,
    KafkaError._UNKNOWN_PARTITION: failures.UNKNOWN_TOPIC,
    KafkaError._UNKNOWN_TOPIC: failures.UNKNOWN_TOPIC,
}


def build(kind: Any, connection: ConnectionSettings, config: Mapping[str, object]) -> Any:
    shared = {
        "bootstrap.servers": ",".join(connection.servers),
        "client.id": tuning.CLIENT_ID,
        "security.protocol": connection.protocol,
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        # By default it forgets every broker in an outage, and may not find a coordinator again.
        "metadata.recovery.strategy": "none",
        "reconnect.backoff.max.ms": tuning.RECONNECT_MS,
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "logger": log,
        "log_level": 4,
    }
    if connection.uses_tls:
        connection.tls_context()  # Its errors name the file at fault.
        shared |= {
            "ssl.ca.location": connection.tls_ca_file,
            "ssl.certificate.location": connection.tls_certificate_file,
            "ssl.key.location": connection.tls_key_file or connection.tls_certificate_file,
            "ssl.key.password": connection.tls_key_password,
            "enable.ssl.certificate.verification": connection.tls_verify != "none",
            "ssl.endpoint.identification.algorithm": (
                "https" if connection.tls_verify == "full" else "none"
            ),
        }
    if connection.sasl_token_url:
        source = token_source(connection)
        source.current()  # The client would only log the cause of a failure.
        shared |= {
            "sasl.mechanism": connection.sasl_mechanism,
            "oauth_cb": lambda _: (*source.current(), connection.sasl_username, source.extensions),
        }
    elif connection.sasl_username:
        shared |= {
            "sasl.mechanism": connection.sasl_mechanism,
            "sasl.username": connection.sasl_username,
            "sasl.password": connection.sasl_password,
        }
    try:
        return kind(
            {key: value for key, value in (shared | dict(config)).items() if value is not None}
        )
    except KafkaException as error:
        raise SettingsError(f"librdkafka refuses a setting: {error.args[0].str()}") from None


def failure(doing: str, error: KafkaError) -> MotamotError:
    return failures.failure(doing, _PROTOCOL_CODES.get(error.code(), error.code()), error.str())


@contextmanager
def trying_to(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise failure(doing, error.args[0]) from None


def native(commits: Commits) -> list[TopicPartition]:
    return [TopicPartition(*partition, *commit) for partition, commit in commits.items()]
