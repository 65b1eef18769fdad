"""One HTML file, which runs no script and fetches nothing."""

from collections.abc import Iterable
from importlib.resources import files

from motamot.reports.table import escaped

SUFFIXES = (".html", ".htm")
POST_CHARACTERS = 600
ID_CHARACTERS = 40


def page(title: str, parts: Iterable[str]) -> bytes:
    """`parts` are markup, in which whatever came from a user is already escaped."""
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escaped(title)}</title><style>{style}</style></head><body>",
        f"<h1>{escaped(title)}</h1>",
        *parts,
        "</body></html>\n",
    ]
    return "\n".join(lines).encode()


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escaped(text)}</p>'


def legend(names: Iterable[str]) -> str:
    """Each name beside its colour."""
    return "".join(f'<span class="key"><i class="{name}"></i>{name}</span>' for name in names)
