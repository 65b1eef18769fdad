"""The posts that the bundled models learn from: the data folder's, and those kept in this package."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import msgspec

from motamot.errors import SettingsError
from motamot.model.predictions import Label
from motamot_training.data.examples import Example, Target, digest, label_of

HERE = Path(__file__).parent
# All whose terms allow commercial use. Their own labels are used only where a function says so.
UNLABELLED = (
    *("text/bn-comments", "text/bn-headlines", "text/shop-reviews", "text/bn-latin"),
    *("text/en-posts", "en-extra/tweets", "en-extra/dynasent", "en-extra/valence"),
    *("en-tweets/train", "en-sentiment140/train", "bn-latin/train"),
    *("bn-extra/cricket-restaurant", "bn-extra/mixed-sources"),
)


def written(pattern: str = "*") -> list[Example]:
    """The model-written posts. A line is a rating, a complaint flag, a text and any targets."""
    examples = []
    for path in sorted((HERE / "written").glob(f"{pattern}.tsv")):
        for line in path.read_text("utf-8").splitlines():
            rating, complaint, text, *rest = line.split("\t")
            pairs = [pair.rsplit("=", 1) for pair in "".join(rest).split(";") if pair]
            targets = _targets(text, pairs)
            examples.append(
                Example(text, label_of(int(rating)), int(rating), complaint == "1", targets)
            )
    return examples


def _targets(text: str, pairs: Iterable[Iterable[str]]) -> tuple[Target, ...]:
    found = ((re.search(re.escape(name), text, re.IGNORECASE), label) for name, label in pairs)
    return tuple(Target(*match.span(), cast(Label, label)) for match, label in found if match)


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
        examples = (Example(text, targets=_targets(text, its)) for text, its in pairs.items())
        return [example for example in examples if example.targets]

    def further_rated(self, pattern: str = "*") -> Iterator[Example]:
        """Posts of the data folder that a model rated. A line is a digest, a rating and a flag."""
        for path in sorted((HERE / "ratings").glob(f"{pattern}.tsv")):
            for key, rating, complaint in map(str.split, path.read_text().splitlines()):
                text = self._by_digest[bytes.fromhex(key)]
                yield Example(text, label_of(int(rating)), int(rating), complaint == "1")

    @cached_property
    def _by_digest(self) -> dict[bytes, str]:
        return {digest(text): text for name in UNLABELLED for text in self.texts(name)}
