"""`motamot run`."""

import click

from motamot.cli.flags import flags
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.monitoring.logs import configure_logs
from motamot.monitoring.settings import MonitorSettings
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
    """Label the posts of a Kafka topic, and publish the results to another.

    Each option is also a variable: --input-topic is MOTAMOT_INPUT_TOPIC.
    """
    configure_logs(monitoring, secrets=connection.secrets())
    with Watchdog(deadline=stream.retry_deadline, grace=stream.shutdown_grace) as watchdog:
        # Imported under the watchdog, so that a stop signal is heeded from the first moment.
        from motamot.labeller import Labeller
        from motamot.monitoring.monitor import Monitor
        from motamot.service.service import serve

        labeller = Labeller(posts)
        with Monitor(monitoring, labeller.subject_names) as monitor:
            serve(Cluster(connection), stream, labeller, monitor, watchdog)
