"""Sends records to a topic, as fast as it takes them or at a steady rate."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from motamot.errors import MotamotError
from motamot.kafka.broker import Producer
from motamot.options import option
from motamot.service.settings import InputSettings, check_range

SENDS_A_SECOND = 20


@dataclass(frozen=True, kw_only=True)
class FeedSettings(InputSettings):
    rate: float | None = option(
        None, "Records a second; left out, as fast as the broker takes them.", metavar="N"
    )
    loop: bool = option(False, "Go round the files until stopped.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate is not None:
            check_range("--rate", self.rate, 0.001, 10_000_000)


class Feeder:
    def __init__(self, producer: Producer, settings: FeedSettings) -> None:
        self.sent = 0
        self._producer, self._settings = producer, settings
        self._due = time.monotonic()

    def send(self, records: Sequence[tuple[bytes | None, bytes]]) -> None:
        """Returns once all are stored."""
        rate, topic = self._settings.rate, self._settings.input_topic
        step = max(int(rate / SENDS_A_SECOND) if rate else len(records), 1)
        for start in range(0, len(records), step):
            keys, values = zip(*records[start : start + step], strict=True)
            if rate:
                now = time.monotonic()
                time.sleep(max(self._due - now, 0))
                # Time lost to a slow broker or an idle pipe is not made up in a burst.
                self._due = max(self._due, now - 1 / SENDS_A_SECOND) + len(values) / rate
            try:
                self._producer.store(topic, keys, values)
            except MotamotError as error:
                raise MotamotError(f"{error} The first {self.sent:,} records are stored.") from None
            self.sent += len(values)
