import json
import re
import shutil
import subprocess

import pytest

from tests.deploy.image import Image
from tests.deploy.programs import find, output
from tests.kafka.broker import HOST, Cluster, free_port
from tests.kafka.topics import Topics


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="session")
def compose():
    """Gives the services of the named files, as Docker Compose reads them."""
    plugin = [shutil.which("docker"), "compose"]
    has_plugin = (
        plugin[0] and not subprocess.run([*plugin, "version"], capture_output=True).returncode
    )
    program = plugin if has_plugin else [find("docker-compose")]

    def services(*overrides, **variables):
        files = [f"--file={file}" for file in ("docker-compose.yml", *overrides)]
        config = output(*program, *files, "config", "--format", "json", **variables)
        return json.loads(config)["services"]

    return services


@pytest.fixture(scope="module")
def compose_kafka(kafka_installed, compose, tmp_path_factory):
    """Apache Kafka with the settings and topics that docker-compose.yml gives it."""
    services, ports = compose(), {}

    def on_loopback(address):
        return f"{HOST}:{ports.setdefault(address[1], free_port())}"

    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): re.sub(
            r"(?:kafka|127\.0\.0\.1)?:(\d+)", on_loopback, value
        )
        for name, value in services["kafka"]["environment"].items()
    }
    settings["log.dirs"] = tmp_path_factory.mktemp("kafka")
    with Cluster(settings=settings):
        topics = Topics(f"{HOST}:{ports['9092']}")
        (script,) = services["topics"]["command"]
        partitions = int(re.search(r"--partitions (\d+)", script)[1])
        for name in re.search(r"for topic in (.*);", script)[1].split():
            topics.create(partitions, name=name)
        yield topics, f"{HOST}:{ports['19092']}"
