"""Sends records to a topic, as fast as it takes them or at a steady rate."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Literal

from motamot.errors import MotamotError, SettingsError
from motamot.files.reader import read_files
from motamot.files.records import Records
from motamot.kafka.batch import FRAMING_BYTES
from motamot.kafka.broker import Producer
from motamot.options import option
from motamot.records.encoders import AvroPostEncoder
from motamot.records.settings import FileSettings, RegistrySettings
from motamot.service.settings import CreationSettings, check_range

SENDS_A_SECOND = 20


@dataclass(frozen=True, kw_only=True)
class FeedSettings(CreationSettings):
    rate: float | None = option(
        None, "Records a second; left out, as fast as the broker takes them.", metavar="N"
    )
    loop: bool = option(False, "Go round the files until stopped.")
    output_format: Literal["json", "avro"] = option(
        "json", "How posts are written. Avro needs --schema-registry, and holds id, text and time."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.input_topics) > 1:
            raise SettingsError(
                f"feed writes to one topic. Name one of {', '.join(self.input_topics)} "
                "with --input-topic."
            )
        if self.rate is not None:
            check_range("--rate", self.rate, 0.001, 10_000_000)


class Feeder:
    def __init__(self, producer: Producer, settings: FeedSettings, size_limit: int) -> None:
        self.sent = self._seen = 0
        self._producer, self._settings, self._size_limit = producer, settings, size_limit
        self._due = time.monotonic()

    def send(self, records: Sequence[tuple[bytes | None, bytes]]) -> list[str]:
        """Returns once all that fit the topic are stored, with a line for each of the others."""
        rate, (topic,) = self._settings.rate, self._settings.input_topics
        fitting, problems = [], []
        for number, (key, value) in enumerate(records, self._seen + 1):
            if len(key or b"") + len(value) + FRAMING_BYTES <= self._size_limit:
                fitting.append((key, value))
            else:
                problems.append(
                    f"record {number:,} is not sent: it has {len(value):,} bytes, and the "
                    f"max.message.bytes of '{topic}' is {self._size_limit:,}"
                )
        self._seen += len(records)
        step = max(int(rate / SENDS_A_SECOND) if rate else len(fitting), 1)
        for start in range(0, len(fitting), step):
            keys, values = zip(*fitting[start : start + step], strict=True)
            if rate:
                now = time.monotonic()
                time.sleep(max(self._due - now, 0))
                # Time lost to a slow broker or an idle pipe is not made up in a burst.
                self._due = max(self._due, now - 1 / SENDS_A_SECOND) + len(values) / rate
            try:
                self._producer.store(topic, keys, values)
            except MotamotError as error:
                raise MotamotError(
                    f"{error} The first {self.sent:,} records are stored, and some of the next "
                    f"{len(values):,} may be."
                ) from None
            self.sent += len(values)
        return problems


def avro_encoder(settings: RegistrySettings, topic: str) -> AvroPostEncoder:
    if not settings.schema_registry:
        raise SettingsError("--output-format avro needs --schema-registry.")
    from motamot.records.registry import Registry

    return AvroPostEncoder(Registry(settings), topic)


def read_as_avro(
    paths: Sequence[Path], settings: FileSettings, encoder: AvroPostEncoder
) -> Iterator[Records]:
    for chunk in read_files(paths, settings):
        posts = chunk.posts
        values = map(encoder.encode, posts.ids, posts.texts, posts.times or repeat(None))
        yield Records(list(zip(map(str.encode, posts.ids), values, strict=True)), chunk.problems())
