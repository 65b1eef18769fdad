"""TLS, logins and permissions, against the listeners of a real broker."""

import shutil
import ssl
from contextlib import closing

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from tests.kafka.secured import KEY_PASSWORD, PASSWORDS, secured_cluster
from tests.kafka.token_endpoint import SECRET, token_endpoint
from tests.kafka.topics import Topics
from tests.kafka.waiting import wait_for
from tests.service.workers import posts

TRUST = "--tls-ca-file ca.crt"
WORKER = {"MOTAMOT_SASL_PASSWORD": PASSWORDS["worker"]}
WRONG = {"MOTAMOT_SASL_PASSWORD": "wrong-pa55word"}
LOGIN = f"{TRUST} --sasl-username worker"

ACCEPTED = {
    "TLS": ("TLS", TRUST, {}),
    "TLS without the name check": ("MISNAMED", f"{TRUST} --tls-verify ca", {}),
    "TLS without any check": ("MISNAMED", "--tls-verify none", {}),
    "mutual TLS from one file": ("MUTUAL", f"{TRUST} --tls-certificate-file client.pem", {}),
    "mutual TLS with a locked key": (
        "MUTUAL",
        f"{TRUST} --tls-certificate-file client.crt --tls-key-file client-locked.key",
        {"MOTAMOT_TLS_KEY_PASSWORD": KEY_PASSWORD},
    ),
    "PLAIN from a file": ("LOGIN", f"{LOGIN} --sasl-password-file password", {}),
    "SCRAM-SHA-512": ("LOGIN", f"{LOGIN} --sasl-mechanism SCRAM-SHA-512", WORKER),
    "SCRAM-SHA-256 without TLS": (
        "BARE",
        "--security-protocol sasl_plaintext --sasl-username worker --sasl-mechanism scram-sha-256",
        WORKER,
    ),
}
REFUSED = {
    "an unknown authority": ("TLS", "--security-protocol SSL", {}, "verify failed"),
    "another host's certificate": ("MISNAMED", TRUST, {}, "verify failed"),
    "no client certificate": ("MUTUAL", TRUST, {}, "--tls-certificate-file"),
    "no TLS": ("TLS", "", {}, "speaks PLAINTEXT"),
    "no login": ("LOGIN", TRUST, {}, "speaks SSL"),
    "a wrong PLAIN password": ("LOGIN", LOGIN, WRONG, "the login was refused"),
    "a wrong SCRAM password": (
        "LOGIN",
        f"{LOGIN} --sasl-mechanism SCRAM-SHA-512",
        WRONG,
        "the login was refused",
    ),
}


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    (folder / "password").write_text(PASSWORDS["worker"] + "\n")
    return folder


@pytest.fixture(scope="module")
def secured(kafka_installed, secrets):
    if not shutil.which("openssl"):
        pytest.skip("making certificates needs `openssl` on the PATH")
    with secured_cluster(secrets) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def topics(secured):
    with closing(Topics(secured.servers)) as topics:
        yield topics


@pytest.fixture
def connect(line, secured, secrets):
    def start(listener, flags, env, *more):
        address = "--bootstrap-servers", secured.address(listener)
        return line.start(*address, *flags.split(), *more, env=env, cwd=secrets)

    return start


def test_posts_are_labelled_over_every_kind_of_listener(line, connect):
    line.create()
    line.send(posts([0]))
    common = "--stop-at-end", "--log-level", "debug", "--delivery", "exactly-once", "--group-id"
    workers = {name: connect(*way, *common, line.group + name) for name, way in ACCEPTED.items()}
    for name, worker in workers.items():
        assert "pa55word" not in worker.succeeds(), name
    assert line.ids() == [0] * len(ACCEPTED)


def test_a_connection_that_cannot_be_trusted_or_log_in_is_one_line(connect):
    quick = "--connect-timeout", "5", "--log-level", "warning"
    workers = {name: connect(*way[:3], *quick) for name, way in REFUSED.items()}
    for name, worker in workers.items():
        error = worker.fails()
        assert worker.log == error + "\n", name
        assert REFUSED[name][3].lower() in error.lower(), name
        assert "pa55word" not in error


