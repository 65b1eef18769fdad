"""Writes and reads topics with a bare client, sharing no code with the worker."""

import logging
import uuid
from typing import NamedTuple

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)
from kafka import KafkaAdminClient, errors

from tests.kafka.waiting import wait_for

TIMEOUT = 240


class Record(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    headers: list | None = None
    partition: int = -1
    offset: int = -1
    timestamp: int = 0


class Topics:
    def __init__(self, servers):
        self.servers = servers
        self.config = {
            "bootstrap.servers": servers,
            "reconnect.backoff.max.ms": 500,
            "metadata.recovery.strategy": "none",
            "logger": logging.getLogger(__name__),
            "log_level": 0,
        }
        self._groups = None
        self.reconnect()

    def close(self):
        """Otherwise its clients go on calling a broker that has been stopped."""
        self._drop_groups_client()
        self.admin = None

    def _drop_groups_client(self):
        if self._groups:
            self._groups.close()
        self._groups = None

    def reconnect(self):
        """Forget the leaders, which a restart of the brokers changes."""
        self.admin = AdminClient(self.config)

    def create(self, partitions=1, config=None, *, name=None):
        """Make a topic, wait until it takes requests, and return its name."""
        name = name or f"topic-{uuid.uuid4().hex[:10]}"
        topic = NewTopic(name, partitions, config=config or {})
        self.admin.create_topics([topic])[name].result()
        self.ends(name)
        return name

    def configure(self, topic, key, value):
        entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()
        wait_for(
            lambda: self.admin.describe_configs([resource])[resource].result()[key].value == value,
            f"{key} to change",
        )

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in self.names(), f"{topic} to go")

    def add_partitions(self, topic, total):
        self.admin.create_partitions([NewPartitions(topic, total)])[topic].result()
        wait_for(lambda: len(self.ends(topic)) == total, "the new partitions")

    def delete_records(self, topic, before):
        places = [TopicPartition(topic, *place) for place in before.items()]
        for answer in self.admin.delete_records(places).values():
            answer.result()

    def members(self, group):
        """Their client ids."""

        def question(admin):
            found = admin.describe_groups([group])[group]
            if found["error"]:
                raise errors.KafkaError(found["error"])
            return found

        return [member["client_id"] for member in self._ask_coordinator(question)["members"]]

    def _ask_coordinator(self, question):
        """Through kafka-python: librdkafka's admin can crash when a coordinator moves."""

        def answered():
            try:
                self._groups = self._groups or KafkaAdminClient(
                    bootstrap_servers=self.servers, request_timeout_ms=10_000
                )
                return question(self._groups)
            except errors.KafkaError:
                self._drop_groups_client()

        return wait_for(answered, "the group's coordinator", TIMEOUT)

    def names(self):
        return set(self.admin.list_topics(timeout=TIMEOUT).topics)

    def partitions(self, topic):
        # Asking for one topic by name would create it.
        found = self.admin.list_topics(timeout=TIMEOUT).topics.get(topic)
        return sorted(found.partitions) if found else []

    def ends(self, topic, isolation=IsolationLevel.READ_UNCOMMITTED):
        def answered():
            wanted = {TopicPartition(topic, n): OffsetSpec.latest() for n in self.partitions(topic)}
            options = {"isolation_level": isolation, "request_timeout": 10}
            answers = self.admin.list_offsets(wanted, **options) if wanted else {}
            if [answer for answer in answers.values() if answer.exception()]:
                return self.reconnect()
            return {place.partition: answer.result().offset for place, answer in answers.items()}

        return wait_for(answered, f"the leaders of {topic}", TIMEOUT)

    def is_settled(self, topic):
        """No transaction is open on it."""
        return self.ends(topic, IsolationLevel.READ_COMMITTED) == self.ends(topic)

    def commits(self, group, topic):
        found = self._ask_coordinator(lambda admin: admin.list_group_offsets(group))[group]
        return {key.partition: at.offset for key, at in found.items() if key.topic == topic}

    def committed(self, group, topic):
        """Leaves out the partitions that are committed at zero."""
        return {key: offset for key, offset in self.commits(group, topic).items() if offset}

    def producer(self, config=None):
        safe = {"enable.idempotence": True, "partitioner": "murmur2_random"}
        return Producer({**self.config, **safe, "message.max.bytes": 2**26, **(config or {})})

    def send(self, topic, records, config=None):
        """Store `records`, each a Record or just a value."""
        failures = []

        def note(error, _):
            failures.append(error)

        reports = {"on_delivery": note, "delivery.report.only.error": True}
        producer = self.producer({**reports, **(config or {})})
        # Otherwise the first write waits a second for the producer's id.
        producer.list_topics(topic, timeout=TIMEOUT)
        for number, record in enumerate(records, 1):
            value, key, headers, partition, _, timestamp = (
                record if isinstance(record, Record) else Record(record)
            )
            producer.produce(topic, value, key, partition, timestamp=timestamp, headers=headers)
            if number % 50_000 == 0:
                producer.flush(TIMEOUT)
        assert producer.flush(TIMEOUT) == 0
        assert not failures, failures[0]

    def scan(self, topic):
        """Yield every committed record that the topic holds now, in order within a partition."""
        unread = set(self.partitions(topic))
        reading = {
            "group.id": "never-joined",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 10,
            "fetch.queue.backoff.ms": 10,
        }
        consumer = Consumer({**self.config, **reading})
        try:
            consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in unread])
            while unread:
                m = consumer.poll(TIMEOUT)
                assert m is not None, f"{topic} did not answer"
                if not m.error():
                    place = m.partition(), m.offset(), m.timestamp()[1]
                    yield Record(m.value(), m.key(), m.headers(), *place)
                elif m.error().code() == KafkaError._PARTITION_EOF:
                    unread.discard(m.partition())
                else:
                    raise KafkaException(m.error())
        finally:
            consumer.close()

    def read(self, topic):
        return list(self.scan(topic))
