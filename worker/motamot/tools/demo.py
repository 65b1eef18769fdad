"""The real worker and client, on the broker that librdkafka keeps in memory for tests."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from motamot.files.records import read_records
from motamot.kafka.broker import EARLIEST, LATEST
from motamot.kafka.cluster import Cluster
from motamot.kafka.reader import read_topic
from motamot.monitoring.monitor import Monitor
from motamot.records.decoder import Decoder
from motamot.records.results import Result
from motamot.records.settings import FileSettings, PostSettings
from motamot.service import dead_letters
from motamot.service.service import serve
from motamot.service.settings import StreamSettings
from motamot.service.watchdog import Watchdog

EXAMPLES = Path(__file__).with_name("example_posts.jsonl")
# The embedded broker keeps only the last few megabytes of a partition.
MOST_RECORDS, MOST_BYTES = 1000, 1_000_000
TIMEOUT_SECONDS = 60


class Sample(NamedTuple):
    values: list[bytes]
    problems: list[str]
    is_whole: bool


class Outcome(NamedTuple):
    text: str
    result: Result | str
    """A result, or what became of a record that gave none."""


def read_sample(path: Path, files: FileSettings) -> Sample:
    values: list[bytes] = []
    problems: list[str] = []
    size = 0
    for chunk in read_records([path], files):
        problems += chunk.problems
        for _, value in chunk.records:
            size += len(value)
            if len(values) == MOST_RECORDS or size > MOST_BYTES:
                return Sample(values, problems, is_whole=False)
            values.append(value)
    return Sample(values, problems, is_whole=True)


def label_on_broker(
    values: list[bytes], cluster: Cluster, settings: StreamSettings, monitor: Monitor
) -> list[Outcome]:
    """Feed the records, run a worker to their end, and read back what it published."""
    with cluster:
        (topic,) = settings.input_topics
        cluster.describe(topic)
        # Results and dead letters keep their record's key, which is how they find its text.
        with closing(cluster.producer()) as producer:
            producer.store(topic, list(map(str, range(len(values)))), values)
        with Watchdog(deadline=TIMEOUT_SECONDS, stop_status=1, leaving=TIMEOUT_SECONDS) as watchdog:
            serve(cluster, settings, PostSettings(), monitor, watchdog)
        outcomes: defaultdict[bytes | None, list[Result | str]] = defaultdict(list)
        for batch in read_topic(cluster, settings.output_topic, EARLIEST, LATEST):
            for key, value in zip(batch.keys, batch.values, strict=True):
                outcomes[key].append(msgspec.json.decode(value or b"", type=Result))
        for batch in read_topic(cluster, settings.dead_letter_topic, EARLIEST, LATEST):
            for record in map(batch.raw, range(len(batch))):
                if letter := dead_letters.decode(record):
                    outcomes[record.key].append(f"dead letter: {letter.reason}")
    decoder, rows = Decoder(PostSettings()), list[Outcome]()
    for number, value in enumerate(values):
        posts = decoder.decode([value], str)
        notices = [f"notice: {notice.reason}" for notice in posts.notices]
        texts = posts.texts or [value.decode(errors="replace")]
        rows += map(Outcome, texts, outcomes[b"%d" % number] or notices)
    return rows
