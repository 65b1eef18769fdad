"""kafka-python."""

from motamot.kafka.kafka_python import patches  # noqa: F401
from motamot.kafka.kafka_python.admin import Admin
from motamot.kafka.kafka_python.consumer import Consumer
from motamot.kafka.kafka_python.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
