"""The consume, label, publish, commit loop and its two Kafka clients."""
