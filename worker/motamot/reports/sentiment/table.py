"""A report as a table, with a row for each subject and period that has posts."""

from contextlib import closing
from datetime import datetime
from typing import BinaryIO

from motamot.files.writers import TABLE_WRITERS
from motamot.reports.sentiment.report import ALL_POSTS, Report
from motamot.reports.sentiment.store import COUNTS
from motamot.reports.table import listed


def write_counts(report: Report, file: BinaryIO, suffix: str) -> None:
    periods = report.periods
    by_day = periods and periods.unit == "day"
    # On the zone's own clock, since a spreadsheet's times have no offset.
    clocks = (
        [periods.start(at).replace(tzinfo=None) for at in range(len(periods))] if periods else []
    )
    starts = [*(map(datetime.date, clocks) if by_day else clocks), None]
    types = {
        "subject": None,
        "period": "date32" if by_day else "timestamp[s]",
        "time_zone": None,
        **dict.fromkeys(COUNTS, "int64"),
        "spike": None,
    }
    with closing(TABLE_WRITERS[suffix](file, list(types), list(types.values()))) as table:
        for series in (report.whole, *report.subjects):
            risen = {
                period: listed(spike.rises)
                for spike in report.spikes[series.subject]
                for period in range(spike.start, spike.stop)
            }
            rows = series.periods.tolist()
            table.add(
                [
                    [series.subject or ALL_POSTS] * len(rows),
                    [starts[period] for period in rows],
                    [str(report.settings.zone)] * len(rows),
                    *series.counts.T.tolist(),
                    list(map(risen.get, rows)),
                ]
            )
