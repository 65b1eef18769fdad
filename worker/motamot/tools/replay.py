"""Returns dead letters to a topic, once each."""

from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from motamot.errors import MotamotError, SettingsError
from motamot.kafka.batch import BATCH_BYTES, RawRecord
from motamot.kafka.broker import EARLIEST, LATEST, CommittedOffset, Group, Position
from motamot.kafka.cluster import Cluster
from motamot.kafka.reader import read_between
from motamot.options import option
from motamot.records.outcomes import REJECT_REASONS, RejectReason
from motamot.service import dead_letters
from motamot.service.settings import (
    DEAD_LETTER_TOPIC,
    GROUP_ID,
    InputSettings,
    check_name,
    check_range,
)
from motamot.service.watchdog import Watchdog
from motamot.tools.originals import Originals
from motamot.tools.replay_progress import ReplayProgress

NOT_A_LETTER = "not a dead letter that this release can read"
# Progress under a bare reason covers the letters of every topic; with this, the destination's own.
_OWN = "/own"


@dataclass(frozen=True, kw_only=True)
class ReplaySettings(InputSettings):
    dead_letter_topic: str = option(DEAD_LETTER_TOPIC, "The topic to read.", metavar="TOPIC")
    to_topic: str | None = option(
        None, "Send all letters here, and not each to the topic that it came from.", metavar="TOPIC"
    )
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
        super().__post_init__()
        check_name("--dead-letter-topic", self.dead_letter_topic)
        if self.to_topic:
            check_name("--to-topic", self.to_topic)
        check_range("--retry-deadline", self.retry_deadline, 1, 7 * 86_400)
        if self.dead_letter_topic in self.destinations:
            raise SettingsError("dead letters cannot be replayed into their own topic.")

    @property
    def destinations(self) -> list[str]:
        return [self.to_topic] if self.to_topic else self.input_topics


@dataclass
class ReplayTotals:
    replayed: Counter[str] = field(default_factory=Counter)
    waiting: Counter[str] = field(default_factory=Counter)
    gone: list[Position] = field(default_factory=list)
    """Originals that pointers named, and that their topic no longer holds."""


class Replay:
    """To one destination. It covers the letters that are there when it is built, so it ends even
    if they fail again."""

    def __init__(
        self,
        cluster: Cluster,
        settings: ReplaySettings,
        destination: str,
        watchdog: Watchdog,
        stack: ExitStack,
    ) -> None:
        self.totals, self.destination = ReplayTotals(), destination
        self._settings, self._watchdog = settings, watchdog
        self._reasons = settings.reason or REJECT_REASONS
        self._unsent: list[tuple[str, RawRecord]] = []
        self._unsent_bytes = 0

        self._restart_deadline()
        topic = settings.dead_letter_topic
        partitions = cluster.require(topic, "READ", "Check --dead-letter-topic.").partitions
        cluster.require(destination, "WRITE", "Check --input-topic or --to-topic.")
        name = f"{settings.group_id}.replay.{destination}"
        # Taking the id first fences any other replay, so that the progress read below stays true.
        # It compresses, since an original may have fitted its topic only that way.
        self._producer = cluster.producer(
            cluster.limits(destination).size, transactional_id=name, compression="zstd"
        )
        stack.callback(self._producer.close)
        self._consumer = stack.enter_context(closing(cluster.consumer([topic], Group(name))))
        self._originals = stack.enter_context(closing(Originals(cluster)))

        commits = cluster.retrying(lambda: self._consumer.committed(partitions))
        firsts = cluster.offsets(partitions, EARLIEST)
        commits = {key: commits.get(key, CommittedOffset(first)) for key, first in firsts.items()}
        self._progress = {key: ReplayProgress(commit) for key, commit in commits.items()}
        self._reached = {key: max(commit.offset, firsts[key]) for key, commit in commits.items()}
        self._saved = dict(self._reached)
        self._stops = cluster.offsets(partitions, LATEST)

    def run(self) -> None:
        timeout = self._settings.retry_deadline
        for batch, reached in read_between(self._consumer, self._reached, self._stops, timeout):
            for index in range(len(batch)):
                position = batch.position(index)
                self._sort(batch.raw(index), position)
                self._reached[position.topic_partition] = position.offset + 1
                if self._unsent_bytes > BATCH_BYTES or self._watchdog.stopping:
                    self._commit()
            self._reached = reached
            self._commit()

    def _sort(self, record: RawRecord, position: Position) -> None:
        letter, progress = dead_letters.decode(record), self._progress[position.topic_partition]
        if letter is None:
            self._leave(position, NOT_A_LETTER, None)
            return
        reason, source = letter.reason, letter.position.topic
        is_own = source == self.destination
        kinds = (reason, reason + _OWN) if is_own else (reason,)
        if any(progress.is_replayed(kind, position.offset) for kind in kinds):
            return
        if not (is_own or self._settings.to_topic):
            self._leave(position, f"from {source}, which is no --input-topic", source)
        elif reason not in self._reasons:
            self._leave(position, reason, self.destination)
        elif original := letter.original or self._originals.find(letter):
            self._unsent.append((reason, original))
            self._unsent_bytes += original.size()
            self._restart_deadline()
        else:
            self.totals.gone.append(letter.position)

    def _leave(self, position: Position, why: str, bound_for: str | None) -> None:
        """Each destination's replay sees every letter, and only one of them counts it."""
        self._progress[position.topic_partition].pass_over(position.offset)
        destinations = self._settings.destinations
        if self.destination == (bound_for if bound_for in destinations else destinations[0]):
            self.totals.waiting[why] += 1

    def _commit(self) -> None:
        if self._reached != self._saved:
            self._producer.begin()
            if self._unsent:
                keys, values, headers = zip(*(record for _, record in self._unsent), strict=True)
                self._producer.store(self.destination, keys, values, headers)
            kinds = [reason + ("" if self._settings.to_topic else _OWN) for reason in self._reasons]
            commits = {
                partition: self._progress[partition].commit(offset, kinds)
                for partition, offset in self._reached.items()
            }
            self._producer.commit(commits, self._consumer.membership())
            self.totals.replayed.update(reason for reason, _ in self._unsent)
            self._saved, self._unsent, self._unsent_bytes = dict(self._reached), [], 0
            self._restart_deadline()
        if self._watchdog.stopping:
            raise MotamotError("interrupted. Run it again for the rest.")

    def _restart_deadline(self) -> None:
        self._watchdog.clear_deadline("replay")
        cause = f"no letter of '{self._settings.dead_letter_topic}' could be moved."
        self._watchdog.start_deadline("replay", cause)
