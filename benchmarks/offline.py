"""The parts that need no broker. Each returns its raw measurements, with one for each pass."""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.bench import Bench
from benchmarks.processes import MOTAMOT, run
from benchmarks.workloads import LANGUAGES
from motamot.files.corpus import read_corpus

FORMATS = ("jsonl", "csv", "parquet")
_TRAIN_POSTS = 2_000
_TRAIN_WORDS = 15


def _in_process(texts: dict[str, list[str]], *what: object) -> dict:
    command = sys.executable, "-m", "benchmarks.in_process", *what
    return json.loads(run(*command, stdin=msgspec.json.encode(texts)).output)


def _add(results: dict, one_pass: dict) -> None:
    for name, value in one_pass.items():
        results.setdefault(name, []).append(value)


def classify(bench: Bench) -> dict:
    texts = {name: each.texts for name, each in bench.workloads.items() if "full" not in name}
    results: dict = defaultdict(dict)
    for _ in range(bench.passes):
        _add(results["motamot"], _in_process(texts, "classify"))
        for kind in ("subwords", "words"):
            _add(results[kind], _in_process(texts, "fasttext", bench.fasttext(kind)))
    return results


def stages(bench: Bench) -> dict:
    records = {
        name: [v.decode() for _, v in each.records] for name, each in bench.workloads.items()
    }
    results: dict = {}
    for _ in range(bench.passes):
        _add(results, _in_process(records, "stages"))
    return results


def label(bench: Bench) -> dict:
    """Half the rows are Bengali and half English. Start-up is that of a file of one row."""
    pairs = zip(*(bench.workloads[f"{each}-small"].texts for each in LANGUAGES), strict=False)
    texts = [text for pair in pairs for text in pair]
    baseline = {"warm-up": bench.workloads["warm-up"].texts, "classify": texts * 2}
    results: dict = {"rows": bench.label_rows}
    with tempfile.TemporaryDirectory() as folder:
        one, many, out = (Path(folder, name) for name in ("one", "many", "out.jsonl"))
        _write_tables(one, texts[:1])
        _write_tables(many, list(islice(cycle(texts), bench.label_rows)))
        for _ in range(bench.passes):
            _add(results, _in_process(baseline, "classify"))
            for kind in FORMATS:
                start, whole = (
                    run(*MOTAMOT, "label", f"{p}.{kind}", "-o", out) for p in (one, many)
                )
                if out.read_bytes().count(b"\n") != bench.label_rows:
                    raise RuntimeError(f"label lost rows of a {kind} file")
                cost = (whole.cpu_seconds - start.cpu_seconds) / bench.label_rows
                _add(results, {kind: {"microseconds": cost * 1e6}})
    return results


def _write_tables(stem: Path, texts: list[str]) -> None:
    ids = [str(10**18 + number) for number in range(len(texts))]
    rows = list(zip(ids, texts, strict=True))
    objects = [{"id": id_, "text": text} for id_, text in rows]
    stem.with_suffix(".jsonl").write_bytes(msgspec.json.Encoder().encode_lines(objects))
    with stem.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *rows])
    # The texts repeat, and a dictionary would make them cheaper to read than distinct ones are.
    table = pa.table({"id": ids, "text": texts})
    pq.write_table(table, stem.with_suffix(".parquet"), use_dictionary=False)


def start_up(bench: Bench) -> dict:
    """Seconds by the clock."""
    commands = {
        "import": (sys.executable, "-c", "import onnxruntime"),
        "help": (*MOTAMOT, "--help"),
        "label": (*MOTAMOT, "label"),
    }
    results: dict = {}
    for _ in range(2 * bench.passes):
        post = "খুব ভালো লাগলো\n".encode()
        _add(results, {name: run(*each, stdin=post).seconds for name, each in commands.items()})
    return results


def scaling(bench: Bench) -> dict:
    """How many times the CPU time grows, for ten times the input."""
    texts = bench.workloads["bn-small"].texts
    prose = " ".join(texts)
    cases = {
        "warm-up": bench.workloads["warm-up"].texts,
        "few": texts[:3_000],
        "many": texts,
        **{
            name: [prose[start : start + length] for start in range(0, 60 * length, length)]
            for name, length in (("short", 3_000), ("long", 30_000))
        },
    }
    results: dict = {}
    for _ in range(bench.passes):
        cost = {
            name: each["microseconds"] * len(cases[name])
            for name, each in _in_process(cases, "classify").items()
        }
        _add(results, {"posts": cost["many"] / cost["few"], "length": cost["long"] / cost["short"]})
    return results


def train_scaling(bench: Bench) -> dict:
    """CPU seconds of one pass, at a fixed number of epochs."""
    corpus = read_corpus([bench.data / "en-tweets/train.jsonl"])
    words = defaultdict(list)
    for text, name in zip(corpus.texts, corpus.labels, strict=True):
        words[name] += text.split()

    def cost(posts: int, length: int) -> float:
        streams = {name: cycle(each) for name, each in words.items()}
        rows = [
            {"text": " ".join(islice(streams[name], length)), "label": name}
            for name in corpus.labels[:posts]
        ]
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder, "posts.json"), Path(folder, "bundle")
            path.write_bytes(msgspec.json.encode(rows))
            return run(*MOTAMOT, "train", path, "--out", out, "--epochs", 2).cpu_seconds

    return {
        "base": cost(_TRAIN_POSTS, _TRAIN_WORDS),
        "posts": cost(10 * _TRAIN_POSTS, _TRAIN_WORDS),
        "length": cost(_TRAIN_POSTS, 10 * _TRAIN_WORDS),
    }
