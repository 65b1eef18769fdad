"""Puts a worker together, runs it, and takes it apart."""

import gc
import logging
from contextlib import ExitStack, closing
from dataclasses import replace

from motamot.kafka.cluster import Cluster
from motamot.labeller import Labeller
from motamot.model.bundle import folder_named
from motamot.monitoring.monitor import Monitor
from motamot.records.settings import PostSettings
from motamot.service.delivery import DELIVERIES
from motamot.service.labelling import Labelling
from motamot.service.lag_poller import LagPoller
from motamot.service.loop import Loop
from motamot.service.partition_reader import PartitionReader
from motamot.service.settings import StreamSettings
from motamot.service.swap import ModelFolder, Reloader, SubjectsFile
from motamot.service.topics import Topics
from motamot.service.watchdog import Watchdog
from motamot.service.writes import Destinations

log = logging.getLogger(__name__)


def serve(
    cluster: Cluster,
    settings: StreamSettings,
    posts: PostSettings,
    monitor: Monitor,
    watchdog: Watchdog,
) -> None:
    """Returns when asked to stop, or at the end. The watchdog may end the process instead."""
    with ExitStack() as stack:
        monitor.set_topics(settings.input_topics, settings.routes)
        reloader, subjects = stack.enter_context(Reloader()), None
        if posts.subjects:
            subjects = reloader.watch(SubjectsFile(posts.subjects, monitor, settings))
        routes = settings.conditions(subjects.current.names if subjects else ())
        labeller = Labeller(replace(posts, subjects=None))
        model = reloader.watch(ModelFolder(folder_named(settings.model), monitor, settings.threads))
        seconds = min(settings.shutdown_grace, settings.retry_deadline, monitor.stall_timeout) / 2
        labelling = Labelling(labeller, model, subjects, monitor, seconds)

        # Only now: a large model may take longer to load than a fault is allowed to last.
        monitor.heartbeat()
        watchdog.start_deadline("progress", "The worker had not finished starting.")
        topics = Topics(stack.enter_context(cluster), settings, monitor)
        destinations = Destinations(cluster, settings, routes)
        lag = stack.enter_context(
            LagPoller(cluster, topics, settings.output_topic, monitor, watchdog)
        )
        reader = stack.enter_context(
            closing(PartitionReader(cluster, settings, topics, lag, monitor))
        )
        delivery = DELIVERIES[settings.delivery](
            cluster, settings, topics, destinations, reader, monitor
        )
        stack.callback(delivery.close)
        reader.join()
        log.info(
            "Labelling %s into %s, %s, with %s",
            ", ".join(settings.input_topics),
            settings.output_topic,
            settings.delivery,
            cluster.connection.client,
        )
        # Each batch makes and frees thousands of objects; looking among them for cycles is waste.
        gc.freeze()
        gc.set_threshold(200_000)
        with watchdog.graceful():
            Loop(settings, reader, labelling, destinations, delivery, monitor, watchdog).run()
            totals = monitor.totals()
            log.info(
                "Stopped after %(records)d records: %(results)d results, %(dead_letters)d dead "
                "letters and %(notices)d notices",
                totals,
                extra=totals,
            )
