"""A real schema registry, Apicurio, fetched with Maven and run on loopback."""

import fcntl
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from motamot.atomic import replacing
from tests.kafka.waiting import wait_for

VERSION = "2.3.1.Final"


class RunningRegistry(NamedTuple):
    url: str


@pytest.fixture(scope="session")
def registry():
    """One registry for the whole run, at `registry.url`. Give each test subjects of its own."""
    if not shutil.which("java") or not shutil.which("mvn"):
        pytest.skip("a schema registry needs Java and Maven on the PATH")
    with running_registry(registry_jar()) as url:
        yield RunningRegistry(url)


def registry_jar():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "motamot"
    folder = cache / f"apicurio-{VERSION}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        # Tests run in several processes, and Maven's own cache takes one writer at a time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory() as scratch, replacing(folder) as new:
                artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
                command = ["mvn", "-B", "-q", "dependency:copy", artifact, "-DoutputDirectory=."]
                subprocess.run(command, cwd=scratch, check=True)
                with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                    archive.extractall(new, filter="data")
    return next(folder.glob("*-runner.jar"))


@contextmanager
def running_registry(jar):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
    options = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    options += ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]

    def answers():
        assert server.poll() is None, "the registry has exited"
        try:
            with urllib.request.urlopen(f"{url}/subjects", timeout=5):
                return True
        except OSError:
            return False

    with subprocess.Popen(["java", *options, "-jar", jar], stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(answers, "the schema registry to answer", timeout=180)
            yield url
        finally:
            server.kill()
