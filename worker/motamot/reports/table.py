"""A table of text, for a terminal or a page."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

from motamot.printable import printable


class Html(str):
    """Markup of our own. Any other string is escaped on its way into a page."""


@dataclass(frozen=True)
class Table:
    """The first row is the header, and the first column names each row."""

    title: str
    rows: list[list[str]]

    def text(self) -> str:
        rows = [list(map(printable, row)) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n  ".join([printable(self.title), *lines])

    def html(self, style: str = "") -> str:
        header, *rows = ([escaped(cell) for cell in row] for row in self.rows)
        lines = ["".join(f"<th>{cell}</th>" for cell in header)]
        lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
        body = "".join(f"<tr>{line}</tr>\n" for line in lines)
        table = f'<div class="scroll {style}"><table>{body}</table></div>'
        heading = f"<h3>{escaped(self.title)}</h3>" if self.title else ""
        return heading + (table if rows else "<p>None.</p>")


def escaped(text: str) -> str:
    return text if isinstance(text, Html) else html.escape(printable(text))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
