import socket
from urllib.parse import urlsplit

import pytest

from motamot.errors import SettingsError
from motamot.monitoring.monitor import Monitor
from motamot.monitoring.settings import MonitorSettings
from tests.monitoring.scraping import get


def test_healthz_fails_while_the_loop_is_stuck(monitor, monkeypatch):
    now = 0.0
    monkeypatch.setattr("motamot.monitoring.monitor.monotonic", lambda: now)
    monitor.heartbeat()
    now = 59.0
    assert get(f"{monitor.url}/healthz") == (200, "ok\n")
    now = 61.0
    assert get(f"{monitor.url}/healthz") == (503, "the loop has been stuck for 61 s\n")
    monitor.heartbeat()
    assert get(f"{monitor.url}/healthz") == (200, "ok\n")


def test_readyz_needs_the_model_and_the_broker_but_no_partition(monitor, classifier):
    assert get(f"{monitor.url}/readyz") == (503, "the model is not loaded\n")
    monitor.set_model(classifier)
    assert get(f"{monitor.url}/readyz") == (503, "the broker does not answer\n")
    monitor.set_broker_ready(True)
    assert get(f"{monitor.url}/readyz") == (200, "ok\n")
    monitor.set_broker_ready(False)
    assert get(f"{monitor.url}/readyz")[0] == 503
    assert get(f"{monitor.url}/healthz")[0] == 200


def test_readyz_fails_on_a_broker_that_is_silent_or_on_another_fault(
    monitor, classifier, monkeypatch
):
    now = 0.0
    monkeypatch.setattr("motamot.monitoring.monitor.monotonic", lambda: now)
    monitor.set_model(classifier)
    monitor.set_broker_ready(True)
    monitor.asking_broker()
    assert get(f"{monitor.url}/readyz")[0] == 200
    now = 6.0
    assert get(f"{monitor.url}/readyz") == (503, "the broker does not answer\n")
    monitor.set_broker_ready(True)
    monitor.fault = "a cause"
    assert get(f"{monitor.url}/readyz") == (503, "a cause\n")


def test_a_misspelt_check_does_not_pass(monitor):
    assert get(f"{monitor.url}/health") == (404, "Try /metrics, /healthz or /readyz.\n")


def test_a_silent_client_holds_up_no_check(monitor):
    with socket.create_connection(("127.0.0.1", urlsplit(monitor.url).port)):
        assert get(f"{monitor.url}/healthz")[0] == 200


def test_a_port_in_use_is_named(monitor):
    port = urlsplit(monitor.url).port
    with (
        pytest.raises(SettingsError, match=rf"127\.0\.0\.1:{port}: .*in use.*--metrics-port"),
        Monitor(MonitorSettings(metrics_port=port)),
    ):
        pass


@pytest.mark.parametrize(
    "wrong", [{"metrics_port": 70_000}, {"stall_timeout": 0}, {"metrics_host": " "}]
)
def test_impossible_settings_are_refused(wrong):
    (name,) = wrong
    with pytest.raises(SettingsError, match=name.replace("_", "-")):
        MonitorSettings(**wrong)
