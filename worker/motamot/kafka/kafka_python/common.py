"""Builds kafka-python's clients, and turns their errors into ours."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import kafka
from kafka import OffsetAndMetadata, TopicPartition, errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from motamot.errors import MotamotError, SettingsError
from motamot.kafka import failures, tuning
from motamot.kafka.broker import Commits
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.oauth import TokenSource, token_source


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: TokenSource) -> None:
        self._source = source
        source.current()  # The client would only log the cause of a failure.

    def token(self) -> str:
        return self._source.current().value

    def extensions(self) -> dict[str, str]:
        return self._source.extensions


def _typed(flag: str, texts: dict[str, str], kind: Any) -> dict[str, object]:
    typed: dict[str, object] = {}
    for key, text in texts.items():
        if key not in kind.DEFAULT_CONFIG:
            raise SettingsError(f"{flag}: kafka-python has no setting {key}.")
        default = kind.DEFAULT_CONFIG[key]
        value: object = text
        if not (isinstance(default, str) or key.startswith(("client_", "sasl_"))):
            with suppress(ValueError, SyntaxError):
                value = ast.literal_eval(text.capitalize())
        if isinstance(default, int | float) and not isinstance(value, int | float):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise SettingsError(f"{flag}: {key} takes {wanted}.")
        typed[key] = value
    return typed


def overrides(connection: ConnectionSettings) -> tuple[dict[str, object], dict[str, object]]:
    consumer, producer = connection.overrides()
    return (
        _typed("--consumer-config", consumer, kafka.KafkaConsumer),
        _typed("--producer-config", producer, kafka.KafkaProducer),
    )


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
    if connection.sasl_token_url:
        shared["sasl_oauth_token_provider"] = _Tokens(token_source(connection))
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


def native(commits: Commits) -> dict[TopicPartition, OffsetAndMetadata]:
    """confluent-kafka needs metadata to end in a NUL, as its own does."""
    return {
        TopicPartition(*key): OffsetAndMetadata(offset, metadata and metadata + "\0")
        for key, (offset, metadata) in commits.items()
    }
