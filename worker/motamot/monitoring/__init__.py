"""Metrics, health checks, drift and logs."""
