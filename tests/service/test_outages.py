"""The broker goes away. One outage serves workers of every kind, since each costs a restart."""

import signal
import socket
from contextlib import ExitStack, closing
from itertools import product
from types import SimpleNamespace

import pytest

from tests.kafka.broker import Cluster
from tests.kafka.topics import Topics
from tests.service.saboteur import HOLDING, release
from tests.service.workers import Line, posts

KINDS = list(product(["kafka-python", "librdkafka"], ["at-least-once", "exactly-once"]))
# Longer than the session, a request and a transaction may take.
DEADLINE = 22
PARTS = {
    "busy": [],
    "idle": [],
    "impatient": ["--retry-deadline", str(DEADLINE)],
    "stopped busy": ["--shutdown-grace", "2"],
    "stopped idle": ["--shutdown-grace", "2"],
}

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def outage(kafka_installed, tmp_path_factory):
    """Each part's line and worker, after the broker has been killed and has come back."""
    folder = tmp_path_factory.mktemp("outage")
    with Cluster() as cluster, ExitStack() as stack:
        topics, members = stack.enter_context(closing(Topics(cluster.servers))), {}
        for (client, delivery), (part, flags) in product(KINDS, PARTS.items()):
            line = stack.enter_context(Line(topics, client, folder)).create()
            held = part.endswith("busy")
            worker = line.start(
                "--delivery", delivery, *flags, fault=held and "hold_before_storing"
            )
            line.send(posts(range(10)))
            members[client, delivery, part] = SimpleNamespace(line=line, worker=worker)
            # One at a time, since twenty that start together would spend their deadlines on it.
            if held:
                worker.logged(HOLDING)
            else:
                worker.until(line.caught_up, "its first batch")

        cluster.kill()
        release(folder)
        for (_, _, part), member in members.items():
            if part.startswith("stopped"):
                member.worker.process.send_signal(signal.SIGTERM)
        for (_, _, part), member in members.items():
            if part == "idle":
                member.worker.until(lambda m=member: m.worker.status("/readyz") == 503, "/readyz")
                member.lag_while_away = member.worker.samples("motamot_partition_lag_records")
            elif part != "busy":
                member.worker.wait()
        cluster.start()
        topics.reconnect()
        for member in members.values():
            member.line.send(posts(range(10, 20)))
        yield members


@pytest.mark.parametrize("part", ["busy", "idle"])
def test_work_goes_on_after_an_outage_longer_than_every_timeout(outage, client, delivery, part):
    member = outage[client, delivery, part]
    member.worker.until(member.line.caught_up, "it to catch up")
    ids = member.line.ids()
    assert (ids if delivery == "exactly-once" else sorted(set(ids))) == list(range(20))
    member.worker.until(lambda: member.worker.status("/readyz") == 200, "it to be ready")


def test_lag_is_not_reported_while_it_cannot_be_known(outage, client, delivery):
    assert outage[client, delivery, "idle"].lag_while_away == []


def test_an_outage_past_the_deadline_ends_the_worker_with_the_cause(outage, client, delivery):
    error = outage[client, delivery, "impatient"].worker.fails()
    assert f"gave up after {DEADLINE} s" in error
    assert "the broker does not answer" in error


def test_sigterm_with_the_broker_gone_ends_a_batch_uncommitted(outage, client, delivery):
    member = outage[client, delivery, "stopped busy"]
    assert "will be read again" in member.worker.fails()
    assert member.line.committed() == {}


def test_sigterm_with_the_broker_gone_ends_an_idle_worker_cleanly(outage, client, delivery):
    assert "Stopping on SIGTERM" in outage[client, delivery, "stopped idle"].worker.succeeds()


@pytest.fixture(scope="module")
def frozen_then_moved(kafka_installed, tmp_path_factory):
    """A worker of each kind, whose broker froze and then came back at another address."""
    folder = tmp_path_factory.mktemp("moved")
    with Cluster(listeners={"BOOTSTRAP": "PLAINTEXT"}) as cluster, ExitStack() as stack:
        members = {}
        topics = stack.enter_context(closing(Topics(cluster.address("BOOTSTRAP"))))
        for client, delivery in KINDS:
            line = stack.enter_context(Line(topics, client, folder)).create()
            line.send(posts(range(10)))
            worker = line.start("--delivery", delivery)
            members[client, delivery] = SimpleNamespace(line=line, worker=worker)
        for member in members.values():
            member.worker.until(member.line.caught_up, "its first batch")
            member.megabytes = member.worker.megabytes()

        cluster.nodes[0].process.send_signal(signal.SIGSTOP)
        for member in members.values():
            member.worker.until(lambda m=member: m.worker.status("/readyz") == 503, "/readyz")
        for member in members.values():
            member.worker.logged("Retrying")
            member.growth = member.worker.megabytes() - member.megabytes
        cluster.kill()
        cluster.move()
        cluster.start()
        topics.close()
        topics.reconnect()
        for member in members.values():
            member.line.send(posts(range(10, 20)))
        yield members


def test_a_frozen_broker_costs_no_memory(frozen_then_moved, client, delivery):
    assert frozen_then_moved[client, delivery].growth < 20


def test_work_goes_on_when_every_broker_has_moved(frozen_then_moved, client, delivery):
    member = frozen_then_moved[client, delivery]
    member.worker.until(member.line.caught_up, "it to catch up")
    assert member.line.ids() == list(range(20))
    assert "The brokers have moved" in member.worker.log


@pytest.fixture
def nowhere(client, tmp_path):
    """A line to a port that is ours, and that nothing listens on."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        topics = SimpleNamespace(servers="{}:{}".format(*reserved.getsockname()))
        with Line(topics, client, tmp_path) as line:
            yield line


def test_a_wrong_address_is_one_line(nowhere):
    worker = nowhere.start("--connect-timeout", "2", "--log-level", "warning")
    error = worker.fails()
    assert worker.log == error + "\n"
    assert f"cannot connect to {nowhere.topics.servers}" in error
    assert "refused" in error.lower()


def test_sigterm_during_start_up_ends_it_without_waiting_for_the_broker(nowhere):
    worker = nowhere.start("--connect-timeout", "3600", "--shutdown-grace", "3600")
    worker.logged("Serving model")
    assert (worker.status("/healthz"), worker.status("/readyz")) == (200, 503)
    assert "error" not in worker.stop()
