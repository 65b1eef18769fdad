import base64
import json
import ssl
import subprocess
import sys
import threading
import urllib.error
import urllib.request
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from motamot import Classifier
from motamot.errors import SettingsError
from motamot.labeller import Labeller, PostSettings, RegistryUnavailable
from motamot.records import framed
from motamot.records.avro import frame
from motamot.records.encoders import AvroPostEncoder
from motamot.records.registry import Registry
from motamot.records.results import decode_result

WHEN = datetime(2024, 5, 14, 9, 30, tzinfo=UTC)
TEXT = "খুব ভালো লাগলো"
NEEDS_TEXT = '{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["text"]}'


def record_schema(name="Post", **types):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return json.dumps({"type": "record", "name": name, "fields": fields})


@pytest.fixture(scope="module")
def url(registry):
    return registry.url


@pytest.fixture(scope="module")
def client(url):
    return SchemaRegistryClient({"url": url})


@pytest.fixture(scope="module")
def written(client):
    """A record as Confluent's own serializer writes it."""

    def write(schema, value):
        context = SerializationContext(uuid.uuid4().hex, MessageField.VALUE)
        return AvroSerializer(client, schema)(value, context)

    return write


@pytest.fixture(scope="module")
def post(written):
    return written(record_schema(id="string", text="string"), {"id": "1", "text": TEXT})


