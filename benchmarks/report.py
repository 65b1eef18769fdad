"""Measurements to the Markdown tables of docs/speed.md."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.workloads import SUBJECTS, UNSEEN

Row = Sequence[str]

NAMES = {
    "default": "Motamot",
    "subwords": "confluent-kafka loop + fastText with subwords",
    "words": "confluent-kafka loop + word-only fastText",
    "quix": "Quix Streams + fastText with subwords",
    "copy": "confluent-kafka loop that only copies",
    "kafka-python": "Motamot, `--client kafka-python`",
    "kafka-python copy": "kafka-python loop that only copies",
    "accurate": "Motamot, `--model accurate`",
    "base": "confluent-kafka loop + XLM-RoBERTa-base",
    "large": "confluent-kafka loop + XLM-RoBERTa-large",
}
_MODELS = {
    "default": "Motamot",
    "accurate": NAMES["accurate"],
    "subwords": "fastText with subwords",
    "words": "word-only fastText",
    "checkout": "Motamot 0.1.0",
}
_WORKLOADS = {
    "bn-small": "Bengali",
    "en-small": "English",
    "bn-full": "Bengali, full payload",
    "en-full": "English, full payload",
}
_CALLS = {"one": "one post", "ten": "ten posts", "bn": "2,000, Bengali", "en": "2,000, English"}
_FEATURES = {
    "plain": "none",
    "equal-batches": "`--delivery exactly-once`, in batches of the same size",
    "exactly-once": "`--delivery exactly-once`, in its own, larger batches",
    "topics": "three input topics",
    "route": "`--route TOPIC:label=negative`",
    "keep": "`--keep text`",
    "subjects": f"`--subjects`, with {SUBJECTS:,} of them",
    "avro-in": "Avro input",
    "avro-out": "`--output-format avro`",
    "full": "none, on full payloads",
    "full-keep": "`--keep text,user.screen_name`, on full payloads",
}
# The share of its measured rate that a core is sized for, so that it can catch up.
_HEADROOM = 0.5


def tables(measured: dict) -> dict[str, str]:
    """By name, those that the measured parts allow. Each table's first row is its head."""
    makers = {
        "throughput": _throughput,
        "accurate": _accurate,
        "accuracy": _accuracy,
        "classify": _classify,
        "features": _features,
        "files": _files,
    }
    rows = {name: make(measured[name]) for name, make in makers.items() if name in measured}
    if "throughput" in measured:
        rows["sizing"] = _sizing(measured)
    rows["others"] = _others(measured)
    return {name: _markdown(*each) for name, each in rows.items()}


