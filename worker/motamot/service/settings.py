"""What the worker reads and writes, what it promises, and how long it waits."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from motamot.errors import SettingsError
from motamot.kafka.start import parse_start
from motamot.options import option

INPUT_TOPIC = "tweets.raw"
OUTPUT_TOPIC = "tweets.labelled"
DEAD_LETTER_TOPIC = "tweets.dead"
GROUP_ID = "motamot"

# A transaction costs several round trips whatever its size, so it is spread over more records.
BATCH_SIZES = {"at-least-once": 4000, "exactly-once": 16000}


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    input_topic: str = option(INPUT_TOPIC, "The topic of raw posts.", metavar="TOPIC")
    create_topics: bool = option(False, "Create the topics that do not exist.")
    partitions: int = option(6, "How many partitions a created topic gets.", metavar="N")

    def __post_init__(self) -> None:
        check_name("--input-topic", self.input_topic)
        check_range("--partitions", self.partitions, 1, 10_000)


@dataclass(frozen=True, kw_only=True)
class StreamSettings(InputSettings):
    output_topic: str = option(OUTPUT_TOPIC, "The topic of results.", metavar="TOPIC")
    dead_letter_topic: str = option(
        DEAD_LETTER_TOPIC, "The topic of records that cannot be read.", metavar="TOPIC"
    )
    model: Path | None = option(
        None, "A bundle's folder, in place of the bundled model.", metavar="DIR"
    )
    group_id: str = option(GROUP_ID, "The consumer group that replicas share.", metavar="ID")
    group_instance_id: str | None = option(
        None,
        "A name unique to this replica, under which it can restart without a rebalance.",
        metavar="ID",
    )
    delivery: Literal["at-least-once", "exactly-once"] = option(
        "at-least-once", "exactly-once stores results, dead letters and offsets in one transaction."
    )
    start_from: str = option(
        "earliest",
        "Where a new group starts. A time is ISO 8601, and UTC unless it says otherwise.",
        metavar="earliest|latest|TIME",
    )
    stop_at_end: bool = option(
        False, "Exit once the group has committed all that the topic held at start."
    )
    batch_size: int | None = option(
        None,
        "Most records in a batch; left out, {at-least-once:,}, or {exactly-once:,} for "
        "exactly-once. A batch never waits to fill.".format_map(BATCH_SIZES),
        metavar="N",
    )
    session_timeout: float = option(
        30.0, "A replica that is silent this long loses its partitions.", metavar="SECONDS"
    )
    retry_deadline: float = option(
        300.0, "Exit 1 when a fault has lasted this long.", metavar="SECONDS"
    )
    shutdown_grace: float = option(
        20.0, "After SIGTERM, exit within this time whatever happens.", metavar="SECONDS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("--output-topic", self.output_topic)
        check_name("--dead-letter-topic", self.dead_letter_topic)
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise SettingsError(
                "--input-topic, --output-topic and --dead-letter-topic must all differ."
            )
        if not self.group_id:
            raise SettingsError("--group-id is empty.")
        if self.group_instance_id is not None:
            check_name("--group-instance-id", self.group_instance_id)
        if self.batch_size is not None:
            check_range("--batch-size", self.batch_size, 1, 100_000)
        check_range("--session-timeout", self.session_timeout, 1, 300)
        check_range("--retry-deadline", self.retry_deadline, 1, 7 * 86_400)
        check_range("--shutdown-grace", self.shutdown_grace, 0, 3600)
        parse_start(self.start_from)

    @property
    def batch_limit(self) -> int:
        return self.batch_size or BATCH_SIZES[self.delivery]


def check_name(flag: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise SettingsError(
            f"{flag} is {name!r}; Kafka allows 1 to 249 ASCII letters, digits, '.', '_' and '-'."
        )


def check_range(flag: str, value: float, least: float, most: int) -> None:
    if not least <= value <= most:
        raise SettingsError(f"{flag} is {value:g}; use {least:,} to {most:,}.")
