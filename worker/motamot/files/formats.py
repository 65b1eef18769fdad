"""A file's format: by its extension, or else by its first lines."""

import re
from collections import Counter

from motamot.delimiters import sniff_delimiter, split_rows
from motamot.errors import SettingsError
from motamot.files.source import InputFile
from motamot.records.names import ID, TEXT
from motamot.records.settings import FileFormat

_EXTENSIONS: dict[str, FileFormat | None] = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".json", ".js"), "json"),
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys(("", ".txt", ".text", ".pos", ".neg", ".neu"), None),
}
# X's archive assigns its JSON to a variable.
SCRIPT_OPENING = re.compile(rb"\A\s*window\.[\w.]+\s*=\s*")
# Broken JSON must count as JSON too, or it would be labelled as prose.
_OPENS_JSON = re.compile(rb'\s*(\{\s*("|\}|$)|\[\s*(\{|"|$))')
# So must what only looks like it: Python's notation, and JSON within a string.
_NEARLY_JSON = re.compile(rb"""\s*(\[?\{\s*u?'|"\{\\"|b['"][{\[])""")
_OBJECT_LINE = re.compile(rb"\s*\{[^\r\n]*[^\s{\[,][ \t]*[\r\n]\s*(\{|$)")
_OPENS_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html)", re.IGNORECASE)


def format_by_name(file: InputFile) -> FileFormat | None:
    """None where the first lines decide between JSON and text."""
    if file.suffix not in _EXTENSIONS:
        raise SettingsError(
            f"{file.name}: {file.suffix} is not a known format. Save it as .jsonl, .json, "
            ".csv, .tsv, .xlsx or .parquet, or pass --input-format"
        )
    return _EXTENSIONS[file.suffix]


def format_by_start(start: bytes, named: FileFormat | None, file: str) -> FileFormat:
    """JSON Lines is often saved as .json, and an array as .jsonl."""
    if _NEARLY_JSON.match(start):
        return "jsonl"
    if named == "jsonl":
        first, _, rest = start.strip().partition(b"\n")
        spread = first.strip() in (b"[", b"{") or (first.startswith(b"[{") and not rest)
        return "json" if spread else "jsonl"
    if named == "json" or _OPENS_JSON.match(start):
        return "jsonl" if _OBJECT_LINE.match(start) else "json"
    lines = [line.strip() for line in start[: 1 << 16].splitlines()[:20] if line.strip()]
    records = sum(bool(re.match(rb"""\{\s*["']""", line)) for line in lines)
    if records and 2 * records >= len(lines):
        return "jsonl"
    if _OPENS_MARKUP.match(start):
        raise SettingsError(f"{file} is XML or HTML, which is not read. Save it as JSON or CSV")
    if _is_table([line.decode(errors="replace") for line in lines]):
        raise SettingsError(
            f"{file} looks like a table. Pass --input-format csv or tsv, "
            "or text if each whole line is a post"
        )
    return "text"


def _is_table(lines: list[str]) -> bool:
    if not lines:
        return False
    delimiter = sniff_delimiter(lines[:1]) or "\t"
    header, *rows = split_rows(lines, delimiter)
    # In prose, a space follows a comma.
    tight = f"{delimiter} " not in lines[0]
    if any(map(TEXT.knows, header)) and (tight or any(map(ID.knows, header))):
        return len(header) > 1 or bool(rows)
    even = Counter(map(len, rows))[len(header)] >= 0.8 * len(rows)
    return (
        len(header) > 1
        and all(header[1:])
        and tight
        and even
        and len(rows) >= (1 if delimiter == "\t" else 2)
    )
