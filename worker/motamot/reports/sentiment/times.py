"""The report's time zone, and its hours or days. Times are seconds since 1970."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from motamot.errors import SettingsError

Unit = Literal["hour", "day"]

HOUR, DAY = 3600, 86_400
MAX_PERIODS = 20_000
# Room on either side of these for any zone's offset.
EARLIEST, LATEST = 2 * DAY, int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())

_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?(00|15|30|45))?", re.IGNORECASE)
_DAYS_AHEAD = {"yesterday": -1, "today": 0}


def parse_zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
    if zone := zones.get(name.casefold()):
        return ZoneInfo(zone)
    zones |= {spelled.rpartition("/")[2]: zone for spelled, zone in zones.items()}
    near = difflib.get_close_matches(name.casefold(), zones, 1, 0.8)
    raise SettingsError(
        f"--time-zone {name!r} is not a known zone. Give a name such as "
        f"{zones[near[0]] if near else 'Asia/Dhaka'}, or an offset such as +06:00."
    )


def parse_time(flag: str, text: str, zone: tzinfo) -> int:
    if (days := _DAYS_AHEAD.get(text.casefold())) is not None:
        return _midnight(datetime.now(zone).date() + timedelta(days), zone)
    try:
        moment = datetime.fromisoformat(text)
        seconds = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
    except (ValueError, OverflowError):
        raise SettingsError(
            f"{flag} {text!r} is not a time. Give today, yesterday, a date such as 2026-05-01, "
            "or a time such as 2026-05-01T09:30."
        ) from None
    return min(max(seconds, EARLIEST), LATEST)


@dataclass(frozen=True)
class Periods:
    """Hours or days of the zone's own clock, so that a day may have 23 or 25 hours."""

    unit: Unit
    zone: tzinfo
    edges: list[int]
    """The start of each period, and the end of the last."""

    @classmethod
    def covering(cls, first: int, last: int, unit: Unit, zone: tzinfo) -> Self:
        if (last - first) // (HOUR if unit == "hour" else DAY) >= MAX_PERIODS:
            since, until = (datetime.fromtimestamp(each, zone).date() for each in (first, last))
            raise SettingsError(
                f"from {since} to {until} is over {MAX_PERIODS:,} {unit}s. Narrow it with --since "
                f"and --until{', or pass --by day' if unit == 'hour' else ''}."
            )
        edges: list[int] = []
        for edge in (_hours if unit == "hour" else _days)(first, zone):
            if edges[-1:] != [edge]:  # A zone that crosses the date line skips a day.
                edges.append(edge)
            if edge > last:
                break
        return cls(unit, zone, edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def holding(self, seconds: int | None) -> int:
        """The period's number. One past the last stands for any other time, or none."""
        if seconds is None or seconds < self.edges[0]:
            return len(self)
        return bisect_right(self.edges, seconds) - 1

    def start(self, period: int) -> datetime:
        return datetime.fromtimestamp(self.edges[period], self.zone)

    def describe(self, start: int, stop: int) -> str:
        """The periods from `start` to just before `stop`."""
        first, last = self.start(start), self.start(stop - 1)
        if self.unit == "day":
            return day(first) if first.date() == last.date() else f"{day(first)} to {day(last)}"
        end = f"{self.start(stop):%H:%M}".replace("00:00", "24:00")
        if first.date() == last.date():
            return f"{day(first)}, {first:%H:%M} to {end}"
        return f"{day(first)}, {first:%H:%M} to {day(last)}, {end}"

    def ticks(self) -> list[tuple[float, str]]:
        """Up to nine places along an axis of periods, with their words."""
        if self.unit == "day":
            every = -(-len(self) // 7)
            form = "%b %Y" if len(self) > 365 else "%d %b"
            places = range(every // 2, len(self), every)
            return [(at + 0.5, f"{self.start(at):{form}}".lstrip("0")) for at in places]
        hours = next((n for n in (1, 2, 3, 6, 12) if len(self) <= 8 * n), 24)
        starts = [(at, self.start(at)) for at in range(len(self) + 1)]
        marked = [(at, start) for at, start in starts if start.hour % hours == 0]
        return [
            (at, f"{start:%H:%M}" if start.hour else f"{start.day} {start:%b}")
            for at, start in marked[:: -(-len(marked) // 9)]
        ]


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def _midnight(today: date, zone: tzinfo) -> int:
    return int(datetime.combine(today, time(), zone).timestamp())


def _days(first: int, zone: tzinfo) -> Iterator[int]:
    today = datetime.fromtimestamp(first, zone).date()
    while True:
        yield _midnight(today, zone)
        today += timedelta(1)


def _hours(first: int, zone: tzinfo) -> Iterator[int]:
    while True:
        clock = datetime.fromtimestamp(first, zone)
        first -= 60 * clock.minute + clock.second
        yield first
        first += HOUR
