"""Puts a worker together, runs it, and takes it apart."""

import gc
import logging
from contextlib import ExitStack, closing

from motamot.kafka.cluster import Cluster
from motamot.labeller import Labeller
from motamot.monitoring.monitor import Monitor
from motamot.service.delivery import DELIVERIES
from motamot.service.lag_poller import LagPoller
from motamot.service.loop import Loop
from motamot.service.partition_reader import PartitionReader
from motamot.service.settings import StreamSettings
from motamot.service.swap import ModelSource
from motamot.service.watchdog import Watchdog

log = logging.getLogger(__name__)


def serve(
    cluster: Cluster,
    settings: StreamSettings,
    labeller: Labeller,
    monitor: Monitor,
    watchdog: Watchdog,
) -> None:
    """Returns when asked to stop, or at the end. The watchdog may end the process instead."""
    with ExitStack() as stack:
        watchdog.start_deadline("progress", "The worker had not finished starting.")
        models = stack.enter_context(ModelSource(settings.model, monitor))
        stack.enter_context(cluster)
        partitions = _check_topics(cluster, settings)
        survey = stack.enter_context(
            LagPoller(cluster.admin, settings.input_topic, monitor, watchdog)
        )
        intake = stack.enter_context(closing(PartitionReader(cluster, settings, survey, monitor)))
        delivery = DELIVERIES[settings.delivery](cluster, settings, intake, monitor)
        stack.callback(delivery.close)
        intake.join(partitions)
        log.info(
            "Labelling %s into %s, %s, with %s",
            settings.input_topic,
            settings.output_topic,
            settings.delivery,
            cluster.connection.client,
        )
        # Each batch makes and frees thousands of objects; looking among them for cycles is waste.
        gc.freeze()
        gc.set_threshold(200_000)
        with watchdog.graceful():
            Loop(intake, labeller, models, delivery, monitor, watchdog).run()
    log.info("Stopped")


def _check_topics(cluster: Cluster, settings: StreamSettings) -> list[int]:
    create = settings.partitions if settings.create_topics else None
    remedy = "Check {}, or pass --create-topics.".format
    partitions = cluster.require(settings.input_topic, "READ", remedy("--input-topic"), create)
    cluster.require(settings.output_topic, "WRITE", remedy("--output-topic"), create)
    cluster.require(settings.dead_letter_topic, "WRITE", remedy("--dead-letter-topic"), create)
    return partitions
