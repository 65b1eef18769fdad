"""Fits the CNN, the SVM and the language gate."""
