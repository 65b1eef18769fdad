"""What `watch` knows: the recent results of a topic, counted by slice of time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter

import msgspec

from motamot.model.predictions import Label, Strength
from motamot.records.results import Result

SLICES = 60
LATEST = 100
MAX_SUBJECTS = 2_000

Mix = Counter[tuple[Label | None, Strength | None]]

_decode = msgspec.json.Decoder(Result).decode


@dataclass
class Slice:
    mix: Mix = field(default_factory=Counter)
    subjects: defaultdict[str, Mix] = field(default_factory=lambda: defaultdict(Counter))


class ResultWindow:
    """Times are seconds since the epoch. Memory does not grow with the topic."""

    def __init__(self, window: float) -> None:
        self.window = window
        self.step = window / SLICES
        self.latest: list[tuple[float, Result]] = []
        """Oldest first."""
        self.unreadable = 0
        self._slices: defaultdict[int, Slice] = defaultdict(Slice)

    def add(self, records: Iterable[tuple[float, bytes | None]], now: float) -> None:
        """Count records, each with the time that it was published."""
        for published, value in records:
            try:
                result = _decode(value or b"")
            except (ValueError, msgspec.DecodeError, RecursionError):
                self.unreadable += 1
                continue
            # A worker's clock may be ahead of ours.
            time = min(published, now)
            counts = self._slices[int(time / self.step)]
            grade = result.label, result.strength
            counts.mix[grade] += 1
            for subject in result.subjects or ():
                if subject in counts.subjects or len(counts.subjects) < MAX_SUBJECTS:
                    counts.subjects[subject][grade] += 1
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
