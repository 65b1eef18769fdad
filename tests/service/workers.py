"""Real `motamot` processes on a test's own topics."""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from motamot.kafka.batch import RawRecord
from motamot.service import dead_letters
from tests.kafka.topics import Record
from tests.kafka.waiting import wait_for

ROOT = Path(__file__).parents[2]
TEXTS = ["খুব ভালো লাগলো", "what an awful day", "khub kharap service", "I love it"]


def posts(numbers, partition=-1):
    """Records whose posts have these numbers as their ids."""
    documents = ({"id": str(n), "text": TEXTS[n % len(TEXTS)]} for n in numbers)
    return [Record(json.dumps(document).encode(), partition=partition) for document in documents]


def spread(numbers, partitions):
    return [record._replace(partition=n % partitions) for n, record in enumerate(posts(numbers))]


class Process:
    def __init__(self, command, log, env=None, cwd=ROOT):
        self._log = log
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MOTAMOT_")}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=inherited | {"OMP_NUM_THREADS": "1"} | (env or {}),
            )

    @property
    def log(self):
        return self._log.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    def until(self, condition, what):
        def met():
            running, value = self.running, condition()
            assert value or running, f"it exited while waiting for {what}:\n{self.log}"
            return value

        try:
            return wait_for(met, what)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.log}") from None

    def logged(self, pattern):
        return self.until(lambda: re.search(pattern, self.log), f"the log to say {pattern}")

    def wait(self):
        self.until(lambda: not self.running, "the process to end")
        return self.process.returncode

    def succeeds(self):
        assert self.wait() == 0, self.log
        assert "Traceback" not in self.log
        return self.log

    def fails(self, status=1):
        """Its one line of error."""
        assert self.wait() == status, self.log
        assert "Traceback" not in self.log
        (line,) = re.findall(r"^error: .*", self.log, re.MULTILINE)
        return line

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.succeeds()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def owned(self):
        """The partitions' numbers."""
        lines = re.findall(r"Owning partitions \[(.*?)\]", self.log) or [""]
        return set(map(int, re.findall(r":(\d+)", lines[-1])))

    @property
    def url(self):
        return self.logged(r"http://127\.0\.0\.1:\d+")[0]

    def status(self, path):
        try:
            with urllib.request.urlopen(self.url + path) as answer:
                return answer.status
        except urllib.error.HTTPError as error:
            with error:
                return error.code

    def samples(self, metric):
        with urllib.request.urlopen(self.url + "/metrics") as answer:
            families = text_string_to_metric_families(answer.read().decode())
        return [s for family in families for s in family.samples if s.name == metric]

    def total(self, metric, **labels):
        return sum(s.value for s in self.samples(metric) if labels.items() <= s.labels.items())

    def megabytes(self):
        """The most memory that it has held."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000


class Line:
    """An input, an output and a dead-letter topic, and the processes started on them."""

    def __init__(self, topics, client, folder):
        self.topics, self.client, self.folder = topics, client, folder
        self.group = f"test-{uuid.uuid4().hex[:8]}"
        self.input, self.output, self.dead = (f"{self.group}.{n}" for n in ("in", "out", "dead"))
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()

    def create(self, partitions=1, *, input=None, output=None, dead=None):
        """The keywords are each topic's settings."""
        self.topics.create(partitions, input, name=self.input)
        self.topics.create(partitions, output, name=self.output)
        self.topics.create(1, dead, name=self.dead)
        return self

    def command(self, *arguments, program=(sys.executable, "-m", "motamot"), env=None, cwd=ROOT):
        variables = {
            "MOTAMOT_BOOTSTRAP_SERVERS": self.topics.servers,
            "MOTAMOT_CLIENT": self.client,
            "MOTAMOT_GROUP_ID": self.group,
            "MOTAMOT_INPUT_TOPIC": self.input,
            "MOTAMOT_OUTPUT_TOPIC": self.output,
            "MOTAMOT_DEAD_LETTER_TOPIC": self.dead,
            "MOTAMOT_METRICS_PORT": "0",
            "MOTAMOT_SESSION_TIMEOUT": "6",
            "MOTAMOT_CONNECT_TIMEOUT": "60",
        }
        log = self.folder / f"{self.group}-{len(self.processes)}.log"
        self.processes.append(Process([*program, *arguments], log, variables | (env or {}), cwd))
        return self.processes[-1]

    def start(self, *flags, fault=None, **options):
        """A worker. `fault` names a misbehaviour from tests/service/saboteur.py."""
        if fault:
            options["program"] = sys.executable, "-m", "tests.service.saboteur", fault, self.folder
        return self.command("run", *flags, **options)

    def drain(self, *flags, **options):
        """Run a worker to the end of the input, and return its log."""
        return self.start("--stop-at-end", *flags, **options).succeeds()

    def send(self, records, config=None):
        self.topics.send(self.input, records, config)

    def results(self, topic=None):
        return [json.loads(record.value) for record in self.topics.scan(topic or self.output)]

    def ids(self, topic=None):
        return sorted(int(result["id"]) for result in self.results(topic))

    def letters(self):
        return self.topics.read(self.dead)

    def dead_letters(self):
        records = (RawRecord(each.key, each.value, each.headers) for each in self.letters())
        return list(map(dead_letters.decode, records))

    def committed(self):
        return self.topics.committed(self.group, self.input)

    def caught_up(self, topic=None):
        ends = self.topics.ends(topic or self.input)
        committed = self.topics.committed(self.group, topic or self.input)
        return committed == {partition: end for partition, end in ends.items() if end}
