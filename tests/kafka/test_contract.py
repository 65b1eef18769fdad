"""The promises of worker/motamot/kafka/broker.py, which both clients must keep on Apache Kafka."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from motamot.kafka.batch import BATCH_BYTES, Batch
from motamot.kafka.broker import (
    EARLIEST,
    HIGH_WATERMARK,
    LATEST,
    CommittedOffset,
    Group,
    TopicPartition,
)
from motamot.kafka.cluster import Cluster
from motamot.kafka.connection import ConnectionSettings
from motamot.kafka.failures import Rebalanced, RetriableError, TooLarge
from motamot.kafka.reader import follow, read_range
from tests.kafka.topics import Record
from tests.kafka.waiting import wait_for


@pytest.fixture
def connection(kafka, client):
    return ConnectionSettings(bootstrap_servers=kafka.servers, client=client, connect_timeout=60)


@pytest.fixture
def cluster(connection):
    with Cluster(connection) as cluster:
        yield cluster


@pytest.fixture
def keep():
    with ExitStack() as stack:
        yield lambda client: stack.enter_context(closing(client))


@pytest.fixture
def group():
    return Group(uuid.uuid4().hex, session_timeout=6)


def of(topic, by_number):
    return {TopicPartition(topic, number): value for number, value in by_number.items()}


def offsets(cluster, topic, numbers, when):
    with cluster.admin() as admin:
        found = admin.offsets([TopicPartition(topic, number) for number in numbers], when)
    return {key.partition: offset for key, offset in found.items()}


class Owner(set):
    """A listener that is the set of partitions owned."""

    assigned, revoked = set.update, set.difference_update

    def revoking(self):
        pass


def take(consumer, count):
    records = []

    def enough():
        records.extend(consumer.take(count - len(records), 0.2))
        return len(records) == count

    wait_for(enough, f"{count} records")
    return records


def test_a_topic_is_described_and_made_only_on_request(cluster, topics):
    name = uuid.uuid4().hex
    assert cluster.describe(name) is None
    assert name not in topics.names()
    cluster.ask(lambda admin: admin.create(name, 3))
    cluster.ask(lambda admin: admin.create(name, 5))
    found = wait_for(lambda: cluster.describe(name), "the topic")
    assert found.partitions == [(name, 0), (name, 1), (name, 2)]
    assert found.rights >= {"READ", "WRITE"}
    small = topics.create(1, {"max.message.bytes": "1234", "cleanup.policy": "compact,delete"})
    assert cluster.limits(small) == (1234, True)


def test_both_clients_give_a_topic_the_same_id(kafka, topics):
    names, ids = [topics.create() for _ in range(4)], []
    for client in ("kafka-python", "librdkafka"):
        with Cluster(ConnectionSettings(bootstrap_servers=kafka.servers, client=client)) as cluster:
            ids.append([cluster.describe(name).id for name in names])
    assert ids[0] == ids[1]
    assert len(set(ids[0])) == 4


def test_offsets_are_found_at_both_ends_and_by_time(cluster, topics):
    topic = topics.create(2, {"retention.ms": "-1"})
    topics.send(topic, [Record(b"x", partition=0, timestamp=time) for time in (10, 20, 30)])
    topics.delete_records(topic, {0: 1})
    assert offsets(cluster, topic, [0, 1], EARLIEST) == {0: 1, 1: 0}
    assert offsets(cluster, topic, [0, 1], LATEST) == {0: 3, 1: 0}
    assert offsets(cluster, topic, [0, 1], 25) == {0: 2, 1: -1}
    assert offsets(cluster, topic, [], LATEST) == {}


def test_what_is_stored_is_read_back_in_order(cluster, topics, keep):
    topic = topics.create()
    headers = [[("a", b"1"), ("a", b"2")], None, None]
    keep(cluster.producer()).store(topic, [b"k", "চাবি", None], [b"0", None, b"2"], headers)
    consumer = keep(cluster.consumer([topic]))
    consumer.assign(of(topic, {0: 0}))
    read, records = consumer.accessors, take(consumer, 3)
    assert list(map(read.key, records)) == [b"k", "চাবি".encode(), None]
    assert list(map(read.value, records)) == [b"0", None, b"2"]
    assert [pairs or None for pairs in consumer.headers(records)] == headers
    assert [(read.partition(r), read.offset(r)) for r in records] == [(0, 0), (0, 1), (0, 2)]
    assert list(map(read.timestamp, records)) == [r.timestamp for r in topics.read(topic)]

    consumer.seek(of(topic, {0: 1}))
    assert list(map(read.offset, take(consumer, 2))) == [1, 2]


def test_keys_go_to_the_partitions_that_java_clients_choose(cluster, topics, keep):
    ours, theirs = topics.create(7), topics.create(7)
    keys = [b"\xff" * n + str(n).encode() for n in range(60)] + ["চাবি".encode(), b""]
    keep(cluster.producer()).store(ours, keys, keys)
    topics.send(theirs, [Record(key, key) for key in keys])
    ours, theirs = ({r.value: r.partition for r in topics.scan(t)} for t in (ours, theirs))
    assert ours == theirs


def test_a_refused_write_raises(cluster, topics, keep):
    topic = topics.create(1, {"max.message.bytes": "200"})
    with pytest.raises(TooLarge, match=topic):
        keep(cluster.producer()).store(topic, [None] * 3, [b"a", b"b" * 500, b"c"])


def test_take_waits_only_for_the_first_record(cluster, topics, keep):
    topic = topics.create()
    topics.send(topic, [b"only"])
    consumer = keep(cluster.consumer([topic]))
    consumer.assign(of(topic, {0: 0}))
    # Waiting for more would outlast the limit on a test's time.
    assert len(consumer.take(1000, 3600)) == 1


def test_a_batch_is_bounded_in_bytes(cluster, topics, keep):
    topic = topics.create()
    value = b"x" * 20_000
    topics.send(topic, [value] * 1500, {"compression.type": "zstd"})
    consumer = keep(cluster.consumer([topic]))
    consumer.assign(of(topic, {0: 0}))
    sizes = []
    while sum(sizes) < 1500:
        sizes.append(len(Batch.take(consumer, 4000, 1)))
    assert max(sizes) * len(value) <= BATCH_BYTES


def test_commits_are_stored_with_their_metadata(cluster, topics, keep, group):
    topic = topics.create(3)
    consumer, partitions = (
        keep(cluster.consumer([topic], group)),
        cluster.describe(topic).partitions,
    )
    assert cluster.retrying(lambda: consumer.committed(partitions)) == {}
    commits = of(topic, {0: CommittedOffset(5, "metadata"), 1: CommittedOffset(0)})
    consumer.commit(commits)
    assert consumer.committed(partitions) == commits


def test_a_transaction_shows_all_or_nothing(cluster, topics, keep, group):
    topic = topics.create()
    consumer = keep(cluster.consumer([topic], group))
    with closing(cluster.producer(transactional_id=group.id)) as abandoned:
        abandoned.begin()
        abandoned.store(topic, [None], [b"aborted"])
        assert offsets(cluster, topic, [0], LATEST) == {0: 0}
        assert offsets(cluster, topic, [0], HIGH_WATERMARK) == {0: 1}
    producer = keep(cluster.producer(transactional_id=group.id))
    producer.begin()
    producer.store(topic, [None], [b"kept"])
    producer.commit(of(topic, {0: CommittedOffset(1)}), consumer.membership())

    only = TopicPartition(topic, 0)
    assert consumer.committed([only]) == {only: CommittedOffset(1)}
    consumer.assign(of(topic, {0: 0}))
    assert consumer.accessors.value(take(consumer, 1)[0]) == b"kept"
    wait_for(lambda: consumer.take(1, 0.2) or consumer.passed([only]) == {only: 4}, "the markers")
    assert consumer.passed([only]) == {only: 4}


def test_a_new_producer_fences_the_last_of_its_id(cluster, topics, keep, group):
    topic = topics.create()
    consumer = keep(cluster.consumer([topic], group))
    old = keep(cluster.producer(transactional_id=group.id))
    old.begin()
    old.store(topic, [None], [b"zombie"])
    keep(cluster.producer(transactional_id=group.id))
    with pytest.raises(RetriableError):
        old.commit(of(topic, {0: CommittedOffset(1)}), consumer.membership())
    assert topics.read(topic) == []


def test_members_share_partitions_and_an_old_membership_cannot_commit(cluster, topics, keep, group):
    topic = topics.create(2)
    first, second = (keep(cluster.consumer([topic], group)) for _ in range(2))
    first_owns, second_owns = Owner(), Owner()

    def poll_until(settled, *consumers):
        """A member must be polled without a pause, so each gets a thread."""
        deadline = time.monotonic() + 120

        def poll(consumer):
            while not settled():
                assert time.monotonic() < deadline
                consumer.take(1, 0.3)

        with ThreadPoolExecutor() as pool:
            list(pool.map(poll, consumers))

    assert not first.is_member()
    first.subscribe(first_owns)
    poll_until(lambda: first_owns == {(topic, 0), (topic, 1)}, first)
    assert first.is_member()
    stale = first.membership()
    with pytest.raises(Rebalanced):
        second.commit(of(topic, {0: CommittedOffset(1)}))

    second.subscribe(second_owns)
    poll_until(lambda: len(first_owns) == len(second_owns) == 1, first, second)
    assert first_owns | second_owns == {(topic, 0), (topic, 1)}
    producer = keep(cluster.producer(transactional_id=group.id))
    producer.begin()
    with pytest.raises(Rebalanced):
        producer.commit(of(topic, {0: CommittedOffset(1)}), stale)


def test_a_range_of_times_is_read_to_its_end_and_no_further(connection, topics):
    topic = topics.create(2, {"retention.ms": "-1"})
    topics.send(topic, [Record(b"%d" % n, partition=n % 2, timestamp=n) for n in range(1, 9)])
    for until, expected in ((6, b"345"), (None, b"345678")):
        batches = read_range(connection, topic, 3, until)
        assert b"".join(sorted(value for batch in batches for value in batch.values)) == expected


def test_following_a_topic_makes_no_group(connection, topics):
    topic = topics.create(2)
    topics.send(topic, [b"before"])
    with closing(follow(connection, topic)) as batches:
        assert not next(batches)
        topics.send(topic, [b"after"])
        assert next(filter(None, batches)).values == [b"after"]
    groups = topics.admin.list_consumer_groups().result().valid
    assert not [group for group in groups if "reader" in group.group_id]
