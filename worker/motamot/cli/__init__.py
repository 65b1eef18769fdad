"""Thin commands, each loaded by name when it is called."""
