"""Returns dead letters to a topic, once each."""

from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from motamot.errors import MotamotError, SettingsError
from motamot.kafka.batch import BATCH_BYTES
from motamot.kafka.broker import EARLIEST, LATEST, CommittedOffset, Group
from motamot.kafka.cluster import Cluster
from motamot.kafka.reader import read_between
from motamot.options import option
from motamot.records.outcomes import REJECT_REASONS, RejectReason
from motamot.service.dead_letters import Letter, Source, unseal
from motamot.service.settings import (
    DEAD_LETTER_TOPIC,
    GROUP_ID,
    INPUT_TOPIC,
    check_name,
    check_range,
)
from motamot.service.watchdog import Watchdog
from motamot.tools.originals import Originals
from motamot.tools.replay_progress import Progress

NOT_A_LETTER = "not a dead letter that this release can read"


@dataclass(frozen=True, kw_only=True)
class ReplaySettings:
    dead_letter_topic: str = option(DEAD_LETTER_TOPIC, "The topic to read.", metavar="TOPIC")
    input_topic: str = option(INPUT_TOPIC, "The topic that they return to.", metavar="TOPIC")
    to_topic: str | None = option(None, "Send them here instead.", metavar="TOPIC")
    reason: tuple[RejectReason, ...] = option(
        (), "Only letters with this reason; the rest wait for a later run. May be repeated."
    )
    group_id: str = option(
        GROUP_ID, "Progress is kept in the group ID.replay.DESTINATION.", metavar="ID"
    )
    retry_deadline: float = option(
        60.0, "Exit 1 when nothing has moved for this long.", metavar="SECONDS"
    )

    def __post_init__(self) -> None:
        check_name("--dead-letter-topic", self.dead_letter_topic)
        check_name("--to-topic" if self.to_topic else "--input-topic", self.destination)
        check_range("--retry-deadline", self.retry_deadline, 1, 7 * 86_400)
        if self.destination == self.dead_letter_topic:
            raise SettingsError("dead letters cannot be replayed into their own topic.")

    @property
    def destination(self) -> str:
        return self.to_topic or self.input_topic


@dataclass
class Report:
    replayed: Counter[str] = field(default_factory=Counter)
    waiting: Counter[str] = field(default_factory=Counter)
    gone: list[Source] = field(default_factory=list)
    """Originals that pointers named, and that their topic no longer holds."""


class Replay:
    """Covers the letters that are there when it starts, so it ends even if they fail again."""

    def __init__(
        self, cluster: Cluster, settings: ReplaySettings, watchdog: Watchdog, stack: ExitStack
    ) -> None:
        self.report = Report()
        self._topic, self._destination = settings.dead_letter_topic, settings.destination
        self._reasons = settings.reason or REJECT_REASONS
        self._watchdog = watchdog
        self._outbox: list[tuple[str, Letter]] = []
        self._outbox_bytes = 0

        self._restart_deadline()
        partitions = cluster.require(self._topic, "READ", "Check --dead-letter-topic.")
        cluster.require(self._destination, "WRITE", "Check --input-topic or --to-topic.")
        name = f"{settings.group_id}.replay.{self._destination}"
        # Taking the id first fences any other replay, so that the progress read below stays true.
        # It compresses, since an original may have fitted its topic only that way.
        self._producer = cluster.producer(
            cluster.size_limit(self._destination), transactional_id=name, compression="zstd"
        )
        stack.callback(self._producer.close)
        self._consumer = stack.enter_context(closing(cluster.consumer(self._topic, Group(name))))
        self._originals = stack.enter_context(closing(Originals(cluster)))

        marks = cluster.patiently(lambda: self._consumer.committed(partitions))
        firsts = cluster.offsets(self._topic, partitions, EARLIEST)
        marks = {key: marks.get(key, CommittedOffset(first)) for key, first in firsts.items()}
        self._progress = {key: Progress(mark) for key, mark in marks.items()}
        self._reached = {key: max(mark.offset, firsts[key]) for key, mark in marks.items()}
        self._saved = dict(self._reached)
        self._stops = cluster.offsets(self._topic, partitions, LATEST)

    def run(self) -> None:
        batches = read_between(self._consumer, self._topic, self._reached, self._stops)
        for batch, reached in batches:
            for index in range(len(batch)):
                partition, offset = batch.position(index)
                if offset < self._stops[partition]:
                    self._sort(Letter(*batch.contents(index)), partition, offset)
                    self._reached[partition] = offset + 1
                if self._outbox_bytes > BATCH_BYTES or self._watchdog.stopping:
                    self._commit()
            self._reached = reached
            self._commit()

    def _sort(self, letter: Letter, partition: int, offset: int) -> None:
        opened, progress = unseal(letter), self._progress[partition]
        reason = opened.reason if opened else NOT_A_LETTER
        if progress.is_replayed(reason, offset):
            return
        if not opened or reason not in self._reasons:
            progress.pass_over(offset)
            self.report.waiting[reason] += 1
        elif original := opened.original or self._originals.find(opened):
            self._outbox.append((reason, original))
            self._outbox_bytes += original.size()
            self._restart_deadline()
        else:
            self.report.gone.append(opened.source)

    def _commit(self) -> None:
        if self._reached != self._saved:
            self._producer.begin()
            if self._outbox:
                keys, values, headers = zip(*(letter for _, letter in self._outbox), strict=True)
                self._producer.store(self._destination, keys, values, headers)
            marks = {
                partition: self._progress[partition].mark(offset, self._reasons)
                for partition, offset in self._reached.items()
            }
            self._producer.commit(self._topic, marks, self._consumer.membership())
            self.report.replayed.update(reason for reason, _ in self._outbox)
            self._saved, self._outbox, self._outbox_bytes = dict(self._reached), [], 0
            self._restart_deadline()
        if self._watchdog.stopping:
            raise MotamotError("interrupted. Run it again for the rest.")

    def _restart_deadline(self) -> None:
        self._watchdog.clear_deadline("replay")
        self._watchdog.start_deadline("replay", f"no letter of '{self._topic}' could be moved.")
