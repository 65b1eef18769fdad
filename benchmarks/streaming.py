"""The parts that need Kafka. Each returns its raw measurements, a list with one for each pass."""

import json
import random
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import fmean

import msgspec
from sklearn.metrics import accuracy_score, recall_score

from benchmarks.bench import Bench, Line
from benchmarks.workloads import LANGUAGES

CLIENTS = ("librdkafka", "kafka-python")
CONTENDERS = (
    *("motamot librdkafka", "quix subwords", "loop subwords", "quix words", "loop words"),
    *("motamot librdkafka exactly-once", "copy librdkafka"),
    *("motamot kafka-python", "copy kafka-python", "motamot kafka-python exactly-once", "papers"),
)
# Posts a second, and for how many seconds in each pass.
RATES = {5_000: 1.5, 10: 3}
_PAPERS_POSTS = 300
_IDLE_SECONDS = 10
_WAVE = 100_000
_SLOW_BYTES_A_SECOND, _SLOW_SECONDS = 100_000, 10


def throughput(bench: Bench, contenders: tuple[str, ...] = CONTENDERS) -> dict:
    results: dict = {contender: defaultdict(list) for contender in contenders}
    order = [f"{language}-{kind}" for kind in ("unseen", "small", "full") for language in LANGUAGES]
    for number in range(bench.passes):
        for contender, result in results.items():
            with bench.running(contender) as line:
                for name in order:
                    workload = bench.workloads[name]
                    scored = number == 0 and workload.labels and not contender.startswith("copy")
                    limit = _PAPERS_POSTS if contender == "papers" and not scored else None
                    result[name].append(line.work_off(workload.records[:limit]))
                    if scored:
                        result[f"{name}-accuracy"] = _accuracy(line, workload.labels)
                result["peak_megabytes"].append(line.processes[0].megabytes("VmHWM"))
    return results


def _accuracy(line: Line, truth: dict[str, str]) -> dict[str, float]:
    """Of the results on the output topic. A declined post counts as wrong."""
    results = (json.loads(record.value) for record in line.topics.scan(line.target))
    given = {result["id"]: result["label"] or "declined" for result in results}
    expected, labels = list(truth.values()), [given[id_] for id_ in truth]
    classes = sorted(set(expected))
    return {
        "accuracy": accuracy_score(expected, labels),
        "macro_recall": recall_score(expected, labels, labels=classes, average="macro"),
    }


def latency(bench: Bench) -> dict:
    """Milliseconds from the broker storing a post to its storing the result, as a tally."""
    contenders = [f"{program} {client}" for client in CLIENTS for program in ("motamot", "copy")]
    results: dict = {contender: defaultdict(lambda: defaultdict(int)) for contender in contenders}
    records = _both_languages(bench)
    # Until Java has compiled the broker's path for small requests, it slows whoever goes first.
    with bench.running("copy librdkafka") as line:
        _send_at(line, 3_000, records)
    for _ in range(bench.passes):
        for contender, result in results.items():
            with bench.running(contender) as line:
                remaining = iter(records)
                sent = {r: list(islice(remaining, int(r * length))) for r, length in RATES.items()}
                for rate, paced in sent.items():
                    _send_at(line, rate, paced)
                    line.wait_until_committed()
                stored, answered = (
                    {record.key: record.timestamp for record in line.topics.scan(topic)}
                    for topic in (line.source, line.target)
                )
                for rate, paced in sent.items():
                    for key, _ in paced:
                        result[str(rate)][str(answered[key] - stored[key])] += 1
    return results


def _send_at(line: Line, rate: int, records: list[tuple[bytes, bytes]]) -> None:
    start = time.monotonic()
    for number, (key, value) in enumerate(records):
        if (early := start + number / rate - time.monotonic()) > 0:
            time.sleep(max(early, 0.002))
        line.producer.produce(line.source, value, key)
    line.producer.flush()
    line.sent += len(records)


def two_workers(bench: Bench) -> dict:
    results = defaultdict(list)
    records = _both_languages(bench)
    for _ in range(bench.passes):
        for workers in (1, 2):
            with bench.running("motamot librdkafka", workers) as line:
                results[str(workers)].append(line.work_off(records))
    return results


def idle(bench: Bench) -> dict:
    """The share of a core."""
    with ExitStack() as stack:
        lines = {c: stack.enter_context(bench.running(f"motamot {c}")) for c in CLIENTS}
        before = {client: line.cpu_seconds() for client, line in lines.items()}
        time.sleep(_IDLE_SECONDS)
        return {c: (line.cpu_seconds() - before[c]) / _IDLE_SECONDS for c, line in lines.items()}


def soak(bench: Bench) -> dict:
    """Resident megabytes along the way, with two words in each post that never came before."""
    texts = [text for language in LANGUAGES for text in bench.workloads[f"{language}-small"].texts]
    random.Random(0).shuffle(texts)
    openings = cycle([msgspec.json.encode({"text": text})[:-2] for text in texts])
    letters = bytes.maketrans(b"0123456789", b"bcdfgaeiou")
    megabytes = []
    with bench.running("motamot librdkafka") as line:
        for start in range(0, bench.soak_posts, _WAVE):
            words = ((b"%d" % number).translate(letters) for number in range(start, start + _WAVE))
            pairs = zip(words, openings, strict=False)
            line.send([(word, b'%b z%b %bq"}' % (opening, word, word)) for word, opening in pairs])
            line.wait_until_committed(all_but=2 * _WAVE)
            megabytes.append(round(line.processes[0].megabytes(), 1))
        line.wait_until_committed()
        peak = line.processes[0].megabytes("VmHWM")
    return {"posts": len(megabytes) * _WAVE, "megabytes": megabytes, "peak_megabytes": peak}


def slow_output(bench: Bench) -> dict:
    """Peak megabytes while a quota on its writes holds a worker far behind a large backlog."""
    records = bench.workloads["en-full"].records * 20
    results = {}
    for client, setting in zip(CLIENTS, ("client.id", "client_id"), strict=True):
        bench.cluster.throttle(f"slow-{client}", _SLOW_BYTES_A_SECOND)
        options = "--producer-config", f"{setting}=slow-{client}"
        with bench.running(f"motamot {client}", options=options) as line:
            line.send(records)
            time.sleep(_SLOW_SECONDS)
            line.processes[0].check_alive()
            waiting = line.sent - sum(line.topics.ends(line.target).values())
            if waiting < len(records) / 2:
                raise RuntimeError("the quota did not hold the worker back")
            results[client] = {
                "waiting_megabytes": waiting * fmean(len(value) for _, value in records) / 1e6,
                "peak_megabytes": line.processes[0].megabytes("VmHWM"),
            }
    return results


def _both_languages(bench: Bench) -> list[tuple[bytes, bytes]]:
    each = (bench.workloads[f"{language}-small"].records for language in LANGUAGES)
    return [record for pair in zip(*each, strict=False) for record in pair]
