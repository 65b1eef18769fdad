"""The workers of one client and one delivery, their feed, and what can befall them."""

import json
import random
import signal
import time

from tests.kafka.topics import Record
from tests.kafka.waiting import wait_for
from tests.service.workers import TEXTS

WORKERS, PARTITIONS, KEYS = 3, 6, 1000
BAD = (b'{"id":"%d","text":"cut o', b"\xff\xfe %d", b'{"body":"post %d"}')
FEED_SECONDS, FEED_STEPS = 2.0, 20
PATIENCE = 400

_TEXTS = [json.dumps(text, ensure_ascii=False).encode() for text in TEXTS]


def record(number):
    """Every hundredth is bad."""
    key = b"user-%d" % (number * 7919 // 100 % KEYS)
    if number % 100 == 99:
        return Record(BAD[number % len(BAD)] % number, key)
    return Record(b'{"id":"%d","text":%s}' % (number, _TEXTS[number % len(_TEXTS)]), key)


class Crew:
    def __init__(self, line, delivery, seed, fault=None):
        self.line, self.delivery = line.create(PARTITIONS), delivery
        self.workers = {}
        self._fault = fault
        self._random = random.Random(seed)
        self._hired = self._fed = 0
        for _ in range(WORKERS):
            self.add_worker()

    def feed(self, until):
        """Spread over FEED_SECONDS, so that a fault finds every worker at work."""

        def paced(numbers):
            for count, number in enumerate(numbers):
                if count % (len(numbers) // FEED_STEPS + 1) == 0:
                    time.sleep(FEED_SECONDS / FEED_STEPS)
                yield record(number)

        self.line.send(paced(range(self._fed, until)), {"linger.ms": 50})
        self._fed = until

    def committed(self):
        for name, worker in self.workers.items():
            assert worker.running, f"{name} exited by itself:\n{worker.log[-3000:]}"
        return sum(self.line.committed().values())

    def wait_until_committed(self, records):
        what = f"{self.line.group} ({self.line.client}, {self.delivery}) to commit {records:,}"
        wait_for(lambda: self.committed() >= records, what, PATIENCE)

    def add_worker(self):
        self._hired += 1
        name = f"worker-{self._hired}"
        dot = "." if self.line.client == "librdkafka" else "_"
        self.workers[name] = self.line.start(
            *("--delivery", self.delivery, "--session-timeout", "5", "--shutdown-grace", "120"),
            *("--consumer-config", f"client{dot}id={name}"),
            *("--producer-config", f"transaction{dot}timeout{dot}ms=10000"),
            fault=self._fault,
        )

    def remove_worker(self):
        self.workers.pop(self._victim()).stop()

    def kill_worker(self):
        self.workers.pop(self._victim()).kill()
        self.add_worker()

    def freeze_worker(self):
        name = self._victim()
        process = self.workers[name].process
        process.send_signal(signal.SIGSTOP)
        members = self.line.topics.members
        wait_for(lambda: name not in members(self.line.group), "its session to end", PATIENCE)
        if self._random.random() < 0.5:
            # It wakes to find that others have done, and committed, the batch in its hands.
            self.wait_until_committed(sum(self.line.topics.ends(self.line.input).values()))
        process.send_signal(signal.SIGCONT)

    def _victim(self):
        def owners():
            return [name for name, worker in self.workers.items() if worker.owned()]

        share = self._random.random()
        names = wait_for(owners, "a worker with partitions", PATIENCE)
        return names[int(share * len(names))]
