"""What the parts of a run share: the options, the posts and the broker."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchmarks.peer_models import fasttext_model
from benchmarks.workloads import Posts
from tests.kafka.broker import FAST_JVM, Cluster
from tests.kafka.topics import Topics


@dataclass
class Bench:
    data: Path
    folder: Path
    quix_python: Path
    accurate: str
    checkout: Path | None
    passes: int
    scale: float
    cleanup: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def posts(self) -> Posts:
        return Posts(self.data)

    @cached_property
    def cluster(self) -> Cluster:
        cluster = Cluster(jvm=FAST_JVM, settings={"log.segment.delete.delay.ms": 0})
        return self.cleanup.enter_context(cluster)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.cluster.servers)

    def fasttext(self, kind: str) -> Path:
        return fasttext_model(kind, self.data, self.folder)

    def scaled(self, posts: int) -> int:
        return max(1, round(posts * self.scale))
