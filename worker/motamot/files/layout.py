"""Where a table's header is, and which columns hold what."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from motamot.errors import SettingsError
from motamot.files.names import LABEL, find_column, label_named, listing
from motamot.files.source import InputFile
from motamot.records.names import ID, TEXT, TIME, plain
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
        text = find_column(TEXT, names, settings.text_field or None, file)
        if text is None:
            raise SettingsError(
                f"{file} has no column with a usual name for the text, only {listing(names)}. "
                "Pass --text-field with its name, or its number if there is no header"
            )
        id_ = find_column(ID, names, settings.id_field, file)
        time = next(map(names.index, TIME.best(names)), None)
        if settings.time_field is not None:
            time = find_column(TIME, names, settings.time_field, file)
        return cls(_distinct(names), text, id_, time)


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        while name in distinct:
            name = f"{name}_{number}"
        distinct[name] = None
    return list(distinct)


def find_header(head: Head, settings: FileSettings) -> tuple[int, int] | None:
    """How surely, and at which row, the columns are named. Rows above that are a title.

    A row is a title only if it has fewer cells than the header, so that it cannot be a post's.
    """
    numbered = (settings.text_field or "").isdecimal()
    asked = "" if numbered else plain(settings.text_field or "")
    best, widest = (0, 0), 0
    for index, row in enumerate(head):
        cells = [cell for cell in row if cell.strip()]
        roles = sum(any(map(role.knows, cells)) for role in (ID, LABEL, TIME))
        among = row[int(settings.text_field or 1) - 1 :][:1] if numbered and not roles else cells
        if names := [it for it in among if TEXT.knows(it) or (asked and plain(it) == asked)]:
            unmistakable = any(plain(name) in (asked, "text", "fulltext") for name in names)
            if len(cells) == 1 and widest == 1:
                could_be = unmistakable and not any(head[index - 1])
            else:
                could_be = widest < len(cells) and (unmistakable or bool(roles) or widest <= 1)
            if could_be and (asked in map(plain, names) or not _is_like_the_rest(head[index:])):
                best = max(best, (1 + 2 * roles + (len(cells) > 1), -index))
        widest = max(widest, len(cells))
    return (best[0], -best[1]) if best[0] else None


def _is_like_the_rest(rows: Head) -> bool:
    """In the first row, a word such as "post" or "comment" is a value and no column's name."""
    first, *rest = rows
    # The header may come again, as where files were joined.
    rest = [row for row in rest if len(row) == len(first) > 1 and row != first]
    return any(
        kind(cell) and _mostly(kind, [row[at] for row in rest])
        for at, cell in enumerate(first)
        for kind in (label_named, _NUMBER.fullmatch, TEXT.knows)
    )


def lay_out(head: Head, settings: FileSettings, file: InputFile) -> tuple[Layout, int]:
    """The layout, and how many rows of `head` come before the first post. Says what it skips."""
    filled = [row for row in head if any(map(str.strip, row))]
    if found := find_header(head, settings):
        index = found[1]
    else:
        width = max(Counter(map(len, filled)).most_common(), key=lambda pair: pair[::-1])[0]
        rows = [row for row in filled if len(row) >= width]
        columns = [[row[at].strip() for row in rows] for at in range(width)]
        if not _opens_with_a_header(columns, settings):
            return Layout.of(_invented_header(columns), settings, file.name), 0
        index = head.index(rows[0])
    layout = Layout.of(head[index], settings, file.name)
    titles = [" ".join(row).strip() for row in filled[: filled.index(head[index])]]
    if titles := [title for title in titles if not title.startswith("sep=")]:
        file.warn(f"skipped as a title above the header: {listing(titles)}")
    if (settings.text_field or "").isdecimal() and not (found and found[0] > 2):
        file.warn(f"took this row for the header: {listing(head[index])}")
    return layout, index + 1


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
