"""What the parts of a run share: the posts, the broker and the contenders' commands."""

import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from benchmarks.peer_models import fasttext_model, paper_models
from benchmarks.processes import CORES, MOTAMOT, Process
from benchmarks.workloads import Workload, load_workloads
from tests.kafka.broker import FAST_JVM, Cluster
from tests.kafka.topics import Topics

PARTITIONS = 6
# The broker's own clock then says when each record arrived, and nothing need watch the topics.
_TOPIC = {"message.timestamp.type": "LogAppendTime", "file.delete.delay.ms": "0"}
_PATIENCE_SECONDS = 180


@dataclass
class Bench:
    data: Path
    folder: Path
    quix_python: Path
    passes: int
    soak_posts: int
    label_rows: int
    cleanup: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        return load_workloads(self.data)

    @cached_property
    def cluster(self) -> Cluster:
        cluster = Cluster(jvm=FAST_JVM, settings={"log.segment.delete.delay.ms": 0})
        return self.cleanup.enter_context(cluster)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.cluster.servers)

    def fasttext(self, kind: str) -> Path:
        return fasttext_model(kind, self.data, self.folder)

    def command(self, contender: str, line: "Line") -> list[object]:
        """A contender's name is a program, then its client or model, then any delivery."""
        servers = self.topics.servers
        arguments = [servers, line.group, line.source, line.target]
        match contender.split():
            case ["motamot", client, *delivery]:
                return [
                    *(*MOTAMOT, "run", "--client", client, "--bootstrap-servers", servers),
                    *("--group-id", line.group, "--input-topic", line.source),
                    *("--output-topic", line.target, "--dead-letter-topic", line.dead),
                    *("--metrics-port", 0, "--delivery", *(delivery or ["at-least-once"])),
                ]
            case ["quix", kind]:
                peer = [self.quix_python, "-m", "benchmarks.peers.quix"]
                return [*peer, *arguments, self.fasttext(kind)]
            case ["loop", kind]:
                return [*_peer("librdkafka"), *arguments, self.fasttext(kind)]
            case ["copy", client]:
                return [*_peer(client), *arguments]
            case ["papers"]:
                return [*_peer("kafka-python"), *arguments, paper_models(self.data, self.folder)]
        raise ValueError(f"no contender is called {contender!r}")

    @contextmanager
    def running(
        self, contender: str, workers: int = 1, options: Sequence[str] = ()
    ) -> Iterator["Line"]:
        """Fresh processes on fresh topics, past their start-up and their first batches."""
        with closing(Line(self.topics)) as line:
            for number in range(workers):
                core = CORES[-1 - number % len(CORES)]
                line.processes.append(Process([*self.command(contender, line), *options], core))
            line.wait_for_members()
            line.work_off(
                self.workloads["warm-up"].records[: 200 if contender == "papers" else None]
            )
            yield line


def _peer(client: str) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.peers.{client.replace('-', '_')}_loop"]


class Line:
    """An input topic, the processes that read it, and their output topic."""

    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        self.group = f"bench-{uuid.uuid4().hex[:10]}"
        self.source, self.target = (topics.create(PARTITIONS, _TOPIC) for _ in range(2))
        self.dead = topics.create(1)
        self.processes: list[Process] = []
        self.producer = topics.producer({"linger.ms": 5, "queue.buffering.max.messages": 0})
        self.producer.list_topics(self.source)
        self.sent = 0

    def close(self) -> None:
        for process in self.processes:
            process.close()
        for deletion in self.topics.admin.delete_topics(
            [self.source, self.target, self.dead]
        ).values():
            deletion.result()

    def cpu_seconds(self) -> float:
        return sum(process.cpu_seconds() for process in self.processes)

    def send(self, records: Sequence[tuple[bytes, bytes]]) -> None:
        for key, value in records:
            self.producer.produce(self.source, value, key)
        self.producer.flush()
        self.sent += len(records)

    def work_off(self, records: Sequence[tuple[bytes, bytes]]) -> dict[str, float]:
        """Build a backlog while the processes are frozen, then time them until it is committed."""
        with ExitStack() as stack:
            for process in self.processes:
                stack.enter_context(process.frozen())
            self.send(records)
            cpu_seconds, start = self.cpu_seconds(), time.time()
        self.wait_until_committed()
        cpu_seconds = self.cpu_seconds() - cpu_seconds
        if sum(self.topics.ends(self.target).values()) < self.sent or any(
            self.topics.ends(self.dead).values()
        ):
            raise RuntimeError("a contender committed posts that have no result")
        return {
            "microseconds": cpu_seconds / len(records) * 1e6,
            "posts_a_second": len(records) / (self._last_write() - start),
        }

    def wait_until_committed(self, all_but: int = 0) -> None:
        for _ in self._waiting("its commits"):
            if sum(self.topics.committed(self.group, self.source).values()) >= self.sent - all_but:
                return

    def wait_for_members(self) -> None:
        for _ in self._waiting("its partitions"):
            answer = self.topics.admin.describe_consumer_groups([self.group])[self.group]
            members = [] if answer.exception() else answer.result().members
            shares = [len(member.assignment.topic_partitions) for member in members]
            if shares == [PARTITIONS // len(self.processes)] * len(self.processes):
                return

    def _waiting(self, what: str) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            for process in self.processes:
                process.check_alive()
            yield
            time.sleep(0.02)
        raise TimeoutError(f"a contender did not get to {what}")

    def _last_write(self) -> float:
        newest = OffsetSpec.max_timestamp()
        wanted = {TopicPartition(self.target, number): newest for number in range(PARTITIONS)}
        answers = self.topics.admin.list_offsets(wanted).values()
        return max(answer.result().timestamp for answer in answers) / 1000
