"""What a report covers."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

from motamot.errors import SettingsError
from motamot.options import option
from motamot.reports.sentiment.times import Unit, parse_time, parse_zone


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    since: str | None = option(
        None, "Only posts from this time on: a date, a time, today or yesterday.", metavar="TIME"
    )
    until: str | None = option(None, "Only posts before this time.", metavar="TIME")
    time_zone: str = option(
        "UTC",
        "The zone of the report's hours and days, and of any time that names none: "
        "a name such as Asia/Dhaka, or an offset such as +06:00.",
        metavar="ZONE",
    )
    by: Unit | None = option(None, "The period. Unless given, hours for up to four days of posts.")
    subject: tuple[str, ...] = option(
        (), "Only this subject, and the posts that mention it. May be repeated.", metavar="NAME"
    )
    spike_floor: int = option(
        10, "The fewest negative posts or complaints in a period that can be a spike.", metavar="N"
    )
    title: str = option("Sentiment report", "The page's heading.", metavar="TEXT")

    def __post_init__(self) -> None:
        since, until = self.bounds
        if since is not None and until is not None and since >= until:
            raise SettingsError(
                f"--until {self.until} is not after --since {self.since}. "
                "For one whole day, give the next day as --until."
            )
        if self.spike_floor < 1:
            raise SettingsError(f"--spike-floor is {self.spike_floor}. Give 1 or more.")

    @cached_property
    def zone(self) -> tzinfo:
        return parse_zone(self.time_zone)

    @cached_property
    def bounds(self) -> tuple[int | None, int | None]:
        zone = self.zone
        return (
            parse_time("--since", self.since, zone) if self.since else None,
            parse_time("--until", self.until, zone) if self.until else None,
        )
