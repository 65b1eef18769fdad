"""Builds kafka-python's clients, and turns their errors into ours."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import kafka
from kafka import OffsetAndMetadata, TopicPartition, errors

from motamot.errors import MotamotError, SettingsError
from motamot.kafka import failures, tuning
from motamot.kafka.broker import CommittedOffset
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.overrides import parse_overrides


def _overrides(flag: str, pairs: tuple[str, ...], kind: Any) -> dict[str, object]:
    overrides: dict[str, object] = {}
    for key, text in parse_overrides(flag, pairs).items():
        if key not in kind.DEFAULT_CONFIG:
            raise SettingsError(
                f"{flag}: kafka-python has no setting {key}. Its names are like client_id; "
                "those with dots are for --client librdkafka."
            )
        default = kind.DEFAULT_CONFIG[key]
        value: object = text
        if not (isinstance(default, str) or key.startswith(("client_", "sasl_"))):
            with suppress(ValueError, SyntaxError):
                value = ast.literal_eval(text.capitalize())
        if isinstance(default, int | float) and not isinstance(value, int | float):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise SettingsError(f"{flag}: {key} takes {wanted}.")
        overrides[key] = value
    return overrides


def consumer_overrides(connection: ConnectionSettings) -> dict[str, object]:
    return _overrides("--consumer-config", connection.consumer_config, kafka.KafkaConsumer)


def producer_overrides(connection: ConnectionSettings) -> dict[str, object]:
    return _overrides("--producer-config", connection.producer_config, kafka.KafkaProducer)


def build(kind: Any, connection: ConnectionSettings, config: Mapping[str, object]) -> Any:
    shared: dict[str, object] = {
        "bootstrap_servers": connection.servers,
        "bootstrap_timeout_ms": round(connection.connect_timeout * 1000),
        "client_id": tuning.CLIENT_ID,
        "security_protocol": connection.protocol,
        "reconnect_backoff_max_ms": tuning.RECONNECT_MS,
    }
    if connection.uses_tls:
        shared["ssl_context"] = connection.tls_context()
        shared["ssl_check_hostname"] = connection.tls_verify == "full"
    if connection.sasl_username:
        shared["sasl_mechanism"] = connection.sasl_mechanism
        shared["sasl_plain_username"] = connection.sasl_username
        shared["sasl_plain_password"] = connection.sasl_password
    shared |= config
    if connection.protocol.startswith("SASL") and "sasl_mechanism" not in shared:
        raise SettingsError(f"{connection.protocol} needs --sasl-username.")
    try:
        return kind(**shared)
    except (errors.KafkaConfigurationError, TypeError, ValueError) as error:
        raise SettingsError(f"kafka-python refuses a setting: {error}") from None


def failure(doing: str, error: Exception) -> MotamotError:
    refused = isinstance(error, errors.CommitFailedError)
    code = failures.ILLEGAL_GENERATION if refused else getattr(error, "errno", None)
    unheard = isinstance(error, errors.NodeNotReadyError)
    return failures.failure(doing, code, "no broker can be reached" if unheard else str(error))


@contextmanager
def trying_to(doing: str) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        raise failure(doing, error) from None


def places_of(
    topic: str, marks: Mapping[int, CommittedOffset]
) -> dict[TopicPartition, OffsetAndMetadata]:
    return {TopicPartition(topic, key): OffsetAndMetadata(*mark) for key, mark in marks.items()}
