"""Results, and the posts that `feed` sends, to the values of a topic."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from motamot.records.results import Result, encode_json

if TYPE_CHECKING:
    from motamot.records.registry import Registry

POST_SCHEMA = {
    "type": "record",
    "name": "Post",
    "namespace": "motamot",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "text", "type": "string"},
        {"name": "created_at", "type": ["null", "string"], "default": None},
    ],
}


class Encoder(Protocol):
    def register(self, topics: Sequence[str]) -> None:
        """Prepare to write to these topics. May be called again after RegistryUnavailable."""

    def encode(self, results: list[Result]) -> list[bytes]: ...


class JsonEncoder:
    def register(self, topics: Sequence[str]) -> None:
        pass

    def encode(self, results: list[Result]) -> list[bytes]:
        return encode_json(results)


class AvroEncoder:
    def __init__(self, registry: "Registry") -> None:
        self._registry = registry
        self._ids: dict[str, int] = {}

    def register(self, topics: Sequence[str]) -> None:
        from motamot.records.schemas import avro_schema

        for topic in topics:
            if topic not in self._ids:
                self._ids[topic] = self._registry.register(topic, avro_schema())

    def encode(self, results: list[Result]) -> list[bytes]:
        from motamot.records.avro import encode_avro, frame

        # A schema has one id, under however many subjects.
        (schema_id, *_) = self._ids.values()
        return encode_avro(frame(schema_id), results)


class AvroPostEncoder:
    """Registers POST_SCHEMA for a topic, and writes posts under it."""

    def __init__(self, registry: "Registry", topic: str) -> None:
        self._id = registry.register(topic, POST_SCHEMA)

    def encode(self, id_: str, text: str, created_at: str | None) -> bytes:
        from motamot.records.avro import encode_value, frame

        post = {"id": id_, "text": text, "created_at": created_at}
        return frame(self._id) + encode_value(POST_SCHEMA, post)
