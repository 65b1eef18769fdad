"""Fixtures for every test that needs Apache Kafka or a schema registry, and CI's rule on skips."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from tests.kafka.broker import Cluster
from tests.kafka.jars import Unavailable, kafka_jars
from tests.kafka.topics import Topics
from tests.records.registry import registry  # noqa: F401
from tests.service.workers import Line


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def kafka_installed():
    try:
        kafka_jars()
    except Unavailable as error:
        pytest.skip(str(error))
    # Or the first worker would spend its deadlines on compiling the tokeniser.
    subprocess.run([sys.executable, "-m", "motamot.precompile"], check=True)


@pytest.fixture(scope="session")
def kafka(kafka_installed):
    """One broker for the whole run, at `kafka.servers`. A test that stops one starts its own."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def topics(kafka):
    with closing(Topics(kafka.servers)) as topics:
        yield topics


@pytest.fixture(params=["kafka-python", "librdkafka"])
def client(request):
    return request.param


@pytest.fixture(params=["at-least-once", "exactly-once"])
def delivery(request):
    return request.param


@pytest.fixture
def line(topics, client, tmp_path):
    """Call `line.create()` for its topics. A test that takes this runs once with each client."""
    with Line(topics, client, tmp_path) as line:
        yield line


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "kafka_installed" in item.fixturenames:
            item.add_marker(pytest.mark.kafka)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    in_ci = os.environ.get("CI", "").lower() in ("true", "1")
    if in_ci and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing. {report.longrepr[-1]}"
    return report
