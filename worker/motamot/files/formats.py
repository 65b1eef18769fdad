"""A file's format: by its extension, or for a pipe by its first line."""

import re

from motamot.errors import SettingsError
from motamot.files.names import TEXT
from motamot.files.source import Source
from motamot.records.settings import FileFormat

_EXTENSIONS: dict[str, FileFormat | None] = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".json": "json",
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys(("", ".txt", ".text", ".pos", ".neg", ".neu"), None),
}
# Broken JSON must count as JSON too, or it would be labelled as prose.
_OPENS_JSON = re.compile(rb'\s*(\{\s*("|\}|$)|\[\s*(\{|$))')
_OBJECT_LINE = re.compile(rb"\s*\{[^\r\n]*[^\s{\[,][ \t]*[\r\n]\s*(\{|$)")


def format_by_name(source: Source) -> FileFormat | None:
    """None where the first line decides between JSON and text."""
    if source.suffix not in _EXTENSIONS:
        raise SettingsError(
            f"{source.name}: {source.suffix} is not a known format. Save it as .jsonl, .json, "
            ".csv, .tsv, .xlsx, .parquet or .txt, or pass --input-format"
        )
    return _EXTENSIONS[source.suffix]


def format_by_start(start: bytes, named: FileFormat | None, source: Source) -> FileFormat:
    """JSON Lines is often saved as .json, and an array as .jsonl."""
    opening = start.lstrip()[:1]
    if named == "jsonl":
        first, _, rest = start.strip().partition(b"\n")
        spread = first.strip() in (b"[", b"{") or (first.startswith(b"[{") and not rest)
        return "json" if spread else "jsonl"
    if named == "json" or _OPENS_JSON.match(start):
        one_a_line = opening == b"{" and _OBJECT_LINE.match(start)
        return "jsonl" if one_a_line else "json"
    if not source.is_pipe and _is_table(start.splitlines()[:20]):
        raise SettingsError(
            f"{source.name} looks like a table. Pass --input-format tsv or csv, "
            "or text if each whole line is a post"
        )
    return "text"


def _is_table(lines: list[bytes]) -> bool:
    lines = [line.strip() for line in lines if line.strip()]
    if len(lines) < 2:
        return False
    header = re.split("[,;\t]", lines[0].decode(errors="replace"))
    named = len(header) > 1 and any(map(TEXT.knows, header)) and b", " not in lines[0]
    return named or all(b"\t" in line for line in lines)
