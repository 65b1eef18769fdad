"""Reads results from files, or from a topic."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from motamot.files.results import read_results
from motamot.kafka.broker import EARLIEST
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.reader import read_range
from motamot.records.results import Result, decode_result

# A time with no zone, or a clock that is wrong, can put a post after its own result.
EARLY_SECONDS = 26 * 3600


class ResultBatch(NamedTuple):
    results: list[Result]
    problems: list[str]
    """A line for each record that is no result."""
    published: list[int] | None = None


def from_files(paths: Sequence[Path]) -> Iterator[ResultBatch]:
    return (ResultBatch(chunk.results, chunk.problems) for chunk in read_results(paths))


def from_topic(
    connection: ConnectionSettings, topic: str, since: int | None
) -> Iterator[ResultBatch]:
    """Up to the topic's present end, since a post may be labelled any time after it was written."""
    start = max(since - EARLY_SECONDS, 0) * 1000 if since else EARLIEST
    for batch in read_range(connection, topic, start):
        results = list(map(decode_result, batch.values))
        yield ResultBatch(
            list(filter(None, results)),
            [f"{batch.place(at)}: not a result" for at, each in enumerate(results) if not each],
            [max(stamp, 0) // 1000 for stamp in compress(batch.timestamps(), results)],
        )
