"""Real posts as records. No text is in two workloads, so a process sees each once."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path

from motamot.files.corpus import read_corpus, read_texts

LANGUAGES = ("bn", "en")
_TESTS = {"bn": "bn-posts/test", "en": "en-tweets/test"}
_POOLS = {
    "bn": (
        *("bn-posts/train", "bn-posts/dev", "bn-unlabelled/texts", "bn-extra/comments"),
        *("bn-extra/cricket-restaurant", "bn-extra/mixed-sources"),
    ),
    "en": ("en-tweets/train", "en-tweets/dev"),
}
_SMALL, _FULL, _WARM_UP = 30_000, 6_000, 2_000
_POSTS_A_SECOND = 50


@dataclass(frozen=True)
class Workload:
    texts: list[str]
    records: list[tuple[bytes, bytes]]
    """Keys and values."""
    labels: dict[str, str] = field(default_factory=dict)
    """By id, for the posts that no model here has seen."""


def load_workloads(data: Path) -> dict[str, Workload]:
    """By name: `warm-up`, and `unseen`, `small` and `full` after each language."""
    ids = map(str, count(10**18))
    lines = (data / "payloads/twitter-v1.jsonl").read_bytes().splitlines()
    templates = [json.loads(line) for line in lines]
    warm_up: list[str] = []
    workloads = {}
    for language in LANGUAGES:
        test = read_corpus([data / f"{_TESTS[language]}.jsonl"])
        unseen = dict(zip(test.texts, test.labels, strict=True))
        records = small_records(list(unseen), ids)
        labels = dict(zip((key.decode() for key, _ in records), unseen.values(), strict=True))
        workloads[f"{language}-unseen"] = Workload(list(unseen), records, labels)
        texts = read_texts([data / f"{name}.jsonl" for name in _POOLS[language]])
        pool = sorted(set(texts) - unseen.keys())
        random.Random(0).shuffle(pool)
        small, full = pool[:_SMALL], pool[_SMALL : _SMALL + _FULL]
        warm_up += pool[_SMALL + _FULL :][:_WARM_UP]
        workloads[f"{language}-small"] = Workload(small, small_records(small, ids))
        workloads[f"{language}-full"] = Workload(full, _payloads(full, ids, templates))
    return {"warm-up": Workload(warm_up, small_records(warm_up, ids)), **workloads}


def small_records(texts: list[str], ids: Iterator[str]) -> list[tuple[bytes, bytes]]:
    return [
        (id_.encode(), json.dumps({"id": id_, "text": text}, ensure_ascii=False).encode())
        for text, id_ in zip(texts, ids, strict=False)
    ]


def _payloads(
    texts: list[str], ids: Iterator[str], templates: list[dict]
) -> list[tuple[bytes, bytes]]:
    """Each text in a real v1.1 message, with the escapes that Twitter writes for non-ASCII."""
    records = []
    for number, (text, id_, template) in enumerate(zip(texts, ids, cycle(templates), strict=False)):
        time = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=number // _POSTS_A_SECOND)
        tweet = _holding(template, text)
        tweet |= {"id": int(id_), "id_str": id_, "created_at": f"{time:%a %b %d %T %z %Y}"}
        records.append((id_.encode(), json.dumps(tweet, separators=(",", ":")).encode()))
    return records


def _holding(tweet: dict, text: str) -> dict:
    if "retweeted_status" in tweet:
        original = _holding(tweet["retweeted_status"], text)
        return tweet | {"text": f"RT @example: {text}"[:140], "retweeted_status": original}
    if "extended_tweet" in tweet:
        extended = tweet["extended_tweet"] | {"full_text": text}
        return tweet | {"text": text[:140], "extended_tweet": extended}
    return tweet | {"text": text}
