"""A post's time in ISO 8601. One that could be read two ways, such as 01/02/2024, is left out."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)  # noqa: SIM905
}
# Seconds since 1970, from 1973 to 5138. Smaller units give larger numbers, which cannot overlap.
_EPOCH_RANGE = (1e8, 1e11)


def iso_times(values: Sequence[Any]) -> list[str | None] | None:
    """None if no post has a time. A stream's posts share their seconds, so each is read once."""
    if not any(values):
        return None
    times = {value: iso_time(value) for value in set(values)}
    return list(map(times.__getitem__, values))


def iso_time(value: object) -> str | None:
    try:
        if isinstance(value, str):
            return _from_text(value.strip())
        if isinstance(value, date):
            return _written(value)
        if isinstance(value, int | float):
            return _from_epoch(value)
    except (ValueError, KeyError, OverflowError):
        pass
    return None


def _from_text(text: str) -> str | None:
    if len(text) == 30 and text[3] == " ":  # Twitter v1.1: Wed Apr 06 19:13:37 +0000 2011
        zone = "Z" if text[20:25] == "+0000" else f"{text[20:23]}:{text[23:25]}"
        text = f"{text[26:]}-{_MONTHS[text[4:7]]}-{text[8:10]}T{text[11:19]}{zone}"
    elif text[4:5] != "-":
        return _from_epoch(float(text))
    time = datetime.fromisoformat(text)
    return text if text[10:11] in ("T", "") else _written(time)


def _from_epoch(number: float) -> str | None:
    low, high = _EPOCH_RANGE
    for unit in (1, 1e3, 1e6, 1e9):
        if low <= number / unit < high:
            return _written(datetime.fromtimestamp(number / unit, UTC))
    return None


def _written(time: date) -> str:
    return time.isoformat().replace("+00:00", "Z")
