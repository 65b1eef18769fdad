"""The systems' names, apart from the systems, so that `compare --help` does not wait for torch."""

from typing import Literal

SystemName = Literal[
    "majority",
    "naive-bayes",
    "naive-bayes-negation",
    "svm",
    "svm-negation",
    "dbn",
    "paper-cnn",
    "paper-cnn-tags",
    "default",
]
