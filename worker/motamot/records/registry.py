"""A schema registry's client, and what each of its failures means for a worker."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID

from motamot.errors import SettingsError
from motamot.records.outcomes import RegistryUnavailable
from motamot.records.settings import REGISTRY_CREDENTIALS, RegistrySettings, avro_extra

with avro_extra():
    from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
    from confluent_kafka.schema_registry.error import SchemaRegistryError

TIMEOUT_SECONDS = 5
_NOT_FOUND = range(40400, 40500)


class NotRegistered(Exception):
    """The registry itself says so. A 404 from a wrong URL or a proxy is another matter."""


class WrittenSchema(NamedTuple):
    """The schema that a record was written with."""

    kind: str
    """AVRO, JSON or PROTOBUF."""
    text: str
    references: dict[str, str]
    """The schemas that it refers to, by name, each after those that it needs."""


class Registry:
    """Each method raises RegistryUnavailable if it may work later, and SettingsError if not."""

    def __init__(self, settings: RegistrySettings) -> None:
        self.url = settings.schema_registry
        ca, certificate = (
            settings.schema_registry_ca_file,
            settings.schema_registry_certificate_file,
        )
        credentials = settings.registry_credentials
        if credentials is not None and ":" not in credentials:
            raise SettingsError("the schema registry's credentials must be USER:PASSWORD.")
        config = {
            "url": self.url,
            "basic.auth.user.info": credentials,
            "ssl.ca.location": ca and str(ca),
            "ssl.certificate.location": certificate and str(certificate),
            "timeout": TIMEOUT_SECONDS,
            # The worker's loop retries, and stays alive to stop signals while it does.
            "max.retries": 0,
        }
        try:
            self._client = SchemaRegistryClient({k: v for k, v in config.items() if v is not None})
        except ValueError as error:
            raise SettingsError(f"--schema-registry: {error}.") from None
        except OSError as error:
            files = " and ".join(map(str, filter(None, (ca, certificate))))
            raise SettingsError(f"cannot use the PEM in {files}: {error}") from None

    def register(self, topic: str, schema: dict[str, Any]) -> int:
        """The id of an Avro schema for a topic's values. Writes only if it is not there yet."""
        subject, wanted = f"{topic}-value", Schema(json.dumps(schema), "AVRO")
        try:
            with self._asking(f"look up the subject {subject}"):
                return int(self._client.lookup_schema(subject, wanted).schema_id or 0)
        except NotRegistered:
            with self._asking(f"register the subject {subject}"):
                return int(self._client.register_schema(subject, wanted))

    def schema(self, key: int | UUID) -> WrittenSchema:
        """By its id or its GUID. Raises NotRegistered."""
        with self._asking(f"fetch the schema {key}"):
            client = self._client
            schema = (
                client.get_schema(key) if type(key) is int else client.get_schema_by_guid(str(key))
            )
            references: dict[str, str] = {}
            self._add_references(schema, references, set())
            return WrittenSchema(schema.schema_type or "AVRO", schema.schema_str or "", references)

    def _add_references(self, schema: Schema, found: dict[str, str], seen: set[str]) -> None:
        for reference in schema.references or ():
            if (name := str(reference.name)) not in seen:
                seen.add(name)
                version = self._client.get_version(
                    str(reference.subject), reference.version or "latest"
                )
                self._add_references(version.schema, found, seen)
                found[name] = version.schema.schema_str or ""

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        failed = f"cannot {what} at the schema registry {self.url}"
        try:
            yield
        except SchemaRegistryError as error:
            status = error.http_status_code
            if error.error_code in _NOT_FOUND:
                raise NotRegistered from None
            if status >= 500 or status in (408, 429):
                raise RegistryUnavailable(f"{failed}: it answers HTTP {status}.") from None
            if status in (401, 403):
                cause = f"it refuses us. Check {REGISTRY_CREDENTIALS}, and that user's rights"
            elif status == 409:
                cause = "it holds a schema that ours is not compatible with. Use another topic"
            else:
                cause = f"it answers HTTP {status}. Check --schema-registry, and its path"
            raise SettingsError(f"{failed}: {cause}.") from None
        except Exception as error:  # The client passes on whatever its HTTP library raises.
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise SettingsError(
                    f"{failed}: {error}. Name its authority with --schema-registry-ca-file."
                ) from None
            raise RegistryUnavailable(f"{failed}: {str(error) or type(error).__name__}.") from None
