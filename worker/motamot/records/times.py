"""A post's time in ISO 8601. One that could be read two ways, such as 01/02/2024, is left out."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)  # noqa: SIM905
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
# Version 1.1: Wed Apr 06 19:13:37 +0000 2011
_TWITTER = re.compile(r"... ... \d\d \d\d:\d\d:\d\d [-+]\d{4} \d{4}", re.ASCII)
# 14 May 2024, or 14.05.2024, which is nowhere written with the month first; and May 14, 2024.
_DAY_FIRST = re.compile(
    r"([A-Za-z]+, )?(?P<day>\d\d?)[-. ](?P<month>[A-Za-z]+|(?<=\.)\d\d?)[-., ]+(?P<year>\d{4}),?"
)
_MONTH_FIRST = re.compile(r"(?P<month>[A-Za-z]+)\.? (?P<day>\d\d?),? (?P<year>\d{4}),?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_LONGEST = 64
# A count since 1970 must lie between 1990 and next year. Then its unit is beyond doubt, and no
# date without separators is taken for one.
_EARLIEST_SECONDS, _YEAR_SECONDS = 631_152_000, 366 * 86_400
UNREAD_TIMES = (
    "some times cannot be read, or could be read two ways, so their results have no created_at. "
    "Write them as 2024-05-14T09:30:00Z"
)


def iso_times(values: Sequence[Any]) -> list[str | None] | None:
    """None if no post has a time. A stream's posts share their seconds, so each is read once."""
    if not any(values):
        return None
    try:
        distinct = set(values)
    except TypeError:
        return list(map(iso_time, values))
    with suppress(TypeError, ValueError, KeyError):
        if all(map(_ISO.fullmatch, distinct)) and all(map(datetime.fromisoformat, distinct)):
            return list(values)
        if all(map(_TWITTER.fullmatch, distinct)):
            read = {value: _from_twitter(value) for value in distinct}
            if all(map(datetime.fromisoformat, read.values())):
                return list(map(read.get, values))
    return list(map({value: iso_time(value) for value in distinct}.__getitem__, values))


def iso_time(value: object) -> str | None:
    if isinstance(value, dict):  # MongoDB's extended JSON
        value = value.get("$date")
    try:
        if isinstance(value, str):
            return _from_text(value.strip(' \t\r\n"')) if len(value) <= _LONGEST else None
        if isinstance(value, date):
            return _written(value)
        if isinstance(value, int | float):
            return _from_number(value)
    except (ValueError, KeyError, OverflowError):
        pass
    return None


def _from_text(text: str) -> str | None:
    if _TWITTER.fullmatch(text):
        text = _from_twitter(text)
    elif spelled := _DAY_FIRST.match(text) or _MONTH_FIRST.match(text):
        day, month, year = spelled.group("day", "month", "year")
        month = month if month.isdecimal() else _MONTHS[month[:3].title()]
        text = f"{year}-{month:0>2}-{day:0>2}{text[spelled.end() :]}"
    elif text[4:5] not in ("-", "/") and text[8:9] != "T":
        return _from_number(float(text))
    parsed = datetime.fromisoformat(
        text := text.replace("/", "-").replace(" UTC", "Z").replace(" GMT", "Z")
    )
    return text if _ISO.fullmatch(text) else _written(parsed)


def _from_twitter(text: str) -> str:
    zone = "Z" if text[20:25] == "+0000" else f"{text[20:23]}:{text[23:25]}"
    return f"{text[26:]}-{_MONTHS[text[4:7]]}-{text[8:10]}T{text[11:19]}{zone}"


def _from_number(number: float) -> str | None:
    for unit in (1, 1e3, 1e6, 1e9):
        if _EARLIEST_SECONDS <= number / unit < time.time() + _YEAR_SECONDS:
            return _written(datetime.fromtimestamp(number / unit, UTC))
    if not (compact := _COMPACT.fullmatch(f"{number:.0f}")):
        return None
    day, clock = compact.groups()
    return _written(datetime.fromisoformat(f"{day}T{clock}") if clock else date.fromisoformat(day))


def _written(value: date) -> str:
    return value.isoformat().replace("+00:00", "Z")
