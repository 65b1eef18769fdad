"""How records and files are read, and what results carry."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from motamot.options import option

FileFormat = Literal["jsonl", "json", "csv", "tsv", "xlsx", "parquet", "text"]


@dataclass(frozen=True, kw_only=True)
class ResultSettings:
    keep: tuple[str, ...] = option(
        (), "Input fields to copy under `source`, as dotted paths.", metavar="A,B.C"
    )
    subjects: Path | None = option(
        None,
        "A JSON, TOML or CSV file of names and their aliases; results list those mentioned.",
        metavar="FILE",
    )


@dataclass(frozen=True, kw_only=True)
class PostSettings(ResultSettings):
    input_format: Literal["json", "text"] = option(
        "json", "What a record holds: JSON, or the post itself as UTF-8 text."
    )
    text_field: str | None = option(
        None, "Dotted path of the text, for records of another shape.", metavar="PATH"
    )
    id_field: str | None = option(
        None, "Dotted path of the id, for records of another shape.", metavar="PATH"
    )


@dataclass(frozen=True, kw_only=True)
class FileSettings:
    input_format: FileFormat | None = option(None, "The format, where no extension gives it.")
    text_field: str | None = option(
        None, "The text's column (its name, or its number from 1) or dotted path.", metavar="FIELD"
    )
    id_field: str | None = option(
        None, "The id's column or dotted path; '' numbers the rows instead.", metavar="FIELD"
    )
    encoding: str = option("utf-8", "The encoding of text files.", metavar="NAME")
    sheet: str | None = option(None, "The sheet of a workbook that has several.", metavar="NAME")
