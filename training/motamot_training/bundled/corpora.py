"""The posts that the bundled models learn from: the data folder's, and this package's."""

import gzip
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from motamot.errors import SettingsError
from motamot_training.data.examples import Example, digest, find_targets, label_of
from motamot_training.data.written import written

HERE = Path(__file__).parent
# All whose terms allow commercial use. Their own labels are used only where a function says so.
UNLABELLED = (
    *("text/bn-comments", "text/bn-headlines", "text/shop-reviews", "text/bn-latin"),
    *("text/en-posts", "en-extra/tweets", "en-extra/dynasent", "en-extra/valence"),
    *("en-tweets/train", "en-sentiment140/train", "bn-latin/train"),
    *("bn-extra/cricket-restaurant", "bn-extra/mixed-sources"),
)


# One digest in 32.
_HELD_OUT_BELOW = "08"
_CORE_TOPICS = {"brands", "complaints", "contrast", "identity", "negation", "notices", "slang"}


def core_written() -> list[Example]:
    return written(lambda name: name.partition("-")[2] in _CORE_TOPICS)


def written_words() -> list[Example]:
    return written(lambda name: name.endswith("-words"))


def more_written(*, held_out: bool = False) -> list[Example]:
    """Runs of lines are held out together, since a minimal pair stands on adjacent lines."""
    examples = written(lambda name: name.partition("-")[2] not in {*_CORE_TOPICS, "words"})
    return [each for line, each in enumerate(examples) if (line // 10 % 9 == 4) == held_out]


def all_written() -> list[Example]:
    """All but those that are held out."""
    others = (each for folder in ("plain", "customers") for each in written(folder=folder))
    return [*core_written(), *more_written(), *written_words(), *others]


class Corpora:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def rows(self, name: str) -> list[dict[str, Any]]:
        path = next(self._folder.glob(f"{name}.jsonl*"), None)
        if path is None:
            raise SettingsError(f"{self._folder} has no {name}.jsonl. Give the data folder.")
        content = path.read_bytes()
        return msgspec.json.Decoder().decode_lines(
            gzip.decompress(content) if path.suffix == ".gz" else content
        )

    def texts(self, name: str) -> list[str]:
        return [row["text"] for row in self.rows(name)]

    def rated(self, name: str) -> list[Example]:
        return msgspec.convert(self.rows(f"rated/{name}"), list[Example])

    def labelled(self, name: str, corpus: int) -> list[Example]:
        """By people, in a corpus's own way. A valence of 1 is a rating of 2."""
        return [
            Example(
                row["text"],
                row.get("label"),
                2 * row["valence"] if "valence" in row else None,
                corpus=corpus,
            )
            for row in self.rows(name)
        ]

    def targeted(self, name: str) -> list[Example]:
        """Each text once, with all of its targets."""
        pairs = defaultdict(list)
        for row in self.rows(f"targets/{name}-train"):
            pairs[row["text"]].append((row["target"], row["label"]))
        examples = (Example(text, targets=find_targets(text, its)) for text, its in pairs.items())
        return [example for example in examples if example.targets]

    def further_rated(self, pattern: str = "*", *, held_out: bool = False) -> list[Example]:
        """Posts of the data folder that a model rated. A line is a digest, a rating and a flag."""
        paths = sorted((HERE / "ratings").glob(f"{pattern}.tsv"))
        rows = (line.split() for path in paths for line in path.read_text().splitlines())
        return [
            Example(
                self._by_digest[bytes.fromhex(key)], label_of(int(rating)), int(rating), flag == "1"
            )
            for key, rating, flag in rows
            if (key < _HELD_OUT_BELOW) == held_out
        ]

    @cached_property
    def _by_digest(self) -> dict[bytes, str]:
        return {digest(text): text for name in UNLABELLED for text in self.texts(name)}
