"""What `watch` knows: the recent results of a topic, counted by slice of time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from motamot.model.predictions import Label, Strength
from motamot.records.conditions import Condition
from motamot.records.results import Result, decode_result
from motamot.reports.toward import toward

SLICES = 60
LATEST = 100
MAX_SUBJECTS = 2_000

# Posts by label and strength, and by whether they are complaints.
Mix = Counter[tuple[Label | None, Strength | None, bool]]


@dataclass
class Slice:
    mix: Mix = field(default_factory=Counter)
    subjects: defaultdict[str, Mix] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, result: Result) -> None:
        self.mix[result.label, result.strength, result.complaint] += 1
        for subject in result.subjects or ():
            if subject in self.subjects or len(self.subjects) < MAX_SUBJECTS:
                self.subjects[subject][toward(result, subject)] += 1


class ResultWindow:
    """Times are seconds since the epoch. Memory does not grow with the topic."""

    def __init__(self, seconds: float, only: Sequence[Condition] = ()) -> None:
        """Given conditions, it holds the results that match any of them."""
        self.seconds, self._only = seconds, only
        self.step = seconds / SLICES
        self.latest: list[tuple[float, Result]] = []
        """Oldest first."""
        self.unreadable = 0
        self._slices: defaultdict[int, Slice] = defaultdict(Slice)

    def add(self, records: Iterable[tuple[float, bytes | None]], now: float) -> None:
        """Count records, each with the time that it was published."""
        for published, value in records:
            if (result := decode_result(value)) is None:
                self.unreadable += 1
            elif not self._only or any(condition.matches(result) for condition in self._only):
                # A worker's clock may be ahead of ours.
                time = min(published, now)
                self._slices[int(time / self.step)].add(result)
                self.latest.append((time, result))
        # Partitions arrive in turns, so the last result read need not be the newest.
        self.latest = sorted(self.latest, key=itemgetter(0))[-LATEST:]
        oldest = self._indexes(now).start
        for index in [index for index in self._slices if index < oldest]:
            del self._slices[index]

    def slices(self, now: float) -> list[Slice]:
        """The window, oldest first. The last slice is still filling."""
        return [self._slices.get(index) or Slice() for index in self._indexes(now)]

    def _indexes(self, now: float) -> range:
        current = int(now / self.step)
        return range(current - SLICES + 1, current + 1)
