"""How records and files are read, and what results carry."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from motamot.errors import SettingsError
from motamot.options import option

REGISTRY_CREDENTIALS = "MOTAMOT_SCHEMA_REGISTRY_CREDENTIALS"

FileFormat = Literal["jsonl", "json", "csv", "tsv", "xlsx", "parquet", "text"]


@contextmanager
def avro_extra() -> Iterator[None]:
    """Around the imports that only Avro and the schema registry need."""
    try:
        yield
    except ImportError as error:
        raise SettingsError(
            f"Avro and --schema-registry need {error.name}, which comes with the 'avro' extra. "
            "In a checkout, run: pip install -e '.[avro]'"
        ) from None


@dataclass(frozen=True, kw_only=True)
class RegistrySettings:
    schema_registry: str | None = option(
        None, "A Confluent-compatible schema registry, for Avro and JSON Schema.", metavar="URL"
    )
    schema_registry_credentials_file: Path | None = option(
        None, f"Holds USER:PASSWORD for it; or set {REGISTRY_CREDENTIALS}.", metavar="FILE"
    )
    schema_registry_ca_file: Path | None = option(
        None, "PEM certificates to trust for it, in place of the usual ones.", metavar="FILE"
    )
    schema_registry_certificate_file: Path | None = option(
        None, "This client's PEM certificate and key, if it asks for one.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        url = self.schema_registry
        if url and "@" in url:
            raise SettingsError(
                f"--schema-registry takes no log-in. Put USER:PASSWORD in {REGISTRY_CREDENTIALS}."
            )
        if url and not url.startswith(("http://", "https://")):
            raise SettingsError("--schema-registry takes a URL, such as http://localhost:8081.")

    @property
    def registry_credentials(self) -> str | None:
        if (file := self.schema_registry_credentials_file) is None:
            return os.environ.get(REGISTRY_CREDENTIALS) or None
        try:
            return file.read_text("utf-8-sig", "replace").strip()
        except OSError as error:
            raise SettingsError(
                f"cannot read the credentials in {file}: {error.strerror}."
            ) from None

    def secrets(self) -> list[str | None]:
        """What the log must mask."""
        return [(self.registry_credentials or "").split(":", 1)[-1] or None]


@dataclass(frozen=True, kw_only=True)
class ResultSettings:
    keep: tuple[str, ...] = option(
        (), "Input fields to copy under `source`, as dotted paths; '*' for all.", metavar="A,B.C"
    )
    subjects: Path | None = option(
        None,
        "A JSON, TOML or CSV file of names and their aliases; results list those mentioned.",
        metavar="FILE",
    )


@dataclass(frozen=True, kw_only=True)
class PostSettings(RegistrySettings, ResultSettings):
    input_format: Literal["json", "text"] = option(
        "json", "What a record holds: JSON, or the post itself as UTF-8 text."
    )
    text_field: str | None = option(
        None, "Dotted path of the text, for records of another shape.", metavar="PATH"
    )
    id_field: str | None = option(
        None, "Dotted path of the id, for records of another shape.", metavar="PATH"
    )
    time_field: str | None = option(
        None, "Dotted path of the post's time, for records of another shape.", metavar="PATH"
    )
    output_format: Literal["json", "avro"] = option(
        "json", "How results are written. Avro needs --schema-registry."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.output_format == "avro" and not self.schema_registry:
            raise SettingsError("--output-format avro needs --schema-registry.")


@dataclass(frozen=True, kw_only=True)
class FileSettings:
    input_format: FileFormat | None = option(None, "The format, where no extension gives it.")
    text_field: str | None = option(
        None, "The text's column (its name, or its number from 1) or dotted path.", metavar="FIELD"
    )
    id_field: str | None = option(
        None, "The id's column or dotted path; '' numbers the rows instead.", metavar="FIELD"
    )
    time_field: str | None = option(None, "The time's column or dotted path.", metavar="FIELD")
    encoding: str = option("utf-8", "The encoding of text files.", metavar="NAME")
    sheet: str | None = option(None, "The sheet of a workbook that has several.", metavar="NAME")
