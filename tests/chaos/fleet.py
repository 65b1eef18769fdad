"""The workers of one client and one delivery, their feed, and the faults that strike them."""

import json
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from tests.kafka.topics import Record
from tests.kafka.waiting import wait_for
from tests.service.workers import TEXTS

WORKERS, PARTITIONS, KEYS = 3, 6, 1000
SECOND_PARTITIONS = 3
BAD = (b'{"id":"%d","text":"cut o', b"\xff\xfe %d", b'{"words":"post %d"}')
FEED_SECONDS, FEED_STEPS = 2.0, 20
TIMEOUT = 400

_TEXTS = [json.dumps(text, ensure_ascii=False).encode() for text in TEXTS]


def record(number):
    """Every hundredth is bad."""
    key = b"user-%d" % (number * 7919 // 100 % KEYS)
    if number % 100 == 99:
        return Record(BAD[number % len(BAD)] % number, key)
    return Record(b'{"id":"%d","text":%s}' % (number, _TEXTS[number % len(_TEXTS)]), key)


def in_second_topic(record):
    """A third of the keys. Each key stays in one topic, so that it has an order."""
    return int(record.key.removeprefix(b"user-")) % 3 == 0


class Fleet:
    def __init__(self, line, delivery, seed, fault=None):
        self.line, self.delivery = line.create(PARTITIONS), delivery
        self.inputs = line.input, line.topics.create(SECOND_PARTITIONS, name=line.input + "2")
        self.routed = line.topics.create(2, name=line.output + ".negative")
        self.workers = {}
        self._fault = fault
        self._random = random.Random(seed)
        self._started = self._fed = 0
        for _ in range(WORKERS):
            self.add_worker()

    def feed(self, until):
        """Spread over FEED_SECONDS, so that a fault finds every worker at work."""

        def paced(records):
            for count, each in enumerate(records):
                if count % (len(records) // FEED_STEPS + 1) == 0:
                    time.sleep(FEED_SECONDS / FEED_STEPS)
                yield each

        def send(topic):
            second = topic != self.line.input
            share = [each for each in records if in_second_topic(each) == second]
            self.line.topics.send(topic, paced(share), {"linger.ms": 50})

        records = list(map(record, range(self._fed, until)))
        with ThreadPoolExecutor() as pool:
            list(pool.map(send, self.inputs))
        self._fed = until

    def committed(self):
        for name, worker in self.workers.items():
            assert worker.running, f"{name} exited by itself:\n{worker.log[-3000:]}"
        line = self.line
        return sum(sum(line.topics.committed(line.group, each).values()) for each in self.inputs)

    def wait_until_committed(self, records):
        what = f"{self.line.group} ({self.line.client}, {self.delivery}) to commit {records:,}"
        wait_for(lambda: self.committed() >= records, what, TIMEOUT)

    def add_worker(self):
        self._started += 1
        name = f"worker-{self._started}"
        dot = "." if self.line.client == "librdkafka" else "_"
        self.workers[name] = self.line.start(
            *("--delivery", self.delivery, "--session-timeout", "5", "--shutdown-grace", "120"),
            # A worker may be starting just as every broker is restarted.
            *("--connect-timeout", str(TIMEOUT)),
            *("--input-topic", ",".join(self.inputs), "--route", f"{self.routed}:label=negative"),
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
        wait_for(lambda: name not in members(self.line.group), "its session to end", TIMEOUT)
        if self._random.random() < 0.5:
            # It wakes to find that others have done, and committed, the batch in its hands.
            ends = map(self.line.topics.ends, self.inputs)
            self.wait_until_committed(sum(sum(each.values()) for each in ends))
        process.send_signal(signal.SIGCONT)

    def _victim(self):
        def owners():
            return [name for name, worker in self.workers.items() if worker.owned()]

        share = self._random.random()
        names = wait_for(owners, "a worker with partitions", TIMEOUT)
        return names[int(share * len(names))]
