"""Times one library on lists of texts, in a process of its own.

`python -m benchmarks.in_process WHAT [MODEL]` reads {name: texts} and prints, for each, the CPU
microseconds a post. The first list is a warm-up.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from time import process_time

from benchmarks.peers.records import prepared

BATCH = 2_000

Timer = Callable[[list[str]], dict[str, float]]


def _timed(work: Callable[[list[str]], object]) -> Timer:
    def timer(texts: list[str]) -> dict[str, float]:
        start = process_time()
        work(texts)
        return {"microseconds": (process_time() - start) * 1e6}

    return timer


def classify() -> Timer:
    from motamot import Classifier

    return _timed(Classifier.load().classify)


def fasttext(model: str) -> Timer:
    from fasttext import load_model

    predict = load_model(model).f.predict
    return _timed(lambda texts: [predict(prepared(t) + "\n", 1, 0.0, "strict") for t in texts])


def stages() -> Timer:
    """Takes records instead of texts."""
    from motamot import Classifier
    from motamot.labeller import Labeller, PostSettings

    classifier, labeller = Classifier.load(), Labeller(PostSettings())

    def timer(records: list[str]) -> dict[str, float]:
        labelled = labeller.label(classifier, list(map(str.encode, records)), str)
        words = {"words": labelled.predictions.words}
        words["unknown_words"] = labelled.predictions.unknown_words
        return {stage: seconds * 1e6 for stage, seconds in labelled.seconds.items()} | words

    return timer


def main(what: str, *arguments: str) -> None:
    timer = {"classify": classify, "fasttext": fasttext, "stages": stages}[what](*arguments)
    results = {}
    for name, texts in json.load(sys.stdin.buffer).items():
        totals: Counter[str] = Counter()
        for start in range(0, len(texts), BATCH):
            totals.update(timer(texts[start : start + BATCH]))
        results[name] = {key: total / len(texts) for key, total in totals.items()}
    json.dump(dict(list(results.items())[1:]), sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
