"""Runs `motamot demo` and draws its table for the README: `python -m docs.picture`."""

import os
import subprocess
import sys
from html import escape
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import SVG_EXPORT_THEME as THEME
from rich.text import Text

WIDTH, LINE, MARGIN = 940, 22, 18


def drawn(line: Text, y: int) -> str:
    """Each row is one run of text: a grid of cells would pull Bengali letters apart."""
    line.rstrip()
    spans = []
    for words, style, _ in line.render(Console()):
        colour = style.color.get_truecolor(THEME) if style and style.color else None
        fill = colour.hex if colour else "#8b949e" if style and style.dim else "#e6edf3"
        spans.append(f'<tspan fill="{fill}">{escape(words)}</tspan>')
    return f'<text x="{MARGIN}" y="{y}" xml:space="preserve">{"".join(spans)}</text>'


def main() -> None:
    command = [sys.executable, "-m", "motamot", "demo"]
    colours = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color"}
    table = subprocess.check_output(command, env=colours, encoding="utf-8")
    lines = Text.from_ansi(f"$ make demo\n{table.rstrip()}").split()
    height = LINE * len(lines) + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-size="14" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#161b22"/>',
        *(drawn(line, MARGIN + 15 + LINE * number) for number, line in enumerate(lines)),
        "</svg>\n",
    ]
    Path(__file__).with_name("demo.svg").write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    main()
