"""Avro through `feed`, `run`, a route and `replay`, on Apache Kafka and a real schema registry."""

import json
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.kafka.topics import Record

COMMENT = {
    "type": "record",
    "name": "Comment",
    "fields": [{"name": "id", "type": "long"}, {"name": "body", "type": "string"}],
}


def value_of(topic):
    return SerializationContext(topic, MessageField.VALUE)


def comment(registry, topic, number):
    """As another team's producer would write it."""
    write = AvroSerializer(SchemaRegistryClient({"url": registry.url}), json.dumps(COMMENT))
    return Record(write({"id": number, "body": "I love it"}, value_of(topic)))


def read_avro(registry, line, topic):
    read = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    return [read(record.value, value_of(topic)) for record in line.topics.read(topic)]


def test_avro_goes_in_and_comes_out_and_its_dead_letters_replay(line, registry, delivery, tmp_path):
    routed = line.create().topics.create()
    (tmp_path / "posts.csv").write_text("id,text\n1,I love it\n2,what an awful day\n")
    avro = "--schema-registry", registry.url, "--output-format", "avro"
    line.command("feed", tmp_path / "posts.csv", *avro).succeeds()
    line.drain()
    assert [letter.reason for letter in line.dead_letters()] == ["unsupported_format"] * 2

    line.command("replay").succeeds()
    line.send([comment(registry, line.input + "-theirs", 3), b"\0\x7f\0\0\0unknown schema"])
    line.drain(*avro, "--delivery", delivery, "--route", f"{routed}:label=negative")
    results = read_avro(registry, line, line.output)
    labels = [(result["id"], result["label"]) for result in results]
    assert labels == [("1", "positive"), ("2", "negative"), ("3", "positive")]
    assert read_avro(registry, line, routed) == [results[1]]
    assert f"{routed}-value" in SchemaRegistryClient({"url": registry.url}).get_subjects()
    assert line.dead_letters()[-1].reason == "unknown_schema"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as registry:
            other = {self.request: registry, registry: self.request}
            while self.server.open:
                ready = select.select(other, [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                other[ready].sendall(data)


@pytest.fixture
def gate(registry):
    """The registry at another `url`, which hangs up on every caller until it is `open`."""
    address = urlsplit(registry.url)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.target, server.open = (address.hostname, address.port), False
        server.url = f"http://127.0.0.1:{server.server_address[1]}{address.path}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def test_a_registry_that_is_away_is_waited_for_and_makes_no_dead_letter(line, registry, gate):
    line.create().send([comment(registry, line.input, 1)])
    patient = line.start("--schema-registry", gate.url, "--output-format", "avro")
    flags = "--group-id", line.group + "-2", "--retry-deadline", "10"
    error = line.start("--schema-registry", gate.url, *flags).fails()
    assert "gave up after 10 s" in error
    assert "schema registry" in error
    patient.until(lambda: patient.status("/readyz") == 503, "/readyz")

    gate.open = True
    patient.until(line.caught_up, "the registry")
    assert [result["id"] for result in read_avro(registry, line, line.output)] == ["1"]
    assert line.letters() == []
