"""Measurements to the Markdown tables of docs/speed.md."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np

Row = Sequence[str]

NAMES = {
    "motamot librdkafka": "Motamot, librdkafka",
    "motamot librdkafka exactly-once": "Motamot, librdkafka, exactly once",
    "quix subwords": "Quix Streams + fastText with subwords",
    "quix words": "Quix Streams + word-only fastText",
    "loop subwords": "confluent-kafka loop + fastText with subwords",
    "loop words": "confluent-kafka loop + word-only fastText",
    "copy librdkafka": "confluent-kafka loop that only copies",
    "motamot kafka-python": "Motamot, kafka-python",
    "motamot kafka-python exactly-once": "Motamot, kafka-python, exactly once",
    "copy kafka-python": "kafka-python loop that only copies",
    "papers": "kafka-python + torch CNN + scikit-learn SVM, a post at a time",
}
WORKLOADS = {
    "bn-small": "Bengali",
    "en-small": "English",
    "bn-unseen": "Bengali, unseen",
    "en-unseen": "English, unseen",
    "bn-full": "Bengali, full payload",
    "en-full": "English, full payload",
}
# Each is a contender, its peer, and how many times the peer's rate it should reach, if any.
TARGETS = (
    ("motamot librdkafka", "quix subwords", 3),
    ("motamot kafka-python", "quix subwords", None),
    ("motamot librdkafka", "loop subwords", 2),
    ("motamot librdkafka", "quix words", 1),
    ("motamot librdkafka", "loop words", 1),
    ("motamot kafka-python", "copy kafka-python", 0.75),
    ("motamot kafka-python", "papers", 20),
    ("motamot librdkafka exactly-once", "motamot librdkafka", 0.85),
    ("motamot kafka-python exactly-once", "motamot kafka-python", 0.85),
)
# The share of its measured rate that a replica is sized for, so that it can catch up.
_HEADROOM = 0.5


def middle(passes: list[dict], key: str = "microseconds") -> float:
    return median(each[key] for each in passes)


def tables(measured: dict) -> dict[str, str]:
    """By name, those that the measured parts allow."""
    heads = list(WORKLOADS.values())
    runs = measured.get("throughput")
    rows = {
        "ratios": (["This", "beside", "target", *heads], _ratios(measured)),
        "costs": (
            ["CPU µs a post (posts a second)", *heads, "Bengali accuracy", "English macro-recall"],
            _costs(measured),
        ),
        "others": (["What", "target", "measured"], _others(measured)),
        "stages": (["µs a post", *heads], _stages(measured)),
        "sizing": (
            ["Posts a second", "records", "client", "replicas", "partitions", "basis"],
            _sizing(runs) if runs else (),
        ),
    }
    found = {name: (head, list(body)) for name, (head, body) in rows.items()}
    return {name: _markdown(head, body) for name, (head, body) in found.items() if body}


def fill(page: Path, by_name: dict[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, table in by_name.items():
        marks = f"<!-- {name} -->", f"<!-- /{name} -->"
        text = re.sub(".*".join(marks), f"\n{table}\n".join(marks), text, flags=re.DOTALL)
    page.write_text(text, "utf-8")


def _markdown(head: Row, body: Iterable[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def _judged(figure: str, met: bool) -> str:
    return figure if met else f"**{figure} (missed)**"


def _times(ratio: float, target: float) -> str:
    return f"{ratio:.0%}" if target < 1 else f"{ratio:.{1 if ratio >= 10 else 2}f}x"


def _ratio_row(names: Row, ours: dict, theirs: dict, target: float | None) -> Row:
    ratios = [middle(theirs[w]) / middle(ours[w]) if w in ours else None for w in WORKLOADS]
    if target is None:
        return [*names, "none", *(f"{ratio:.2f}x" for ratio in ratios)]
    cells = [_judged(_times(r, target), r >= target) if r else "" for r in ratios]
    return [*names, f"{target:.0%}" if target < 1 else f"{target}x", *cells]


def _ratios(measured: dict) -> Iterator[Row]:
    runs = measured.get("throughput", {})
    for ours, theirs, target in TARGETS if runs else ():
        yield _ratio_row([NAMES[ours], NAMES[theirs]], runs[ours], runs[theirs], target)
    if calls := measured.get("classify"):
        names = ["`Classifier.classify`", "fastText with subwords"]
        yield _ratio_row(names, calls["motamot"], calls["subwords"], 2)


def _costs(measured: dict) -> Iterator[Row]:
    runs = measured.get("throughput", {})
    for contender, name in NAMES.items() if runs else ():
        run = runs[contender]
        cells = [
            f"{middle(run[w]):,.1f} ({_rounded(middle(run[w], 'posts_a_second'))})"
            for w in WORKLOADS
        ]
        scores = ["", ""]
        if bengali := run.get("bn-unseen-accuracy"):
            scores = [
                f"{bengali['accuracy']:.3f}",
                f"{run['en-unseen-accuracy']['macro_recall']:.3f}",
            ]
        yield [name, *cells, *scores]
    calls = {
        "motamot": "`Classifier.classify` alone",
        "subwords": "fastText with subwords alone",
        "words": "word-only fastText alone",
    }
    for key, run in measured.get("classify", {}).items():
        costs = [middle(run[w]) if w in run else None for w in WORKLOADS]
        yield [calls[key], *(f"{c:.1f} ({_rounded(1e6 / c)})" if c else "" for c in costs), "", ""]


def _rounded(rate: float) -> str:
    return f"{float(f'{rate:.2g}'):,.0f}"


def _p99(tally: dict[str, int]) -> float:
    delays = np.repeat(list(map(int, tally)), list(tally.values()))
    return float(np.percentile(delays, 99, method="inverted_cdf"))


def _others(measured: dict) -> Iterator[Row]:
    for name, by_rate in measured.get("latency", {}).items():
        program, client = name.split()
        for rate in by_rate if program == "motamot" else ():
            ours, copy = _p99(by_rate[rate]), _p99(measured["latency"][f"copy {client}"][rate])
            yield [
                f"p99 latency at {int(rate):,} posts a second, {client}",
                "within 1.5x or 5 ms of the copying loop",
                _judged(f"{ours:.0f} ms beside {copy:.0f} ms", ours <= max(1.5 * copy, copy + 5)),
            ]
    if pair := measured.get("two-workers"):
        one, two = middle(pair["1"]), middle(pair["2"])
        figure = _judged(f"{two:.1f} µs beside {one:.1f} µs", two <= 1.1 * one)
        yield ["CPU a post with two workers", "within 10% of one", figure]
    if runs := measured.get("label"):
        for kind, name in {"jsonl": "JSON Lines", "csv": "CSV", "parquet": "Parquet"}.items():
            cost = middle(runs[kind])
            share = middle(runs["classify"]) / cost
            figure = _judged(f"{share:.0%}; {_rounded(1e6 / cost)} rows a second", share >= 0.6)
            yield [
                f"`label` on {runs['rows']:,} rows of {name}",
                "60% of `classify`'s rate",
                figure,
            ]
    if runs := measured.get("start-up"):
        bare = median(runs["import"])
        for key, name in {"help": "`--help`", "label": "`label` on one post"}.items():
            seconds = median(runs[key])
            figure = _judged(f"{seconds / bare:.1f}x; {seconds:.2f} s", seconds <= 3 * bare)
            yield [name, "3x `import onnxruntime`", figure]
    for client, share in measured.get("idle", {}).items():
        yield [
            f"Idle worker, {client}",
            "under 1% of a core",
            _judged(f"{share:.2%}", share < 0.01),
        ]
    yield from _memory(measured)
    yield from _growth(measured)


def _memory(measured: dict) -> Iterator[Row]:
    for name, run in measured.get("throughput", {}).items():
        if name in ("motamot librdkafka", "motamot kafka-python"):
            peak = max(run["peak_megabytes"])
            what = f"Peak memory on a backlog of full payloads, {name.split()[1]}"
            yield [what, "under 300 MB", _judged(f"{peak:.0f} MB", peak < 300)]
    for client, run in measured.get("slow-output", {}).items():
        what = f"Peak memory with a slow output and {run['waiting_megabytes']:.0f} MB waiting"
        peak = run["peak_megabytes"]
        yield [f"{what}, {client}", "under 300 MB", _judged(f"{peak:.0f} MB", peak < 300)]
    if soak := measured.get("soak"):
        fifth = max(1, len(soak["megabytes"]) // 5)
        early, late = median(soak["megabytes"][:fifth]), median(soak["megabytes"][-fifth:])
        peak = soak["peak_megabytes"]
        figure = f"{early:.0f} MB in the first fifth, {late:.0f} in the last, {peak:.0f} at most"
        yield [
            f"Memory across {soak['posts']:,} posts with new words, librdkafka",
            "under 300 MB, and flat to 10%",
            _judged(figure, peak < 300 and late <= 1.1 * early),
        ]


def _growth(measured: dict) -> Iterator[Row]:
    growth = {("classify", k): median(v) for k, v in measured.get("scaling", {}).items()}
    if runs := measured.get("train-scaling"):
        growth |= {("train", key): runs[key] / runs["base"] for key in ("posts", "length")}
    for (what, more), ratio in growth.items():
        figure = _judged(f"{ratio:.1f}x", ratio <= 12)
        yield [f"`{what}` on ten times the {more}", "about 10x; 12x at most", figure]


def _stages(measured: dict) -> Iterator[Row]:
    if not (runs := measured.get("stages")):
        return
    names = {"decode": "Decode", "classify": "Tokenise, tag and run the graph", "encode": "Encode"}
    for stage, name in names.items():
        yield [name, *(f"{middle(runs[w], stage):.1f}" for w in WORKLOADS)]
    ours = {w: sum(middle(runs[w], stage) for stage in names) for w in WORKLOADS}
    for client in ("librdkafka", "kafka-python") if "throughput" in measured else ():
        whole = measured["throughput"][f"motamot {client}"]
        rest = (f"{middle(whole[w]) - ours[w]:.1f}" for w in WORKLOADS)
        yield [f"The rest on {client}: client, loop and metrics", *rest]
    words = [(middle(runs[w], "words"), middle(runs[w], "unknown_words")) for w in WORKLOADS]
    yield ["(Words a post)", *(f"{every:.0f}" for every, _ in words)]
    yield ["(Unknown words)", *(f"{unknown / every:.1%}" for every, unknown in words)]


def _sizing(runs: dict) -> Iterator[Row]:
    for rate in (1_000, 100_000, 1_000_000):
        for kind, records in {"small": "small", "full": "full payloads"}.items():
            replicas = {}
            for client in ("kafka-python", "librdkafka"):
                run = runs[f"motamot {client}"]
                slower = min(
                    middle(run[f"{each}-{kind}"], "posts_a_second") for each in ("bn", "en")
                )
                replicas[client] = math.ceil(rate / (slower * _HEADROOM))
            client = min(replicas, key=replicas.__getitem__)
            needed = replicas[client]
            basis = "measured" if needed == 1 else "projected"
            yield [f"{rate:,}", records, client, str(needed), str(max(6, 2 * needed)), basis]
