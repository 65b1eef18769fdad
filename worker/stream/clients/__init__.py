"""The two Kafka clients, each behind the interface of `worker.stream.broker`."""
