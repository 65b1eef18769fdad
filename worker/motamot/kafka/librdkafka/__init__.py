"""librdkafka, through confluent-kafka."""

from motamot.kafka.librdkafka.admin import Admin
from motamot.kafka.librdkafka.consumer import Consumer
from motamot.kafka.librdkafka.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
