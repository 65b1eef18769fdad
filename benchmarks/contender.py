"""A process that labels one topic into another, on topics of its own."""

import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

from benchmarks.processes import MOTAMOT, Process
from benchmarks.workloads import Records
from tests.kafka.topics import Topics

PARTITIONS = 6
# The broker's own clock then says when each record arrived, and nothing need watch the topics.
_TOPIC = {"message.timestamp.type": "LogAppendTime", "file.delete.delay.ms": "0"}
_PATIENCE_SECONDS = 600

Command = Callable[["Contender"], Sequence[object]]


def worker(*options: object) -> Command:
    return lambda it: [
        *(*MOTAMOT, "run", "--bootstrap-servers", it.topics.servers, "--group-id", it.group),
        *("--input-topic", ",".join(it.sources), "--output-topic", it.target),
        *("--dead-letter-topic", it.dead, "--metrics-port", 0, *options),
    ]


def peer(module: str, *model: object, python: Path | str = sys.executable) -> Command:
    program = python, "-m", f"benchmarks.peers.{module}"
    return lambda it: [*program, it.topics.servers, it.group, *it.sources, it.target, *model]


class Contender:
    def __init__(self, topics: Topics, command: Command, inputs: int = 1) -> None:
        self.topics = topics
        self.group = f"bench-{uuid.uuid4().hex[:10]}"
        self.sources = [topics.create(PARTITIONS, _TOPIC) for _ in range(inputs)]
        self.target, self.dead = topics.create(PARTITIONS, _TOPIC), topics.create(1)
        self.producer = topics.producer({"linger.ms": 5, "queue.buffering.max.messages": 0})
        self.producer.list_topics(self.target)
        self.sent = 0
        self.process = Process(command(self))

    def close(self) -> None:
        self.process.close()
        deletions = self.topics.admin.delete_topics([*self.sources, self.target, self.dead])
        for deletion in deletions.values():
            deletion.result()

    def send(self, records: Records) -> None:
        for source, (key, value) in zip(cycle(self.sources), records):
            self.producer.produce(source, value, key)
        self.producer.flush()
        self.sent += len(records)

    def work_off(self, records: Records) -> float:
        """CPU microseconds a post, for a backlog that is built while the process is frozen."""
        with self.process.frozen():
            self.send(records)
            before = self.process.cpu_seconds()
        self.wait_until_committed()
        seconds = self.process.cpu_seconds() - before
        if self.stored(self.target) < self.sent or self.stored(self.dead):
            raise RuntimeError("a contender committed posts that have no result")
        return seconds / len(records) * 1e6

    def stored(self, topic: str) -> int:
        return sum(self.topics.ends(topic).values())

    def wait_until_committed(self, all_but: int = 0) -> None:
        for _ in self._waiting():
            commits = (self.topics.committed(self.group, source) for source in self.sources)
            if sum(sum(each.values()) for each in commits) >= self.sent - all_but:
                return

    def _waiting(self) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self.process.check_alive()
            yield
            time.sleep(0.05)
        raise TimeoutError("a contender did not commit its backlog")
