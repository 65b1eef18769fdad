"""Times one call, in a process of its own: `python -m benchmarks.in_process WHAT [ARGUMENT]`.

It reads {name: [inputs, how many to a call]}, and prints each name's CPU microseconds an input.
The first is a warm-up.
"""

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time

from benchmarks.peers.records import prepared

Call = Callable[[list[str]], object]


def classify(checkout: str | None = None) -> Call:
    package = "motamot"
    if checkout:
        source = Path(checkout, "worker")
        # In the first release, that folder is the package itself.
        package = package if (source / package / "__init__.py").exists() else source.name
        sys.path[:0] = [str(source), checkout]
    return importlib.import_module(package).Classifier.load().classify


def fasttext(model: str) -> Call:
    from fasttext import load_model

    predict = load_model(model).f.predict
    return lambda texts: [predict(prepared(text) + "\n", 1, 0.0, "strict") for text in texts]


def train(out: str) -> Call:
    """Takes files instead of texts."""
    from motamot_training.cli.train import command

    return lambda files: command([*files, "--out", out, "--epochs", "2"], standalone_mode=False)


def main(what: str, *arguments: str) -> None:
    call = {"classify": classify, "fasttext": fasttext, "train": train}[what](*arguments)
    costs = {}
    for name, (inputs, size) in json.load(sys.stdin.buffer).items():
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        start = process_time()
        for batch in batches:
            call(batch)
        costs[name] = (process_time() - start) / len(inputs) * 1e6
    print(json.dumps(dict(list(costs.items())[1:])))


if __name__ == "__main__":
    main(*sys.argv[1:])
