"""Where a table's header is, and which columns hold what."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from motamot.errors import SettingsError
from motamot.files.names import ID, LABEL, TEXT, TIME, label_named, listing, plain
from motamot.records.settings import FileSettings

HEAD_ROWS = 50
Head = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_PROSE = re.compile(r"[^\s\d]\s+[^\s\d]")
_LONG_ID = re.compile(r"\d[\d.,\s]{9,}|\d[.,]\d+[eE]\+\d\d")


@dataclass(frozen=True, slots=True)
class Layout:
    names: list[str]
    """All different. A column without a name is called by its number."""
    text: int
    id: int | None
    time: int | None

    @classmethod
    def of(cls, header: Sequence[str], settings: FileSettings, file: str) -> "Layout":
        names = [name.strip() or str(number) for number, name in enumerate(header, 1)]
        text = TEXT.find(names, settings.text_field or None, file)
        if text is None:
            raise SettingsError(
                f"{file} has no column with a usual name for the text, only {listing(names)}. "
                "Pass --text-field with its name, or its number if there is no header"
            )
        if names.count(names[text]) > 1 and not (settings.text_field or "").isdecimal():
            raise SettingsError(
                f"{file} has two columns {names[text]!r}. Pass --text-field with the number of one"
            )
        id_ = ID.find(names, settings.id_field, file)
        times = (n for tier in TIME.tiers for n, name in enumerate(names) if plain(name) in tier)
        return cls(_distinct(names), text, id_, next(times, None))


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        while name in distinct:
            name = f"{name}_{number}"
        distinct[name] = None
    return list(distinct)


def find_header(head: Head, settings: FileSettings) -> tuple[tuple[int, int], int] | None:
    """How surely, and at which row, the columns are named. Rows above that are a title."""
    asked = "" if (settings.text_field or "").isdecimal() else plain(settings.text_field or "")
    best = None
    for index, row in enumerate(head):
        cells = [cell for cell in row if cell.strip()]
        sentence = any(len(cell.split()) > 3 for cell in cells)
        # Past a post, a cell such as "comment" is a value and no column's name.
        if sentence and (any(map(label_named, cells)) or any(map(_NUMBER.fullmatch, cells))):
            break
        if any(TEXT.knows(cell) or (asked and plain(cell) == asked) for cell in set(cells)):
            roles = sum(any(map(role.knows, cells)) for role in (ID, LABEL, TIME))
            if best is None or (roles, len(cells) > 1) > best[0]:
                best = (roles, len(cells) > 1), index
    return best


def lay_out(head: Head, settings: FileSettings, file: str) -> tuple[Layout, int]:
    """The layout, and how many rows of `head` come before the first post."""
    if found := find_header(head, settings):
        index = found[1]
        return Layout.of(head[index], settings, file), index + 1
    filled = [row for row in head if any(map(str.strip, row))]
    width = max(Counter(map(len, filled)).most_common(), key=lambda pair: pair[::-1])[0]
    rows = [row for row in filled if len(row) >= width]
    columns = [[row[at].strip() for row in rows] for at in range(width)]
    if _opens_with_a_header(columns, settings):
        return Layout.of(rows[0], settings, file), head.index(rows[0]) + 1
    return Layout.of(_invented_header(columns), settings, file), 0


def _opens_with_a_header(columns: list[list[str]], settings: FileSettings) -> bool:
    """A column of labels or of numbers shows whether its first cell is one of them or a name."""
    kinds: tuple[Callable[[str], object], ...] = (label_named, _NUMBER.fullmatch)
    for kind in kinds:
        if firsts := [cells[0] for cells in columns if _mostly(kind, cells[1:])]:
            return not all(map(kind, firsts))
    return not (settings.text_field or "").isdecimal()


def _invented_header(columns: list[list[str]]) -> list[str]:
    """Name each column that can only be one thing."""
    header = [""] * len(columns)
    for name, kind in (("text", _PROSE.search), ("label", label_named), ("id", _LONG_ID.fullmatch)):
        matches = [at for at, cells in enumerate(columns) if _mostly(kind, cells)]
        if len(matches) == 1:
            header[matches[0]] = name
    return header


def _mostly(kind: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * len(list(filter(kind, cells))) > len(cells)
