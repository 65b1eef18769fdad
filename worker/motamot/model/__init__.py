"""Bundles, and the classifier that serves them."""
