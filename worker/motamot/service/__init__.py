"""The consume, label, publish, commit loop."""