def fill(page: Path, by_name: dict[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, table in by_name.items():
        marks = f"<!-- {name} -->", f"<!-- /{name} -->"
        text = re.sub(".*".join(marks), f"\n{table}\n".join(marks), text, flags=re.DOTALL)
    page.write_text(text, "utf-8")


def rate(measured: dict, contender: str, kind: str = "small") -> float:
    """Posts in a second of CPU time, half of them Bengali and half English."""
    if run := measured.get("accurate", {}).get(contender):
        return 1e6 / fmean(run[kind])
    run = measured["throughput"][contender]
    return 1e6 / fmean(median(run[f"{language}-{kind}"]) for language in UNSEEN)


def rounded(number: float) -> str:
    """To two significant figures."""
    return f"{float(f'{number:.2g}'):,.10g}"


def _markdown(head: Row, *body: Row) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def _costs(run: dict, ours: dict, keys: Iterable[str]) -> list[str]:
    """Each with how many times Motamot's it is."""
    pairs = [(median(run[key]), median(ours[key])) for key in keys]
    return [f"{a:.1f}" + (f" ({a / b:.2f}x)" if run is not ours else "") for a, b in pairs]


def _throughput(runs: dict) -> Iterator[Row]:
    yield ["CPU µs a post", *_WORKLOADS.values(), "peak MB"]
    for name, run in runs.items():
        yield [NAMES[name], *_costs(run, runs["default"], _WORKLOADS), f"{run['megabytes']:.0f}"]


def _accurate(runs: dict) -> Iterator[Row]:
    yield ["", "CPU ms a post", "times Motamot's", "peak MB"]
    for name, run in runs.items():
        cost, ours = fmean(run["small"]), fmean(runs["accurate"]["small"])
        times = "" if name == "accurate" else f"{cost / ours:.1f}x"
        yield [NAMES[name], f"{cost / 1000:.1f}", times, f"{run['megabytes']:,.0f}"]


def _accuracy(runs: dict) -> Iterator[Row]:
    yield ["accuracy (macro-recall)", "Bengali YouTube comments", "English tweets to airlines"]
    for name in filter(runs.__contains__, _MODELS):
        scores = runs[name].values()
        yield [_MODELS[name], *(f"{s['accuracy']:.3f} ({s['macro_recall']:.3f})" for s in scores)]


def _classify(runs: dict) -> Iterator[Row]:
    yield ["CPU µs a post, in calls of", *_CALLS.values()]
    for name, run in runs.items():
        yield [_MODELS[name], *_costs(run, runs["default"], _CALLS)]


def _features(runs: dict) -> Iterator[Row]:
    yield ["option", "CPU µs a post", "share of the rate without it"]
    for name, words in _FEATURES.items():
        plain, cost = "full" if name.startswith("full") else "plain", median(runs[name])
        yield [words, f"{cost:.1f}", "" if name == plain else f"{median(runs[plain]) / cost:.0%}"]


def _files(runs: dict) -> Iterator[Row]:
    few, many = next(iter(runs.values()))
    yield ["CPU seconds", f"{int(few):,} rows", f"{int(many):,} rows", "µs for each further row"]
    for name, run in runs.items():
        less, more = median(run[few]), median(run[many])
        each = (more - less) / (int(many) - int(few)) * 1e6
        yield [name, f"{less:.2f}", f"{more:.2f}", f"{each:.0f}"]


def _sizing(measured: dict) -> Iterator[Row]:
    loads = 10, 100, 1_000, 100_000, 1_000_000
    yield ["cores for this many posts a second", *(f"{load:,}" for load in loads)]
    cases = {
        "`default`, small records": ["default"],
        "`default`, full payloads": ["default", "full"],
    }
    if "accurate" in measured:
        cases["`accurate`"] = ["accurate"]
    for words, case in cases.items():
        cores = [math.ceil(load / (rate(measured, *case) * _HEADROOM)) for load in loads]
        yield [words, *(str(each) if each < 1_000 else "" for each in cores)]


def _others(measured: dict) -> Iterator[Row]:
    yield ["what", "measured"]
    if runs := measured.get("start-up"):
        bare = median(runs["import"])
        for key, name in {"help": "`--help`", "label": "`label` on one post"}.items():
            seconds = median(runs[key])
            yield [name, f"{seconds:.2f} s, or {seconds / bare:.1f} times `import onnxruntime`"]
    if run := measured.get("download"):
        yield ["`label --model accurate` on one post", f"{run['label']:.1f} s"]
        yield ["`download accurate`, with the weights already fetched", f"{run['build']:.0f} s"]
    if run := measured.get("soak"):
        yield ["An idle worker", f"{run['idle']:.1%} of a core"]
        fifth = len(run["megabytes"]) // 5
        early, late = median(run["megabytes"][:fifth]), median(run["megabytes"][-fifth:])
        what = f"Memory across {run['posts']:,} posts, each with a new word"
        yield [what, f"{early:.0f} MB in the first fifth, and {late:.0f} MB in the last"]
    if run := measured.get("slow-output"):
        what = f"Peak memory with a slow output and {run['waiting_megabytes']:.0f} MB waiting"
        yield [what, f"{run['megabytes']:.0f} MB"]
    if runs := measured.get("classify"):
        growth = median(runs["default"]["30000"]) / median(runs["default"]["3000"])
        yield ["`classify` on posts of 30,000 characters", f"{growth:.1f} times those of 3,000"]
    if run := measured.get("train"):
        yield ["`train --epochs 2` on 2,000 posts of 15 words", f"{run['base']:.1f} s"]
        for more in ("posts", "length"):
            yield [f"The same on ten times the {more}", f"{run[more] / run['base']:.1f} times that"]
    if runs := measured.get("latency"):
        for load in runs["default"]:
            ours, copy = _p99(runs["default"][load]), _p99(runs["copy"][load])
            what = f"p99 latency at {int(load):,} posts a second"
            yield [what, f"{ours} ms by the clock, and {copy} ms for the loop that only copies"]


def _p99(tally: dict[str, int]) -> int:
    delays = np.repeat(list(map(int, tally)), list(tally.values()))
    return int(np.percentile(delays, 99, method="inverted_cdf"))
