"""librdkafka, through confluent-kafka."""

from worker.stream.clients.librdkafka.admin import Admin
from worker.stream.clients.librdkafka.consumer import Consumer
from worker.stream.clients.librdkafka.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
