"""Motamot beside its peers: `python -m benchmarks --data DIR`."""
