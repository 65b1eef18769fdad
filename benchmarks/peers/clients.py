"""Client settings for the peers: at least once, and tuned for throughput as the worker's are."""

BATCH = 8_000

LIBRDKAFKA_CONSUMER = {
    "isolation.level": "read_committed",
    "fetch.max.bytes": 4 << 20,
    "fetch.queue.backoff.ms": 10,
    "queued.min.messages": 20_000,
    "queued.max.messages.kbytes": 12 << 10,
    "socket.nagle.disable": True,
}
LIBRDKAFKA_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 200,
    "socket.nagle.disable": True,
}
KAFKA_PYTHON_CONSUMER = {
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
    "isolation_level": "read_committed",
    "fetch_max_bytes": 8 << 20,
    "max_partition_fetch_bytes": 8 << 20,
    "max_poll_records": BATCH,
    "metrics_enabled": False,
}
KAFKA_PYTHON_PRODUCER = {
    "acks": "all",
    "enable_idempotence": True,
    "batch_size": 512 * 1024,
    "linger_ms": 200,
    "metrics_enabled": False,
}
