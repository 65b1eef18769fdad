"""What a user says of each subject, and the files that hold it."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from motamot.delimiters import sniff_delimiter

# Each subject is a few series in Prometheus.
MAX_SUBJECTS = 1_000
# Each phrase is kept in some tens of forms.
MAX_PHRASES = 20_000
MAX_PHRASE_CHARACTERS = 200
MAX_FILE_BYTES = 4_000_000


class Subject(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    aliases: list[str] = []
    unless: list[str] = []
    """Phrases in which an alias does not mean the subject."""
    ambiguous: list[str] = []
    """Aliases that count only beside a word of `context`. With none listed, that is all of them."""
    context: list[str] = []


def check_subjects(given: object) -> dict[str, Subject]:
    """From each name's aliases, or its table. Raises ValueError with the cause."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise ValueError('it should map names to their aliases, as in {"Robi": ["রবি"]}')
    if not 0 < len(given) <= MAX_SUBJECTS or not all(map(str.strip, given)):
        raise ValueError(f"it should name 1 to {MAX_SUBJECTS:,} subjects, none of them blank")
    subjects = {name: _subject(name, value) for name, value in given.items()}
    lists = [each for subject in subjects.values() for each in msgspec.structs.astuple(subject)]
    if (count := sum(map(len, lists))) > MAX_PHRASES:
        raise ValueError(f"it lists {count:,} words and phrases; the limit is {MAX_PHRASES:,}")
    return subjects


def _subject(name: str, value: Any) -> Subject:
    table = value if isinstance(value, Mapping) else {"aliases": value}
    listed = {key: [each] if isinstance(each, str) else each for key, each in table.items()}
    try:
        subject = msgspec.convert(listed, Subject)
    except msgspec.ValidationError as error:
        raise ValueError(
            f"the subject {name!r}: {error}. Give a list of aliases, or a table with lists under "
            f"{', '.join(Subject.__struct_fields__)}"
        ) from None
    lists = [list(filter(None, map(str.strip, each))) for each in msgspec.structs.astuple(subject)]
    if any(len(phrase) > MAX_PHRASE_CHARACTERS for each in [[name], *lists] for phrase in each):
        raise ValueError(
            f"the subject {name[:40]!r} has a phrase of over {MAX_PHRASE_CHARACTERS} characters"
        )
    subject = Subject(*lists)
    if subject.ambiguous and not subject.context:
        raise ValueError(f"the subject {name!r} has ambiguous aliases, so it needs `context` words")
    return subject


def read_subjects(path: Path) -> Any:
    """What `check_subjects` takes. Raises OSError, or ValueError with the cause."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".toml", ".csv", ".tsv"):
        raise ValueError("its name should end in .json, .toml, .csv or .tsv")
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        text = content.decode("utf-8-sig")
        if suffix in (".csv", ".tsv"):
            return _read_table(text.splitlines())
        return (msgspec.json.decode if suffix == ".json" else msgspec.toml.decode)(text)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8. Save it as that") from None
    except (csv.Error, RecursionError, msgspec.DecodeError) as error:
        raise ValueError(f"it is not valid {suffix[1:].upper()}: {error}") from None


def _read_table(lines: list[str]) -> dict[str, dict[str, list[str]]]:
    """A name and its aliases in each row. A header may give columns to the other lists."""
    rows = csv.reader(lines, delimiter=sniff_delimiter(lines, "\t,;") or ",", skipinitialspace=True)
    subjects: dict[str, dict[str, list[str]]] = {}
    keys: dict[int, str] = {}
    for name, *cells in filter(None, rows):
        if not subjects and name.strip().lower() in ("name", "subject"):
            heads = enumerate(cell.strip().lower() for cell in cells)
            keys = {column: head for column, head in heads if head in Subject.__struct_fields__}
        elif name.strip():
            lists = subjects.setdefault(name.strip(), {})
            for column, cell in enumerate(cells):
                # A spreadsheet's author may put a whole list in one cell.
                phrases = cell.replace(";", ",").split(",")
                lists.setdefault(keys.get(column, "aliases"), []).extend(phrases)
    return subjects
