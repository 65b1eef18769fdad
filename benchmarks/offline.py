"""The parts that need no broker. Each returns its raw measurements, in a list by pass."""

import compileall
import json
import random
import sys
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import msgspec

from benchmarks import in_process
from benchmarks.bench import Bench
from benchmarks.peer_models import KINDS
from benchmarks.processes import MOTAMOT, ROOT, run
from benchmarks.workloads import UNSEEN, times, with_mentions, write_subjects
from motamot import Classifier
from motamot.files.corpus import read_corpus
from motamot.files.output import write_table

_BATCH = 2_000
_SCORED = 1_000
_FEW_ROWS, _MANY_ROWS = 1_000, 100_000
_TRAIN_POSTS, _TRAIN_WORDS = 2_000, 15


def _in_process(jobs: dict[str, tuple[list[str], int]], *what: object) -> dict[str, float]:
    command = sys.executable, "-m", "benchmarks.in_process", *what
    return json.loads(run(*command, stdin=msgspec.json.encode(jobs)).output.splitlines()[-1])


def classify(bench: Bench) -> dict:
    """CPU microseconds a post."""

    def posts(number: int, *languages: list[str]) -> list[str]:
        return bench.posts.unseen(bench.scaled(number), *languages)

    prose = " ".join(bench.posts.unseen(10_000))
    jobs = {
        "warm-up": (posts(4_000), _BATCH),
        "one": (posts(3_000), 1),
        "ten": (posts(20_000), 10),
        **{language: (posts(60_000, [language]), _BATCH) for language in UNSEEN},
        **{
            str(length): ([prose[at : at + length] for at in range(0, 900_000, length)], _BATCH)
            for length in (3_000, 30_000)
        },
    }
    calls = {"default": ["classify"], **{k: ["fasttext", bench.fasttext(k)] for k in KINDS}}
    if bench.checkout:
        calls["checkout"] = ["classify", bench.checkout]
    results: dict = {name: defaultdict(list) for name in calls}
    for _ in range(bench.passes):
        for name, call in calls.items():
            for job, cost in _in_process(jobs, *call).items():
                results[name][job].append(cost)
    return results


def accuracy(bench: Bench) -> dict:
    """On samples from two sources that no model here knows. A declined post counts as wrong."""

    def ours(model: str, texts: list[str]) -> list[str | None]:
        return Classifier.load(model).columns(texts)["label"]

    def theirs(kind: str, texts: list[str]) -> list[str]:
        answers = in_process.fasttext(str(bench.fasttext(kind)))(texts)
        return [name.removeprefix("__label__") for ((_, name),) in answers]

    models = {kind: partial(theirs, kind) for kind in KINDS}
    models["default"] = partial(ours, "default")
    if bench.accurate:
        models["accurate"] = partial(ours, bench.accurate)
    results: dict = defaultdict(dict)
    for language, (name, *_) in UNSEEN.items():
        corpus = read_corpus([bench.data / f"{name}.jsonl"])
        pairs = list(zip(corpus.texts, corpus.labels, strict=True))
        texts, truths = zip(*random.Random(0).sample(pairs, bench.scaled(_SCORED)), strict=True)
        for model, label in models.items():
            right = defaultdict(list)
            for given, truth in zip(label(list(texts)), truths, strict=True):
                right[truth].append(given == truth)
            results[model][language] = {
                "posts": len(texts),
                "accuracy": sum(map(sum, right.values())) / len(texts),
                "macro_recall": fmean(map(fmean, right.values())),
            }
    return results


