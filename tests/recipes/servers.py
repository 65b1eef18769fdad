"""Real PostgreSQL and Kafka Connect, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.deploy.programs import find
from tests.kafka.broker import HOST, SMALL_JVM, free_port
from tests.kafka.jars import kafka_jars
from tests.kafka.waiting import wait_for
from tests.service.workers import Process


@contextmanager
def postgres():
    """Gives the variables that lead psql to it."""
    programs, port = Path(find("initdb")).resolve().parent, str(free_port())
    with tempfile.TemporaryDirectory(prefix="motamot-postgres-") as folder:
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        run = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = (
            "--no-sync",
            "--username=postgres",
            "--encoding=UTF8",
            "--locale=C",
            "--auth=trust",
        )
        subprocess.run([programs / "initdb", *options, "data"], check=True, **run)
        options = "-F", "-h", HOST, "-p", port, "-k", "", "-c", "wal_level=logical"
        with subprocess.Popen([programs / "postgres", "-D", "data", *options], **run) as server:
            try:
                ready = [
                    programs / "pg_isready",
                    "--quiet",
                    "-U",
                    "postgres",
                    "-h",
                    HOST,
                    "-p",
                    port,
                ]
                wait_for(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
                yield {"PGHOST": HOST, "PGPORT": port, "PGUSER": "postgres"}
            finally:
                server.send_signal(signal.SIGQUIT)


@contextmanager
def connect(folder, servers, connectors):
    """One standalone worker, which runs each of `connectors`: the text of a properties file."""
    worker = f"""
        bootstrap.servers={servers}
        listeners=http://{HOST}:{free_port()}
        key.converter=org.apache.kafka.connect.json.JsonConverter
        value.converter=org.apache.kafka.connect.json.JsonConverter
        offset.storage.file.filename=offsets
        plugin.discovery=service_load
    """
    files = [folder / f"{number}.properties" for number in range(len(connectors) + 1)]
    for file, properties in zip(files, [worker, *connectors], strict=True):
        file.write_text(properties)
    jars = kafka_jars(Path(__file__).with_name("pom.xml"))
    java = "java", *SMALL_JVM, "-Dfile.encoding=UTF-8", "-cp", jars / "*"
    command = [*java, "org.apache.kafka.connect.cli.ConnectStandalone", *files]
    process = Process(command, folder / "connect.log", cwd=folder)
    try:
        yield process
    finally:
        process.kill()
