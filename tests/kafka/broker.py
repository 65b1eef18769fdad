"""Real Apache Kafka on loopback. `python -m tests.kafka.broker` runs it on 127.0.0.1:9092."""

import base64
import random
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import click

from tests.kafka.jars import Unavailable, kafka_jars
from tests.kafka.waiting import wait_for

HOST = "127.0.0.1"
# A test's broker lives for minutes: the optimising compiler would cost more than it saves.
SMALL_JVM = (
    *("-Xmx512m", "-Xmn128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
    *("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
)
FAST_JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")

SETTINGS = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.coordinator.append.linger.ms": 0,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "log.cleaner.dedupe.buffer.size": 2**21,
    "log.index.size.max.bytes": 2**20,
}


def free_port():
    """One below the range of outgoing connections, which could take it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15_000, 30_000)
        with socket.socket() as trial:
            try:
                trial.bind((HOST, port))
            except OSError:
                continue
        return port


def _listeners(ports):
    return ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())


class Node:
    """One Kafka process. Its data and its ports outlast a restart."""

    def __init__(self, folder, ports, java):
        self.folder, self.ports = folder, ports
        self.config = folder / "server.properties"
        self.log = folder / "kafka.log"
        self.process = None
        self._java = java

    def launch(self, *arguments):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._java, *(arguments or ("kafka.Kafka", self.config))],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def wait_until_ready(self):
        def ready():
            log = self.log.read_text()
            if self.process.poll() is not None:
                raise RuntimeError(f"Kafka stopped while starting:\n{log[-4000:]}")
            return "Kafka Server started" in log

        wait_for(ready, "Kafka to start", timeout=240)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Cluster:
    """A context manager that starts `nodes` brokers, and removes them and their data after.

    `listeners` maps the names of further listeners to their protocols, `settings` are the
    broker's, and `format_options` go to its storage tool.
    """

    def __init__(
        self, nodes=1, *, port=None, jvm=SMALL_JVM, settings=None, listeners=None, format_options=()
    ):
        java = self._java = [
            "java",
            *jvm,
            "-Djava.net.preferIPv4Stack=true",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
            *("-cp", str(kafka_jars() / "*")),
        ]
        self._protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self._settings = settings or {}
        self._format_options = format_options
        self._folder = tempfile.TemporaryDirectory(prefix="motamot-kafka-")
        self.nodes = [
            Node(Path(self._folder.name, str(n)), {k: free_port() for k in self._protocols}, java)
            for n in range(nodes)
        ]
        if port:
            self.nodes[0].ports["PLAINTEXT"] = port
        self.servers = self.address("PLAINTEXT")

    def address(self, listener):
        return ",".join(f"{HOST}:{node.ports[listener]}" for node in self.nodes)

    def __enter__(self):
        try:
            self._format()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        """Start every node that is down: none is ready until a majority runs."""
        down = [node for node in self.nodes if node.process.poll() is not None]
        for node in down:
            node.launch()
        for node in down:
            node.wait_until_ready()

    def kill(self):
        for node in self.nodes:
            node.kill()

    def throttle(self, client_id, bytes_a_second):
        """Give a client a quota for its writes."""
        command = [
            *(*self._java, "kafka.admin.ConfigCommand", "--bootstrap-server", self.servers),
            *("--entity-type", "clients", "--entity-name", client_id),
            *("--alter", "--add-config", f"producer_byte_rate={bytes_a_second}"),
        ]
        subprocess.run(command, check=True, capture_output=True)

    def _format(self):
        # The id goes after `=`, since it may begin with a dash.
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        for number, node in enumerate(self.nodes):
            node.folder.mkdir()
            self._configure(number, node)
            options = (f"--cluster-id={cluster_id}", "--config", node.config)
            node.launch("kafka.tools.StorageTool", "format", *options, *self._format_options)
        for node in self.nodes:
            if node.process.wait():
                raise RuntimeError(f"Kafka could not format its storage:\n{node.log.read_text()}")

    def move(self):
        """Give each node, which must be down, another address."""
        for number, node in enumerate(self.nodes):
            node.ports["PLAINTEXT"] = free_port()
            self._configure(number, node)

    def _configure(self, number, node):
        settings = self._node_settings(number, node)
        if "BOOTSTRAP" in node.ports:
            # It stands for a load balancer, and sends clients on to the node's own address.
            ports = node.ports | {"BOOTSTRAP": node.ports["PLAINTEXT"]}
            settings["advertised.listeners"] = _listeners(ports)
        node.config.write_text("".join(f"{k}={v}\n" for k, v in settings.items()))

    def _node_settings(self, number, node):
        replicas = min(len(self.nodes), 3)
        majority = replicas // 2 + 1
        voters = (f"{n}@{HOST}:{each.ports['CONTROLLER']}" for n, each in enumerate(self.nodes))
        return {
            **SETTINGS,
            "node.id": number,
            "log.dirs": node.folder / "data",
            "controller.quorum.voters": ",".join(voters),
            "listeners": _listeners(node.ports),
            "listener.security.protocol.map": ",".join(map(":".join, self._protocols.items())),
            "default.replication.factor": replicas,
            "min.insync.replicas": majority,
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": majority,
            "share.coordinator.state.topic.replication.factor": replicas,
            "share.coordinator.state.topic.min.isr": majority,
            **self._settings,
        }


@click.command()
@click.option("--port", default=9092, show_default=True)
def main(port):
    """Run Apache Kafka on loopback until Ctrl-C. Its data is thrown away."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Cluster(port=port) as cluster:
            click.echo(f"Apache Kafka is ready on {cluster.servers}. Ctrl-C stops it.", err=True)
            cluster.nodes[0].process.wait()
            sys.exit(f"error: Kafka stopped:\n{cluster.nodes[0].log.read_text()[-2000:]}")
    except (Unavailable, RuntimeError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
