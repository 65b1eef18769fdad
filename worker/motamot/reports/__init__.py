"""Evaluations and reports of results, and their charts."""