def test_a_private_authority_is_trusted_with_the_strict_default_of_python_3_13(
    secured, secrets, monkeypatch
):
    create = ssl.create_default_context

    def strict(**options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    trust = {"tls_ca_file": secrets / "ca.crt", "client": "kafka-python"}
    with Cluster(ConnectionSettings(bootstrap_servers=secured.address("TLS"), **trust)) as cluster:
        assert cluster.describe("absent") is None


def by_token(endpoint, scope="kafka", secret=SECRET):
    flags = f"{LOGIN} --sasl-mechanism OAUTHBEARER --sasl-token-url {endpoint.url}"
    return "TOKEN", f"{flags} --sasl-scope {scope}", {"MOTAMOT_SASL_PASSWORD": secret}


def test_a_worker_outlives_its_tokens(line, connect):
    line.create().send(posts([0]))
    with token_endpoint(lifetime=6) as endpoint:
        flags = "--delivery", "exactly-once", "--sasl-extension", "cluster=one"
        worker = connect(*by_token(endpoint), *flags)
        worker.until(line.caught_up, "the first post")
        # Each is renewed halfway, so the third from now comes after this one has expired.
        wanted = len(endpoint.issued) + 3
        worker.until(lambda: len(endpoint.issued) >= wanted, "more tokens")
        line.send(posts([1]))
        worker.until(line.caught_up, "the second post")
        log = worker.stop()
    assert line.ids() == [0, 1]
    assert not [secret for secret in ("pa55word", *endpoint.issued) if secret in log]


def test_a_login_by_token_that_fails_names_who_refused(connect):
    with token_endpoint() as endpoint:
        quick = "--connect-timeout", "5"
        workers = {
            "it answered 401. Check": connect(*by_token(endpoint, secret="wrong"), *quick),
            "the broker refused the token": connect(*by_token(endpoint, scope="other"), *quick),
        }
        for cause, worker in workers.items():
            assert cause in worker.fails()


def grant(topics, kind, name, operation, permission="ALLOW", pattern="LITERAL"):
    rule = (ResourceType[kind], name, ResourcePatternType[pattern], "User:guest", "*")
    rule += (AclOperation[operation], AclPermissionType[permission])
    (answer,) = topics.admin.create_acls([AclBinding(*rule)]).values()
    answer.result()
    wait_for(lambda: topics.admin.describe_acls(AclBindingFilter(*rule)).result(), "the ACL")


@pytest.fixture
def guest(line):
    """Flags and variables for a user with the least rights that the docs ask for."""
    line.create(dead={"max.message.bytes": "2000"})
    grant(line.topics, "TOPIC", line.input, "READ")
    grant(line.topics, "TOPIC", line.output, "WRITE")
    grant(line.topics, "TOPIC", line.dead, "WRITE")
    grant(line.topics, "GROUP", line.group, "READ")
    grant(line.topics, "TRANSACTIONAL_ID", line.group + ".", "WRITE", pattern="PREFIXED")
    return "LOGIN", f"{TRUST} --sasl-username guest", {"MOTAMOT_SASL_PASSWORD": PASSWORDS["guest"]}


def test_the_least_rights_suffice_and_losing_one_commits_nothing(line, connect, guest, delivery):
    line.send([*posts([0]), b"x" * 5000])
    worker = connect(*guest, "--delivery", delivery)
    worker.until(line.caught_up, "the first batch")
    assert (line.ids(), len(line.letters())) == ([0], 1)

    grant(line.topics, "TOPIC", line.output, "WRITE", "DENY")
    line.send(posts([1]))
    error = worker.fails()
    assert "permission denied" in error
    assert line.output in error
    assert line.committed() == {0: 2}


def test_limits_that_may_not_be_read_are_learnt_from_refusals(line, connect, guest):
    line.topics.configure(line.dead, "cleanup.policy", "compact")
    line.topics.configure(line.output, "max.message.bytes", "3000")
    line.send([b"broken", posts([0])[0]._replace(key=b"k" * 5000), *posts([1])])
    connect(*guest, "--stop-at-end", "--delivery", "exactly-once").succeeds()
    assert line.ids() == [1]
    assert [letter.reason for letter in line.dead_letters()] == ["invalid_json", "too_large"]


def test_a_missing_right_is_one_line_even_with_no_post_to_label(line, connect, guest):
    hidden, readable = line.topics.create(), line.topics.create()
    grant(line.topics, "TOPIC", readable, "READ")
    grant(line.topics, "GROUP", line.group + "-2", "READ")
    mistakes = {
        f"topic '{hidden}'": ["--input-topic", hidden],
        f"write topic '{readable}'": ["--output-topic", readable],
        "for the group": ["--group-id", "another"],
        "transactional id": ["--group-id", line.group + "-2", "--delivery", "exactly-once"],
    }
    workers = {cause: connect(*guest, *flags) for cause, flags in mistakes.items()}
    for cause, worker in workers.items():
        error = worker.fails()
        assert "permission denied" in error
        assert cause in error


def test_replay_needs_no_right_to_a_group_but_its_own(line, secured, secrets, guest):
    source = line.topics.create()
    line.topics.send(source, [b"x" * 5000])
    line.drain("--input-topic", source)
    for topic in (source, line.dead):
        grant(line.topics, "TOPIC", topic, "READ")
    grant(line.topics, "GROUP", line.group + ".replay.", "READ", pattern="PREFIXED")
    listener, flags, env = guest
    arguments = "--bootstrap-servers", secured.address(listener), *flags.split()
    line.command("replay", "--to-topic", line.output, *arguments, env=env, cwd=secrets).succeeds()
    assert [record.value for record in line.topics.read(line.output)] == [b"x" * 5000]
