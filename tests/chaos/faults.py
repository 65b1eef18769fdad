"""Feeds numbered posts to workers on three brokers, while faults strike in a seeded order."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice

from tests.chaos.audit import audit_line
from tests.chaos.fleet import FEED_SECONDS, Fleet
from tests.kafka.broker import Cluster
from tests.kafka.topics import Topics
from tests.kafka.waiting import wait_for
from tests.service.workers import Line

WORKER_FAULTS = ("kill_worker", "freeze_worker", "add_worker", "remove_worker")
# The first six hold every kind. Brokers fail less often, since each restart takes a while.
ROUND = (
    *(*WORKER_FAULTS, "kill_broker", "restart_brokers"),
    *(*WORKER_FAULTS, "kill_worker", "freeze_worker", "kill_broker"),
    *("kill_worker", "freeze_worker"),
)
QUICK_FAILOVER = {"broker.session.timeout.ms": 5000, "broker.heartbeat.interval.ms": 1000}


def schedule(count, seed):
    faults = list(islice(cycle(ROUND), count))
    random.Random(seed).shuffle(faults)
    # Taking these in turn keeps a fleet at three or four workers.
    scaling = cycle(WORKER_FAULTS[2:])
    return [next(scaling) if fault in WORKER_FAULTS[2:] else fault for fault in faults]


def run_faults(kinds, *, posts, faults, seed, folder, saboteur=None, say=print):
    """The audit's findings for each (client, delivery). Each has its own topics and `posts`."""
    chance = random.Random(seed)
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(2 * len(kinds)))
        cluster = stack.enter_context(Cluster(3, settings=QUICK_FAILOVER))
        fleets = []
        for client, delivery in kinds:
            topics = stack.enter_context(closing(Topics(cluster.servers)))
            line = stack.enter_context(Line(topics, client, folder))
            fleets.append(Fleet(line, delivery, seed, saboteur))
        for fleet in fleets:
            wait_for(lambda c=fleet: all(w.owned() for w in c.workers.values()), "workers", 400)

        for step, fault in enumerate(schedule(faults, seed)):
            say(f"{step + 1:>3} of {faults}: {fault.replace('_', ' ')}")
            feeds = [pool.submit(fleet.feed, posts * (step + 1) // faults) for fleet in fleets]
            time.sleep(chance.uniform(0.3, 0.9) * FEED_SECONDS)
            if fault in WORKER_FAULTS:
                list(pool.map(lambda fleet, fault=fault: getattr(fleet, fault)(), fleets))
            else:
                _fail_brokers(cluster, fault, chance, fleets)
            for fleet, feed in zip(fleets, feeds, strict=True):
                feed.result()
                # Only up to the step before, so that one fault can land in another's recovery.
                fleet.wait_until_committed(posts * step // faults)

        for fleet in fleets:
            fleet.wait_until_committed(posts)
            for worker in fleet.workers.values():
                worker.stop()
        say("Auditing")
        return {kind: _audit(fleet) for kind, fleet in zip(kinds, fleets, strict=True)}


def _fail_brokers(cluster, fault, chance, fleets):
    if fault == "restart_brokers":
        cluster.kill()
    else:
        chance.choice(cluster.nodes).kill()
        topics = Topics(cluster.servers)
        wait_for(lambda: len(topics.admin.list_topics().brokers) < 3, "new leaders", 400)
    cluster.start()
    topics = Topics(cluster.servers)

    def in_sync():
        described = topics.admin.list_topics().topics.values()
        return all(len(p.isrs) == 3 for topic in described for p in topic.partitions.values())

    # Kafka's own promise holds only while a majority has every record.
    wait_for(in_sync, "the replicas to catch up", 400)
    for fleet in fleets:
        fleet.line.topics.reconnect()


def _audit(fleet):
    line = fleet.line
    # A killed worker's transaction hides all that follows it, until the broker aborts it.
    for topic in (line.output, line.dead, fleet.routed):
        wait_for(lambda t=topic: line.topics.is_settled(t), "open transactions to end", 400)
    return audit_line(line, fleet.inputs, fleet.routed)
