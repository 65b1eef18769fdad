"""kafka-python."""

from worker.stream.clients.kafka_python.admin import Admin
from worker.stream.clients.kafka_python.consumer import Consumer
from worker.stream.clients.kafka_python.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
