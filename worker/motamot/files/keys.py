"""JSON that was exported from a table has that table's column names for keys."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from motamot.files.names import ID, TEXT, plain
from motamot.records.limits import MAX_RECORD_BYTES
from motamot.records.outcomes import BadRecord
from motamot.records.parsing import parse_json
from motamot.records.settings import FileSettings
from motamot.records.shapes import find

_SAMPLE = 10


def field_paths(
    records: list[bytes], settings: FileSettings, file: str
) -> tuple[str | None, str | None]:
    """The paths of the text and the id, going by the first objects. None where a shape says."""
    text, id_ = settings.text_field, settings.id_field
    objects = list(islice(_objects(records), _SAMPLE))
    first = next(filter(_is_known, objects), objects[0] if objects else {})
    keys = list(first)
    if text is None and not _is_known(first):
        at = TEXT.find(keys, None, file)
        text = None if at is None else keys[at]
    if id_ is None and not {"id", "id_str", "uri", "did"} & first.keys():
        at = ID.find(keys, None, file)
        id_ = None if at is None else keys[at]
    return _as_in(keys, text), _as_in(keys, id_)


def _objects(records: list[bytes]) -> Iterator[dict[str, Any]]:
    for record in records:
        with suppress(BadRecord):
            if isinstance(value := parse_json(record[:MAX_RECORD_BYTES]), dict):
                yield value


def _is_known(record: dict[str, Any]) -> bool:
    try:
        return bool(next(find(record)))
    except (BadRecord, RecursionError):
        # A page with a bad member is still a page, and its key is no column.
        return any(isinstance(record[key], list | dict) for key in record if TEXT.knows(key))


def _as_in(keys: list[str], name: str | None) -> str | None:
    """The name in the letter case that the file gives it."""
    if not name or name in keys:
        return name
    return next((key for key in keys if plain(key) == plain(name) and "." not in name), name)
