"""The worker's loop."""

import logging
import time
from dataclasses import dataclass

from motamot.kafka.failures import RetriableError
from motamot.labeller import Labeller
from motamot.monitoring.monitor import Monitor
from motamot.service.delivery import Delivery
from motamot.service.partition_reader import PartitionReader
from motamot.service.swap import ModelSource
from motamot.service.watchdog import Watchdog

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.25


@dataclass(frozen=True)
class Loop:
    intake: PartitionReader
    labeller: Labeller
    models: ModelSource
    delivery: Delivery
    monitor: Monitor
    watchdog: Watchdog

    def run(self) -> None:
        while not self.watchdog.stopping:
            self.monitor.heartbeat()
            self.watchdog.start_deadline("progress", "No batch was committed in that time.")
            try:
                # Before any poll: a new producer settles what the last one left in doubt.
                self.delivery.open()
                if self._turn() or self.intake.is_idle():
                    self.watchdog.clear_deadline("progress", "setback")
                if self.intake.is_finished():
                    return
            except RetriableError as setback:
                log.warning("Retrying: %s", setback)
                self.watchdog.start_deadline("setback", str(setback))
                self.delivery.close()
                self.intake.rewind()
                time.sleep(RETRY_SECONDS)

    def _turn(self) -> bool:
        claim = self.intake.poll()
        batch, labelled = claim.batch, None
        if batch:
            labelled = self.labeller.label(self.models.current(), batch.values, batch.place)
        started = time.perf_counter()
        committed = self.delivery.publish(claim, labelled)
        self.intake.advance(claim)
        if labelled:
            seconds = time.perf_counter() - started
            self.monitor.observe(
                labelled, records=len(batch), publish_seconds=seconds, delay=batch.age()
            )
        return committed
