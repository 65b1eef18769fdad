"""The figures that both clients are set to, each under its own names."""

from motamot.kafka.broker import Group

CLIENT_ID = "motamot"
FETCH_BYTES = 4 * 2**20
# The broker decides what is too large: a record over its limit may still fit once compressed.
RECORD_BYTES = 64 * 2**20
WRITE_BYTES = 512 * 2**10
# Every write ends in a flush, so lingering only saves wake-ups and never delays a record.
LINGER_MS = 200
# The most that librdkafka unpacks of a zstd batch.
UNPACKED_BYTES = 100_000_000
RECONNECT_MS = 1000
# How soon a consumer finds a new partition.
METADATA_MS = 5000
ADMIN_SECONDS = 10
COMMIT_SECONDS = 10
CLOSE_SECONDS = 2
# After an outage a producer can stay stuck for good, where a new one would work.
WRITE_SECONDS = 30
# Readers of the output wait this long behind the transaction of a worker that was killed.
TRANSACTION_MS = 20_000
# Each transaction is first turned away while the one before it is being closed.
TRANSACTION_RETRY_MS = 10


def heartbeat_ms(group: Group) -> int:
    return round(min(group.session_timeout / 6, 2) * 1000)
