"""`motamot run`."""

import click

from worker.cli.flags import flags
from worker.monitor.logs import configure_logs
from worker.monitor.settings import MonitorSettings
from worker.posts.settings import PostSettings
from worker.stream.cluster import Cluster
from worker.stream.connection import ConnectionSettings
from worker.stream.settings import StreamSettings
from worker.stream.watchdog import Watchdog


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
    """Label the posts of a Kafka topic, and publish the results to another.

    Each option is also a variable: --input-topic is MOTAMOT_INPUT_TOPIC.
    """
    configure_logs(monitoring, secrets=connection.secrets())
    with Watchdog(deadline=stream.retry_deadline, grace=stream.shutdown_grace) as watchdog:
        # Imported under the watchdog, so that a stop signal is heeded from the first moment.
        from worker.monitor.monitor import Monitor
        from worker.posts.labeller import Labeller
        from worker.stream.service import serve

        labeller = Labeller(posts)
        with Monitor(monitoring, labeller.subject_names) as monitor:
            serve(Cluster(connection), stream, labeller, monitor, watchdog)
