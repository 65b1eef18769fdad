"""Which character separates the cells of a text table."""

import csv
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Rows = list[list[str]]


def split_rows(lines: Iterable[str], delimiter: str) -> Rows:
    """A row for each line, so that a stray quotation mark swallows nothing."""
    return [
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines
    ]


def _rows_split(rows: Rows) -> int:
    return sum(len(row) > 1 for row in rows)


def sniff_delimiter(
    lines: Sequence[str],
    candidates: str = "\t;,|",
    score: Callable[[Rows], float] = _rows_split,
    split: Callable[[Any, str], Rows] = split_rows,
) -> str | None:
    """The candidate whose rows score highest, the first of equals; None if all score nothing.

    By default, that is the one that splits the most lines.
    """
    scores = {each: score(split(lines, each)) for each in candidates}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else None
