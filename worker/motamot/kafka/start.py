"""Where in a topic a reader starts."""

from datetime import UTC, datetime

from motamot.errors import SettingsError
from motamot.kafka.broker import EARLIEST, LATEST


def parse_start(start_from: str) -> int:
    """EARLIEST, LATEST, or a time in milliseconds."""
    if named := {"earliest": EARLIEST, "latest": LATEST}.get(start_from.lower()):
        return named
    try:
        time = datetime.fromisoformat(start_from)
    except ValueError:
        raise SettingsError(
            f"cannot start from {start_from!r}. "
            "Give earliest, latest, or a time such as 2026-05-01T09:30:00+06:00."
        ) from None
    return max(0, round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000))
