"""Evaluations of models and reports of results, with the tables and charts that both use."""