def files(bench: Bench) -> dict:
    """CPU seconds of each command, by the number of rows."""
    texts = with_mentions(bench.posts.distinct(_FEW_ROWS + bench.scaled(_MANY_ROWS - _FEW_ROWS)))
    rows = [
        [str(10**18 + number), text, time.isoformat()]
        for number, (text, time) in enumerate(zip(texts, times(), strict=False))
    ]
    head = ["id", "text", "created_at"]
    results: dict = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as folder:
        subjects = write_subjects(Path(folder))
        for size in (_FEW_ROWS, len(rows)):
            objects = [dict(zip(head, row, strict=True)) for row in rows[:size]]
            Path(folder, f"{size}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(objects))
            for suffix in ("csv", "parquet"):
                write_table(Path(folder, f"{size}.{suffix}"), head, rows[:size])
        for number in range(bench.passes):
            for size in (_FEW_ROWS, len(rows)):
                stem = f"{folder}/{size}"
                for name, arguments in _commands(stem, f"{stem}-{number}", subjects).items():
                    results[name][str(size)].append(run(*MOTAMOT, *arguments).cpu_seconds)
    return results


def _commands(posts: str, out: str, subjects: Path) -> dict[str, list[object]]:
    label, results = ["label", f"{posts}.jsonl", "-o"], f"{out}-subjects.jsonl"
    return {
        **{
            f"`label`, .jsonl to .{suffix}": [*label, f"{out}.{suffix}"]
            for suffix in ("jsonl", "json", "csv", "tsv", "parquet", "xlsx")
        },
        **{
            f"`label`, .{suffix} to .jsonl": ["label", f"{posts}.{suffix}", "-o", f"{out}.jsonl"]
            for suffix in ("csv", "parquet")
        },
        "`label --subjects --keep text`": [*label, results, "--subjects", subjects, "--keep=text"],
        "`report` on those results": ["report", results, "-o", f"{out}.html"],
        "`suggest`": ["suggest", f"{posts}.jsonl", "-o", f"{out}-suggested.csv"],
    }


def start_up(bench: Bench) -> dict:
    """CPU seconds, with bytecode as pip leaves it, though PYTHONDONTWRITEBYTECODE may be set."""
    compileall.compile_dir(ROOT / "worker", quiet=1)
    commands = {
        "import": (sys.executable, "-c", "import onnxruntime"),
        "help": (*MOTAMOT, "--help"),
        "label": (*MOTAMOT, "label"),
    }
    results = defaultdict(list)
    for _ in range(bench.passes):
        for name, command in commands.items():
            results[name].append(run(*command, stdin="খুব ভালো লাগলো\n".encode()).cpu_seconds)
    return results


def download(bench: Bench) -> dict:
    """CPU seconds, once, to build the accurate model, and to label one post with it."""
    with TemporaryDirectory() as folder:
        out = Path(folder, "accurate")
        return {
            "build": run(*MOTAMOT, "download", "accurate", "--out", out).cpu_seconds,
            "label": run(*MOTAMOT, "label", "--model", out, stdin=b"Not bad\n").cpu_seconds,
        }


def train(bench: Bench) -> dict:
    """CPU seconds, once, in a process that has trained before and so has loaded all it needs."""
    corpus = read_corpus([bench.data / "en-tweets/train.jsonl"])
    words = defaultdict(list)
    for text, name in zip(corpus.texts, corpus.labels, strict=True):
        words[name] += text.split()
    streams = {name: cycle(each) for name, each in words.items()}
    sizes = {
        "warm-up": (300, _TRAIN_WORDS),
        "base": (_TRAIN_POSTS, _TRAIN_WORDS),
        "posts": (10 * _TRAIN_POSTS, _TRAIN_WORDS),
        "length": (_TRAIN_POSTS, 10 * _TRAIN_WORDS),
    }
    with TemporaryDirectory() as folder:
        for case, (posts, length) in sizes.items():
            rows = [
                {"text": " ".join(islice(streams[name], length)), "label": name}
                for name in corpus.labels[:posts]
            ]
            Path(folder, f"{case}.json").write_bytes(msgspec.json.encode(rows))
        jobs = {case: ([f"{folder}/{case}.json"], 1) for case in sizes}
        costs = _in_process(jobs, "train", Path(folder, "bundle"))
    return {case: microseconds / 1e6 for case, microseconds in costs.items()}