@pytest.fixture
def proxy(url):
    """Stands before the registry: counts requests, checks a password, or answers in its place."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, body = server.answer or (None, None)
            if self.path in server.answers:
                status, body = 200, server.answers[self.path]
            if self.headers.get("Authorization") != server.authorization:
                status, body = 401, b"{}"
            if status is None:
                try:
                    answer = urllib.request.urlopen(url + server.paths.get(self.path, self.path))
                except urllib.error.HTTPError as error:
                    answer = error
                with answer:
                    status, body = answer.status, answer.read()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.paths, server.answer, server.authorization = [], {}, None, None
        server.answers = {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def decode(url, *values, headers=None, **settings):
    return Labeller(PostSettings(schema_registry=url, **settings)).decode(values, str, headers)


def test_writers_schemas_may_change_from_record_to_record(url, client, written, post):
    millis = {"type": "long", "logicalType": "timestamp-millis"}
    second = record_schema(Id="long", Text=["null", "bytes"], CreatedAt=millis, lang="string")
    row = json.loads(record_schema("Row", id="int", body="string"))
    source = json.loads(record_schema("Source", table="string"))
    change = record_schema(before=["null", row], after=["null", "Row"], source=source, op="string")
    event = {"before": None, "after": {"id": 3, "body": TEXT}, "source": {"table": "t"}, "op": "c"}
    json_id = client.register_schema("json-value", Schema(NEEDS_TEXT, "JSON"))
    posts = decode(
        url,
        post,
        written(second, {"Id": 2, "Text": TEXT.encode(), "CreatedAt": WHEN, "lang": "bn"}),
        written(change, event),
        written(change, event | {"after": None, "op": "d"}),
        frame(json_id) + json.dumps({"id": 4, "text": TEXT}).encode(),
        json.dumps({"id": 5, "text": TEXT}).encode(),
        None,
        post,
        keep=("lang",),
    )
    assert (posts.ids, posts.texts, posts.rejects) == (list("123451"), [TEXT] * 6, [])
    assert (posts.times[1], bytes(posts.sources[1])) == ("2024-05-14T09:30:00Z", b'{"lang":"bn"}')
    assert posts.notices == [(3, "delete"), (6, "tombstone")]


def test_a_schema_may_refer_to_others(proxy, client):
    client.register_schema("inner", Schema(record_schema("Inner", text="string"), "AVRO"))
    client.register_schema("text", Schema(NEEDS_TEXT, "JSON"))
    # The proxy gives the outer schemas, so that this does not rest on Apicurio's own references.
    outer = {
        98: Schema(record_schema(payload="Inner"), "AVRO", [SchemaReference("Inner", "inner", 1)]),
        99: Schema('{"$ref": "text.json"}', "JSON", [SchemaReference("text.json", "text", 1)]),
    }
    proxy.answers = {
        f"/schemas/ids/{n}": json.dumps(it.to_dict()).encode() for n, it in outer.items()
    }
    posts = decode(proxy.url, frame(98) + b"\2a", frame(99) + b'{"text":"b"}', frame(99) + b"{}")
    assert (posts.texts, posts.rejects[0].reason) == (["a", "b"], "schema_mismatch")


def test_the_id_may_be_in_a_header(proxy, post):
    # This release of Apicurio has no GUIDs, so the proxy turns one into the id.
    guid = uuid.uuid4()
    proxy.paths[f"/schemas/guids/{guid}"] = f"/schemas/ids/{int.from_bytes(post[1:5])}"
    headers = [[("__value_schema_id", it)] for it in (post[:5], b"\1" + guid.bytes, b"junk")]
    posts = decode(proxy.url, *[post[5:]] * 3, headers=headers)
    assert (posts.texts, [it[:2] for it in posts.rejects]) == ([TEXT] * 2, [(2, "unknown_schema")])
    assert "--schema-registry" in decode(None, post[5:], headers=headers[:1]).rejects[0].detail


def test_a_record_that_its_schema_cannot_read_is_a_dead_letter(url, client, post):
    def registered(text, kind):
        return frame(client.register_schema(uuid.uuid4().hex, Schema(text, kind)))

    strict = registered('{"properties": {"id": {"type": "string"}}}', "JSON")
    chain = registered(record_schema("Link", next=["null", "Link"]), "AVRO")
    nothings = registered(record_schema(all={"type": "array", "items": "null"}), "AVRO")
    protobuf = registered('syntax = "proto3"; message Post { string text = 1; }', "PROTOBUF")
    bad = {
        post[:-1]: "schema_mismatch",
        post + b"x": "schema_mismatch",
        post[:5] + b"\xfe" * 9 + b"\x01": "schema_mismatch",
        strict + b'{"id": 1, "text": "a"}': "schema_mismatch",
        strict + b'{"text": "cut': "schema_mismatch",
        chain + b"\2" * 100_000: "schema_mismatch",
        nothings + b"\xfe" * 8 + b"\x01": "unsupported_format",
        frame(987_654) + b"a": "unknown_schema",
        b"\0\xff\xff\xff\xffa": "unknown_schema",
        protobuf + b"\0\n\4good": "unsupported_format",
    }
    posts = decode(url, post, *bad, post)
    assert (posts.texts, [it.reason for it in posts.rejects]) == ([TEXT] * 2, list(bad.values()))
    assert "Protobuf, which is not supported" in posts.rejects[-1].detail


def test_a_schema_cannot_send_the_worker_to_another_address(proxy):
    schema = {"schemaType": "JSON", "schema": json.dumps({"$ref": f"{proxy.url}/elsewhere"})}
    proxy.answer = 200, json.dumps(schema).encode()
    assert decode(proxy.url, frame(1) + b"{}").rejects[0].reason == "unsupported_format"
    assert proxy.asked == ["/schemas/ids/1"]


def test_a_flood_of_unknown_ids_does_not_flood_the_registry(proxy, post, monkeypatch):
    monkeypatch.setattr(framed, "MISSES_AT_ONCE", 3)
    monkeypatch.setattr(framed, "time", Clock())
    labeller = Labeller(PostSettings(schema_registry=proxy.url))
    flood = [frame(1_000_000 + number) + b"a" for number in range(500)]
    assert len(labeller.decode(flood, str).rejects) == 500
    labeller.decode(flood[:3], str)
    assert len(proxy.asked) == 3
    assert labeller.decode([*flood, post, post], str).texts == [TEXT] * 2
    assert len(proxy.asked) <= 5
    framed.time.sleep(framed.UNKNOWN_SECONDS + 1)
    labeller.decode([flood[0], post], str)
    assert proxy.asked[-1] == proxy.asked[0]


class Clock:
    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize("answer", [(503, b"down"), (429, b"{}"), (200, b"<html>")])
def test_a_registry_that_is_away_makes_no_dead_letter(proxy, post, answer):
    labeller = Labeller(PostSettings(schema_registry=proxy.url))
    proxy.answer = answer
    with pytest.raises(RegistryUnavailable, match=proxy.url):
        labeller.decode([post], str)
    proxy.answer = None
    assert labeller.decode([post], str).texts == [TEXT]
    proxy.shutdown()
    proxy.server_close()
    assert labeller.decode([post], str).texts == [TEXT]
    with pytest.raises(RegistryUnavailable):
        decode(proxy.url, post)


def test_a_wrong_path_is_not_taken_for_an_unknown_schema(url, post):
    with pytest.raises(SettingsError, match="Check --schema-registry"):
        decode(url.replace("/ccompat/v6", "/nothing"), post)


def test_credentials_come_from_a_variable_or_a_file(proxy, post, monkeypatch, tmp_path):
    proxy.authorization = f"Basic {base64.b64encode(b'me:pass:word').decode()}"
    monkeypatch.setenv("MOTAMOT_SCHEMA_REGISTRY_CREDENTIALS", "me:wrong")
    with pytest.raises(SettingsError, match="refuses us") as refusal:
        decode(proxy.url, post)
    assert "wrong" not in str(refusal.value)
    (file := tmp_path / "credentials").write_text("me:pass:word\n")
    assert decode(proxy.url, post, schema_registry_credentials_file=file).texts == [TEXT]
    monkeypatch.setenv("MOTAMOT_SCHEMA_REGISTRY_CREDENTIALS", "me:pass:word")
    assert decode(proxy.url, post).texts == [TEXT]
    assert PostSettings().secrets() == ["pass:word"]


def test_the_registrys_certificate_is_verified(proxy, post, tmp_path):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    context.verify_mode = ssl.CERT_REQUIRED
    accept = proxy.get_request
    proxy.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    secure = proxy.url.replace("http", "https")
    with pytest.raises(SettingsError, match="--schema-registry-ca-file"):
        decode(secure, post)
    files = {"schema_registry_ca_file": pem, "schema_registry_certificate_file": pem}
    assert decode(secure, post, **files).texts == [TEXT]


def test_avro_results_are_read_by_confluents_own_deserializer(url, client):
    settings = PostSettings(schema_registry=url, output_format="avro", keep=("text",))
    labeller, topics = Labeller(settings), ["labelled", "complaints"]
    labeller.register(topics)
    value = AvroPostEncoder(Registry(settings), "posts").encode("7", TEXT, None)
    labelled = labeller.label(Classifier.load(), [value], str)
    for topic in topics:
        assert (
            frame(client.get_latest_version(f"{topic}-value").schema_id) == labelled.results[0][:5]
        )
    context = SerializationContext("labelled", MessageField.VALUE)
    result = AvroDeserializer(client)(labelled.results[0], context)
    assert (result["id"], result["label"]) == ("7", "positive")
    assert (
        json.loads(result["source"]) == decode_result(labelled.results[0]).source == {"text": TEXT}
    )
    again = Labeller(settings)
    again.register(topics)
    assert client.get_versions("labelled-value") == [1]


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    for name in ("motamot.records.framed", "motamot.records.avro"):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(SettingsError, match=r"pip install -e '\.\[avro\]'"):
        Labeller(PostSettings(schema_registry="http://127.0.0.1:1"))
