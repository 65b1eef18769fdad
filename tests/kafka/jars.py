"""Fetches Apache Kafka with Maven, once, into a cache outside the checkout."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")


class Unavailable(Exception):
    """This machine cannot run Apache Kafka. The message says what it lacks."""


def kafka_jars(pom=POM):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "motamot"
    folder = cache / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if not shutil.which("java"):
        raise Unavailable("Apache Kafka needs Java 17 or later, and `java` is not on the PATH")
    if folder.exists():
        return folder
    if not shutil.which("mvn"):
        raise Unavailable("fetching Apache Kafka needs Maven, and `mvn` is not on the PATH")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        # Tests run in several processes, and Maven's own cache takes one writer at a time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            _fetch(pom, folder)
    return folder


def _fetch(pom, folder):
    # Filled aside and renamed, so that an interrupted download is never taken for a whole one.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        jars = Path(scratch, "jars")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={jars}"]
        fetch = subprocess.run(
            ["mvn", "--batch-mode", "--quiet", "--file", pom, *goal], capture_output=True, text=True
        )
        if fetch.returncode:
            raise Unavailable(f"Maven could not fetch Apache Kafka:\n{fetch.stdout[-2000:]}")
        jars.rename(folder)
