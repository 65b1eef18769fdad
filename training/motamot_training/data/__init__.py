"""Datasets, vocabularies, lexicons and word lists."""
