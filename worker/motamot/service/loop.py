"""The worker's loop."""

import logging
import time
from dataclasses import dataclass

from motamot.kafka.failures import RetriableError
from motamot.labeller import Labelled, RegistryUnavailable
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.records.outcomes import Reject
from motamot.service.delivery import Delivery
from motamot.service.labelling import Labelling
from motamot.service.partition_reader import PartitionReader, PendingBatch
from motamot.service.settings import StreamSettings
from motamot.service.watchdog import Watchdog
from motamot.service.writes import Destinations, Oversized, Write

log = logging.getLogger(__name__)

RETRY_SECONDS, REGISTRY_RETRY_SECONDS = 0.25, 1.0


class _Stopping(Exception):
    """A long batch is given up. Nothing of it is stored, so it is simply read again."""


@dataclass
class Loop:
    settings: StreamSettings
    reader: PartitionReader
    labelling: Labelling
    destinations: Destinations
    delivery: Delivery
    monitor: Monitor
    watchdog: Watchdog
    _failing_since: float | None = None

    def run(self) -> None:
        result_topics = [self.settings.output_topic, *self.settings.routes]
        while not self.watchdog.stopping:
            self._heartbeat()
            try:
                if self.reader.is_outdated():
                    self.delivery.close()
                    self.reader.reconnect()
                self.labelling.labeller.register(result_topics)
                # Before any poll: a new producer resolves what the last one left in doubt.
                self.delivery.open()
                if self._turn() or self.reader.is_idle():
                    self.watchdog.clear_deadline("progress", "retry")
                    self._failing_since = None
                if self.reader.is_finished():
                    return
            except _Stopping:
                return
            except RegistryUnavailable as error:
                self._retry(error, REGISTRY_RETRY_SECONDS)
            except RetriableError as error:
                self.reader.slow_down()
                self.delivery.close()
                self._retry(error, RETRY_SECONDS)

    def _turn(self) -> bool:
        pending = self.reader.poll(self.labelling.refresh())
        if len(pending.batch) > self.labelling.refresh():
            pending = self.reader.put_back()  # A slower model arrived during the poll.
        labelled, writes = self._label(pending) if pending.batch else (None, [])
        started = time.perf_counter()
        committed = self.delivery.publish(writes, pending.commits)
        self.reader.advance(pending)
        if labelled:
            self._report(pending, labelled, writes, time.perf_counter() - started)
        return committed

    def _label(self, pending: PendingBatch) -> tuple[Labelled, list[Write]]:
        rejects: list[Reject] = []
        while True:
            labelled = self.labelling.label(pending.batch, rejects, lambda: self._pause(pending))
            try:
                return labelled, self.destinations.writes(pending.batch, labelled)
            except Oversized as oversized:
                rejects += oversized.rejects

    def _pause(self, pending: PendingBatch) -> None:
        """Between the steps of a long batch, do all that a turn of the loop would."""
        self.watchdog.clear_deadline("progress", "retry")
        while not self.watchdog.stopping:
            self._heartbeat()
            if self.reader.stay_in_group(pending):
                return
        raise _Stopping

    def _heartbeat(self) -> None:
        self.monitor.heartbeat()
        self.watchdog.start_deadline("progress", "No batch was committed in that time.")

    def _retry(self, error: Exception, seconds: float) -> None:
        log.warning("Retrying: %s", error)
        self._failing_since = self._failing_since or time.monotonic()
        self.watchdog.start_deadline("retry", str(error), self._failing_since)
        self.reader.put_back()
        time.sleep(seconds)

    def _report(
        self, pending: PendingBatch, labelled: Labelled, writes: list[Write], seconds: float
    ) -> None:
        batch, monitor = pending.batch, self.monitor
        for index, reason, detail in labelled.rejects:
            position = batch.position(index)
            monitor.count(catalogue.DEAD_LETTERS, 1, reason, position.topic)
            log.warning("Dead letter: %s", detail, extra={"reason": reason, "place": str(position)})
        for write in writes:
            if write.topic in self.settings.routes:
                monitor.count(catalogue.ROUTED, len(write.values), write.topic)
        monitor.observe(labelled, records=len(batch), publish_seconds=seconds, delay=batch.age())
