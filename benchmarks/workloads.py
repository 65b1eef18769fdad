"""Real posts, as texts and as records."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

import msgspec

from motamot.files.corpus import read_texts

Records = list[tuple[bytes, bytes]]
"""Keys and values."""

# No contender has learnt from these.
UNSEEN = {
    "bn": (
        *("unseen/bn-youtube", "bn-posts/test", "bn-latin/test", "bn-sail/test"),
        "graded/bn-test",
    ),
    "en": ("unseen/en-airline", "en-tweets/test", "graded/en-test", "en-sentiment140/test"),
}
SUBJECTS = 1_000
_POSTS_A_MENTION = 5
_SECONDS_A_POST = 5
_IDS = map(str, count(10**18))


class Posts:
    def __init__(self, data: Path) -> None:
        self._data = data

    def unseen(self, number: int, languages: Sequence[str] = tuple(UNSEEN)) -> list[str]:
        """The languages take turns. A text comes again only after all the others of its own."""
        turns = zip(*(cycle(self._unseen[language]) for language in languages), strict=True)
        return list(islice((text for turn in turns for text in turn), number))

    def distinct(self, number: int) -> list[str]:
        """From the training data, for jobs that a repeated text would make lighter."""
        return self._pool(["text/bn-comments", "text/en-posts"], ".jsonl.gz")[:number]

    def payloads(self, texts: Sequence[str]) -> Records:
        """Each text in a real v1.1 message, with the escapes that Twitter writes for non-ASCII."""
        lines = (self._data / "payloads/twitter-v1.jsonl").read_bytes().splitlines()
        templates = cycle([json.loads(line) for line in lines])
        records = []
        for text, id_, template, time in zip(texts, _IDS, templates, times(), strict=False):
            tweet = _holding(template, text)
            tweet |= {"id": int(id_), "id_str": id_, "created_at": f"{time:%a %b %d %T %z %Y}"}
            records.append((id_.encode(), json.dumps(tweet, separators=(",", ":")).encode()))
        return records

    @cached_property
    def _unseen(self) -> dict[str, list[str]]:
        return {language: self._pool(names, ".jsonl") for language, names in UNSEEN.items()}

    def _pool(self, names: Sequence[str], suffix: str) -> list[str]:
        texts = sorted(set(read_texts([self._data / f"{name}{suffix}" for name in names])))
        random.Random(0).shuffle(texts)
        return texts


def _as_json(id_: str, text: str) -> bytes:
    return msgspec.json.encode({"id": id_, "text": text})


def small(texts: Sequence[str], encode: Callable[[str, str], bytes] = _as_json) -> Records:
    return [(id_.encode(), encode(id_, text)) for text, id_ in zip(texts, _IDS, strict=False)]


def times() -> Iterator[datetime]:
    start = datetime(2024, 1, 1, tzinfo=UTC)
    return (start + timedelta(seconds=seconds) for seconds in count(0, _SECONDS_A_POST))


def made_up_word(number: int) -> str:
    return "z" + f"{number:04}".translate(str.maketrans("0123456789", "bcdfgaeiou"))


def write_subjects(folder: Path) -> Path:
    path = folder / "subjects.json"
    names = map(made_up_word, range(SUBJECTS))
    path.write_text(json.dumps({name.title(): [f"{name} mobile"] for name in names}))
    return path


def with_mentions(texts: Sequence[str]) -> list[str]:
    """One text in five gets the name of a subject, between two of its words."""
    chance, texts = random.Random(0), list(texts)
    for index in range(0, len(texts), _POSTS_A_MENTION):
        words = texts[index].split(" ")
        words.insert(chance.randrange(len(words)), made_up_word(chance.randrange(SUBJECTS)).title())
        texts[index] = " ".join(words)
    return texts


def _holding(tweet: dict, text: str) -> dict:
    if "retweeted_status" in tweet:
        original = _holding(tweet["retweeted_status"], text)
        return tweet | {"text": f"RT @example: {text}"[:140], "retweeted_status": original}
    if "extended_tweet" in tweet:
        extended = tweet["extended_tweet"] | {"full_text": text}
        return tweet | {"text": text[:140], "extended_tweet": extended}
    return tweet | {"text": text}
