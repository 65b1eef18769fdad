"""Reads word lists, as they are published or typed, into one lexicon.

A list gives each entry a tag (`good,positive`) or a signed score (`good 1.9`), puts its entries
under columns headed by tags, or has one tag in its file's name (`BN_POS.txt`). Each listing of an
entry is a vote. The tag with the most votes wins, and a tie leaves the entry untagged, so the order
of files never matters.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from motamot.errors import MotamotError
from motamot.files.names import label_named
from motamot.model.predictions import LABELS, Label
from motamot_training.data.word_rows import WordRow, read_rows

log = logging.getLogger(__name__)

# Published lists come with these. Negators are not sentiment words: the pipeline marks negation.
NOT_LISTS = {"licence", "license", "readme", "copying", "negation", "negations", "negators", "ambi"}
HEADINGS = {"word", "words", "term", "terms", "phrase", "phrases", "token", "tokens", "entry"}
SCORE = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)")
PART_OF_SPEECH = re.compile(r"[anrsuv]|noun|verb|adj(ective)?|adv(erb)?", re.IGNORECASE)


def read_lexicon(paths: Sequence[Path]) -> dict[str, Label]:
    """The tag of each word or phrase in these files and folders, spelled as they spell it."""
    votes: defaultdict[str, Counter[Label]] = defaultdict(Counter)
    for path in _files(paths):
        for cell, tag in _listings(path):
            for entry in _entries(cell):
                votes[entry][tag] += 1
    lexicon = {}
    for entry, tally in votes.items():
        (tag, most), *others = tally.most_common()
        if not others or others[0][1] < most:
            lexicon[entry] = tag
    if ties := len(votes) - len(lexicon):
        log.warning("%d lexicon entries are listed equally under two tags, and get none", ties)
    if paths and not lexicon:
        raise MotamotError(
            f"found no tagged words in {', '.join(map(str, paths))}. Comments, licences, readmes "
            "and lists of negations are passed over."
        )
    return lexicon


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            hidden = any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            if hidden or file.is_dir():
                continue
            if NOT_LISTS.intersection(_name_words(file)) and not _named_tag(file):
                log.info("passing over %s: by its name it lists no sentiment words", file)
            else:
                yield file


def _name_words(path: Path) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", path.name)]


def _named_tag(path: Path) -> Label | None:
    tags = set(map(label_named, _name_words(path))) - {None}
    return tags.pop() if len(tags) == 1 else None


def _heads_columns(cells: list[str]) -> bool:
    tags = [label_named(cell) for cell in cells if cell]
    return all(tags) and len(set(tags)) > 1


def _fitting(rows: list[WordRow]) -> int:
    if any(_heads_columns(row.cells) for row in rows[:2]):
        return len(rows)
    split = (row.cells for row in rows if len(row.cells) > 1)
    return sum(any(label_named(cell) or _is_score(cell) for cell in cells) for cells in split)


def _listings(path: Path) -> Iterator[tuple[str, Label]]:
    rows = read_rows(path, _fitting)
    if not rows:
        return
    for start, heading in enumerate(rows[:2], 1):
        tags = [label_named(cell) for cell in heading.cells]
        if _heads_columns(heading.cells):
            for row in rows[start:]:
                yield from ((cell, tag) for cell, tag in zip(row.cells, tags, strict=False) if tag)
            return
    scores = _column(rows, _is_score)
    signed = [
        column for column in scores if any(row[column].startswith(("-", "−")) for row in rows)
    ]
    tagged = _column(rows, label_named)
    others = {*scores, *tagged, *_column(rows, PART_OF_SPEECH.fullmatch)}
    words = [column for column in _column(rows, bool) if column not in others]
    if words and tagged:
        yield from _marked(path, rows, words[0], tagged[0], label_named)
    elif words and signed:
        yield from _marked(path, rows, words[0], signed[0], _sign)
    elif words and (tag := _named_tag(path)):
        top = [index for index, row in enumerate(rows[:2], 1) if row[words[0]].lower() in HEADINGS]
        yield from ((row[words[0]], tag) for row in rows[max(top, default=0) :])
    else:
        cause = "no score is below zero" if scores else "it has no column of tags or scores"
        raise MotamotError(
            f"{path}: cannot tell which words are positive and which negative: {cause}. Write "
            "positive, negative, neutral or a signed score beside each word, or put one of those "
            "tags in the file's name."
        )


def _column(rows: list[WordRow], fits: Callable[[str], object]) -> list[int]:
    """The columns in which at least half of the rows fit."""
    hits = Counter(index for row in rows for index, cell in enumerate(row.cells) if fits(cell))
    return sorted(index for index, count in hits.items() if 2 * count >= len(rows))


def _marked(
    path: Path, rows: list[WordRow], word: int, mark: int, tag_of: Callable[[str], Label | None]
) -> Iterator[tuple[str, Label]]:
    started = False
    for row in rows:
        if tag := tag_of(row[mark]):
            started = True
            yield row[word], tag
        # Above the first entry may be a title and a header, but a mistyped tag is neither.
        elif started or get_close_matches(row[mark].lower(), LABELS, cutoff=0.8):
            raise MotamotError(
                f"{path}, row {row.number}: {row[word][:40]!r} has {row[mark][:40]!r} where the "
                "other rows have a tag (positive, negative, neutral) or a score."
            )


def _is_score(cell: str) -> bool:
    return SCORE.fullmatch(cell) is not None


def _sign(cell: str) -> Label | None:
    if not _is_score(cell):
        return None
    score = float(cell.replace(",", ".").replace("−", "-"))
    return "neutral" if score == 0 else "positive" if score > 0 else "negative"


def _entries(cell: str) -> list[str]:
    """Underscores join a phrase and commas part words, except in faces such as o_O and :-,"""
    if not any(len(part) > 1 and part[0].isalpha() for part in re.split("[_,;]", cell)):
        return [cell] if cell else []
    return [entry for part in re.split("[,;]", cell.replace("_", " ")) if (entry := part.strip())]
