"""Mistakes that are refused before any broker is asked."""

import pytest

from motamot.errors import SettingsError
from motamot.kafka.broker import LATEST, parse_start
from motamot.kafka.connection import SASL_PASSWORD, ConnectionSettings
from motamot.kafka.kafka_python.common import overrides
from motamot.kafka.overrides import parse_overrides
from motamot.service.settings import StreamSettings
from motamot.tools.feed import FeedSettings
from motamot.tools.replay import ReplaySettings


@pytest.mark.parametrize(
    "key",
    [
        *("enable_auto_commit", "enable.auto.commit", "auto.commit.enable", "Enable.Auto.Commit"),
        *("acks", "request.required.acks", "topic.request.required.acks"),
        *("enable_idempotence", "retries", "message.send.max.retries", "partitioner"),
        *("isolation_level", "auto.offset.reset", "topic.auto.offset.reset", "group.id"),
        *("transactional_id", "allow.auto.create.topics", "partition.assignment.strategy"),
        *("metadata.broker.list", "sasl.password", "sasl_plain_password", "ssl_check_hostname"),
        *("on_delivery", "delivery.report.only.error", "value_deserializer", "group.protocol"),
    ],
)
def test_a_setting_that_would_break_a_guarantee_is_refused(key):
    with pytest.raises(SettingsError, match=f"cannot set {key}") as refusal:
        parse_overrides("--consumer-config", (f"{key}=hunter2",), "librdkafka")
    assert "hunter2" not in str(refusal.value)


def test_other_settings_reach_kafka_python_with_their_types():
    pairs = "fetch_min_bytes = 10", "client_id=007", "exclude_internal_topics=false"
    assert overrides(ConnectionSettings(client="kafka-python", consumer_config=pairs))[0] == {
        "fetch_min_bytes": 10,
        "client_id": "007",
        "exclude_internal_topics": False,
    }


@pytest.mark.parametrize(
    ("pair", "cause"),
    [("fetch.min.bytes=1", "librdkafka"), ("fetch_min_bytes=many", "a number"), ("x", "KEY=VALUE")],
)
def test_a_setting_that_kafka_python_cannot_take_names_the_cause(pair, cause):
    with pytest.raises(SettingsError, match=cause):
        overrides(ConnectionSettings(client="kafka-python", consumer_config=(pair,)))


def test_an_unknown_setting_is_wrong_usage_for_either_client(line):
    assert "nosuch" in line.create().start("--producer-config", "nosuch=1").fails(2)


@pytest.mark.parametrize("client", ["kafka-python"])
def test_exactly_once_is_refused_on_a_protocol_too_old_to_fence(line):
    flags = "--producer-config", "api_version=(2, 3)"
    assert "2.5" in line.create().start("--delivery", "exactly-once", *flags).fails()


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        (StreamSettings, {"output_topic": "tweets.raw"}, "must differ"),
        (StreamSettings, {"input_topic": ("a,tweets.dead",)}, "must differ"),
        (StreamSettings, {"input_topic": (",",)}, "--input-topic"),
        (StreamSettings, {"route": ("tweets.raw:complaint",)}, "--input-topic and --route"),
        (StreamSettings, {"route": ("label=negative",)}, "TOPIC:CONDITIONS"),
        (StreamSettings, {"skip": ("tweets.raw:7",)}, "TOPIC:PARTITION:OFFSET"),
        (StreamSettings, {"threads": 0}, "--threads"),
        (FeedSettings, {"input_topic": ("a,b",)}, "one topic"),
        (ConnectionSettings, {"consumer_config": ("fetch_min_bytes=1",)}, "--client kafka-python"),
        (ConnectionSettings, {"sasl_mechanism": "OAUTHBEARER"}, "--sasl-token-url"),
        (StreamSettings, {"input_topic": ("^tweets.*",)}, "--input-topic"),
        (StreamSettings, {"start_from": "yesterday"}, "earliest, latest, or a time"),
        (StreamSettings, {"batch_size": 0}, "--batch-size"),
        (StreamSettings, {"retry_deadline": float("nan")}, "--retry-deadline"),
        (ReplaySettings, {"to_topic": "tweets.dead"}, "their own topic"),
        (ConnectionSettings, {"bootstrap_servers": "kafka://a:1"}, "HOST:PORT"),
        (ConnectionSettings, {"bootstrap_servers": "a:99999"}, "HOST:PORT"),
        (ConnectionSettings, {"sasl_username": "a"}, SASL_PASSWORD),
        (ConnectionSettings, {"tls_ca_file": "a", "security_protocol": "PLAINTEXT"}, "encrypt"),
    ],
)
def test_a_wrong_setting_names_the_cause(kind, values, cause):
    with pytest.raises(SettingsError, match=cause):
        kind(**values)


def test_a_client_secret_goes_to_another_machine_only_over_tls(monkeypatch):
    monkeypatch.setenv(SASL_PASSWORD, "hunter2")
    login = {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "a"}
    for url in (
        "http://login.example/token",
        "https://a:b@login.example",
        "login.example",
        "https://[",
    ):
        with pytest.raises(SettingsError, match="https://"):
            ConnectionSettings(**login, sasl_token_url=url)


def test_a_variable_split_at_its_spaces_gives_the_same_routes():
    variable = "a:subject=Metro rail b:complaint a:label=neutral"
    settings = StreamSettings(route=tuple(variable.split()))
    assert settings.routes == {"a": ["subject=Metro rail", "label=neutral"], "b": ["complaint"]}


def test_a_password_goes_only_over_tls_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv(SASL_PASSWORD, "hunter2")
    settings = ConnectionSettings(sasl_username="a", producer_config=("x.client.secret=abc",))
    assert settings.protocol == "SASL_SSL"
    assert {"hunter2", "abc"} <= set(settings.secrets())
    assert "hunter2" not in repr(settings)


def test_a_file_that_is_no_certificate_is_named(tmp_path):
    (tmp_path / "notes").write_text("not PEM")
    for option in ("tls_ca_file", "tls_certificate_file"):
        for name in ("notes", "absent"):
            with pytest.raises(SettingsError, match=name):
                ConnectionSettings(**{option: tmp_path / name}).tls_context()


def test_a_time_without_a_zone_is_utc():
    assert parse_start("1970-01-02") == parse_start("1970-01-02T06:00+06:00") == 86_400_000
    assert parse_start("Latest") == LATEST
