"""`motamot run`."""

import click

from motamot.cli.flags import flags
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.settings import MonitorSettings
from motamot.monitoring.writer import unblock_stderr
from motamot.records.settings import PostSettings
from motamot.service.settings import StreamSettings
from motamot.service.watchdog import Watchdog


@click.command("run")
@flags("stream", StreamSettings, variables=True)
@flags("posts", PostSettings, variables=True)
@flags("connection", ConnectionSettings, variables=True)
@flags("monitoring", MonitorSettings, variables=True)
def command(
    stream: StreamSettings,
    posts: PostSettings,
    connection: ConnectionSettings,
    monitoring: MonitorSettings,
) -> None:
    """Label the posts of Kafka topics, and publish the results to another.

    Each option is also a variable: --input-topic is MOTAMOT_INPUT_TOPIC.
    """
    stderr = unblock_stderr()
    configure_logs(monitoring, secrets=connection.secrets() + posts.secrets())
    with Watchdog(deadline=stream.retry_deadline, grace=stream.shutdown_grace) as watchdog:
        # Imported under the watchdog, so that a stop signal is heeded from the first moment.
        from motamot.monitoring.catalogue import DROPPED_LOG_LINES
        from motamot.monitoring.monitor import Monitor
        from motamot.service.service import serve

        with Monitor(monitoring) as monitor:
            stderr.on_drop = lambda: monitor.count(DROPPED_LOG_LINES)
            serve(Cluster(connection), stream, posts, monitor, watchdog)
