"""What the worker reads and writes, what it promises, and how long it waits."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from motamot.errors import SettingsError
from motamot.kafka.broker import parse_start
from motamot.options import option

if TYPE_CHECKING:
    from motamot.records.conditions import Condition

INPUT_TOPIC = "tweets.raw"
OUTPUT_TOPIC = "tweets.labelled"
DEAD_LETTER_TOPIC = "tweets.dead"
GROUP_ID = "motamot"

# A transaction costs several round trips whatever its size, so it is spread over more records.
BATCH_SIZES = {"at-least-once": 8000, "exactly-once": 16000}

_NAME = r"[A-Za-z0-9._-]{1,249}"


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    input_topic: tuple[str, ...] = option(
        (INPUT_TOPIC,),
        "A topic of raw posts. Repeat it, or use commas, for several.",
        metavar="TOPIC",
    )

    def __post_init__(self) -> None:
        for topic in self.input_topics or [""]:
            check_name("--input-topic", topic)

    @cached_property
    def input_topics(self) -> list[str]:
        names = map(str.strip, ",".join(self.input_topic).split(","))
        return list(dict.fromkeys(filter(None, names)))


@dataclass(frozen=True, kw_only=True)
class CreationSettings(InputSettings):
    create_topics: bool = option(False, "Create the topics that do not exist.")
    partitions: int = option(6, "How many partitions a created topic gets.", metavar="N")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("--partitions", self.partitions, 1, 10_000)


@dataclass(frozen=True, kw_only=True)
class StreamSettings(CreationSettings):
    output_topic: str = option(OUTPUT_TOPIC, "The topic of results.", metavar="TOPIC")
    dead_letter_topic: str = option(
        DEAD_LETTER_TOPIC, "The topic of records that cannot be read.", metavar="TOPIC"
    )
    route: tuple[str, ...] = option(
        (),
        "Also send the results that match to another topic, as in "
        "'support:complaint,subject=Nagad'. May be repeated.",
        metavar="TOPIC:CONDITIONS",
    )
    model: str = option(
        "default", "A bundled model, or a bundle's folder.", metavar="default|accurate|DIR"
    )
    threads: int = option(1, "How many cores the accurate model may use.", metavar="N")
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
        "Where the group starts in a topic that is new to it. "
        "A time is ISO 8601, and UTC unless it says otherwise.",
        metavar="earliest|latest|TIME",
    )
    stop_at_end: bool = option(
        False, "Exit once the group has committed all that the input held at start."
    )
    skip: tuple[str, ...] = option(
        (),
        "Go on without the batch that starts there, if it cannot be read. May be repeated.",
        metavar="TOPIC:PARTITION:OFFSET",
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
        flags: dict[str, str] = {}
        for flag, topic in self.topics_by_flag():
            check_name(flag, topic)
            if flags.setdefault(topic, flag) != flag:
                raise SettingsError(f"{flags[topic]} and {flag} must differ: both name '{topic}'.")
        if not all(re.fullmatch(rf"{_NAME}:\d+:\d+", position) for position in self.skip):
            raise SettingsError(
                "--skip takes TOPIC:PARTITION:OFFSET, as the worker's error gave it."
            )
        check_range("--threads", self.threads, 1, 256)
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

    @cached_property
    def routes(self) -> dict[str, list[str]]:
        """The conditions for each topic, as they were written."""
        routes: dict[str, list[str]] = {}
        last: list[str] | None = None
        for part in self.route:
            if route := re.fullmatch(r"([\w.-]+):(.*)", part.strip(), re.DOTALL):
                last = routes.setdefault(route[1], [])
                last.append(route[2])
            elif last:
                # A variable's value is split at spaces, and a subject's name may hold one.
                last[-1] += f" {part}"
            else:
                raise SettingsError(
                    f"--route {part!r}: give TOPIC:CONDITIONS, such as support:label=negative."
                )
        return routes

    def conditions(self, subjects: Collection[str]) -> dict[str, list["Condition"]]:
        """Raises SettingsError for a wrong one, or one whose subject is not among these."""
        from motamot.records.conditions import parse_condition

        return {
            topic: [parse_condition(text, subjects, flag="--route") for text in texts]
            for topic, texts in self.routes.items()
        }

    def topics_by_flag(self) -> list[tuple[str, str]]:
        return [
            *(("--input-topic", topic) for topic in self.input_topics),
            ("--output-topic", self.output_topic),
            ("--dead-letter-topic", self.dead_letter_topic),
            *(("--route", topic) for topic in self.routes),
        ]


def check_name(flag: str, name: str) -> None:
    if not re.fullmatch(_NAME, name) or name in (".", ".."):
        raise SettingsError(
            f"{flag} is {name!r}; Kafka allows 1 to 249 ASCII letters, digits, '.', '_' and '-'."
        )


def check_range(flag: str, value: float, least: float, most: int) -> None:
    if not least <= value <= most:
        raise SettingsError(f"{flag} is {value:g}; use {least:,} to {most:,}.")
