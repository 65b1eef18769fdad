"""All that a report says, whether it is written as a page or as a table."""

from dataclasses import dataclass

from motamot.errors import MotamotError, SettingsError
from motamot.reports.sentiment.settings import ReportSettings
from motamot.reports.sentiment.spikes import Spike, find_spikes
from motamot.reports.sentiment.store import Remark, Series, Store
from motamot.reports.sentiment.times import DAY, Periods
from motamot.reports.table import counted, listed, shortened

MOST_DAYS_BY_HOUR = 4
ALL_POSTS = "All posts"

_REMARKS: dict[Remark, str] = {
    "repeat": "Counted once: {records} that repeated another.",
    "unreadable": "Left out: {records} that held no result.",
    "undated": "In the totals, but in no hour or day: {posts} with no time.",
    "stray": "In the totals, but in no hour or day: {posts} dated far from the rest.",
    "left_out_undated": "Left out: {posts} with no time.",
    "zoneless": "Taken to be in {zone}: the time of {posts}, which named no zone.",
    "published": "Placed at the time of labelling: {posts} with no time.",
}


@dataclass(frozen=True)
class Report:
    settings: ReportSettings
    periods: Periods | None
    """None if no post has a time."""
    whole: Series
    subjects: list[Series]
    spikes: dict[str | None, list[Spike]]
    notes: list[str]

    def distinct_spikes(self) -> list[Spike]:
        """The largest first. One of all posts is left out where a subject's accounts for it."""
        own = [spike for series in self.subjects for spike in self.spikes[series.subject]]
        unexplained = [
            spike
            for spike in self.spikes[None]
            if sum(
                each.excess for each in own if each.start < spike.stop and spike.start < each.stop
            )
            < spike.excess / 2
        ]
        return sorted([*own, *unexplained], key=lambda spike: -spike.excess)


def build_report(store: Store, settings: ReportSettings) -> Report:
    """Raises MotamotError if the store is empty, or lacks a subject that was asked for."""
    _check_subjects(store, settings)
    if not store.drop_repeats():
        raise MotamotError(f"there is nothing to report: {_why_empty(store)}.")
    periods = _periods(store, settings)
    whole, *subjects = store.series(periods)
    active = whole.by_period("posts") > 0
    spikes = {
        series.subject: find_spikes(series, active, periods.unit, settings.spike_floor)
        if periods
        else []
        for series in (whole, *subjects)
    }
    dated = store.dated()
    store.remarks["undated"] = whole.total("posts") - dated
    store.remarks["stray"] = dated - int(whole.by_period("posts").sum())
    return Report(settings, periods, whole, subjects, spikes, _notes(store, settings))


def _check_subjects(store: Store, settings: ReportSettings) -> None:
    known = {name.casefold() for name in store.subjects_seen}
    for name in settings.subject:
        if name.casefold() not in known:
            others = [shortened(each, 40) for each in sorted(store.subjects_seen)]
            raise SettingsError(
                f"--subject {name!r}: no result mentions it. "
                + (
                    f"They mention {listed(others[:20] + ['others'] * (len(others) > 20))}."
                    if others
                    else "Results name subjects only if they were labelled with --subjects."
                )
            )


def _why_empty(store: Store) -> str:
    reasons = {
        "unreadable": "that `motamot label` or `motamot run` did not write",
        "outside": "outside --since and --until",
        "left_out_undated": "with no time to compare with --since and --until",
        "other_subject": "about other subjects",
    }
    said = [
        f"{counted(count, 'record')} {reasons[remark]}"
        for remark, count in store.remarks.items()
        if count and remark in reasons
    ]
    return f"found only {listed(said)}" if said else "found no results"


def _periods(store: Store, settings: ReportSettings) -> Periods | None:
    if not (extent := store.extent()):
        return None
    since, until = settings.bounds
    first, last = since or extent[0], until - 1 if until else extent[1]
    timed = store.has_clock_times or store.remarks["published"]
    unit = settings.by or ("hour" if timed and last - first < MOST_DAYS_BY_HOUR * DAY else "day")
    return Periods.covering(first, last, unit, settings.zone)


def _notes(store: Store, settings: ReportSettings) -> list[str]:
    """Whatever was done to the results that a reader could not guess."""
    return [
        sentence.format(
            posts=counted(count, "post"), records=counted(count, "record"), zone=settings.zone
        )
        for remark, sentence in _REMARKS.items()
        if (count := store.remarks[remark])
    ]
