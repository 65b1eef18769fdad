"""`motamot translate`."""

from pathlib import Path

import click
import msgspec

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.corpus import CorpusSettings, read_corpus
from motamot.files.output import open_destination
from motamot.files.source import format_suffix
from motamot.printable import printable
from motamot_training.papers.translation import Dictionary


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.option(
    "--dictionary",
    required=True,
    type=Path,
    metavar="FILE",
    help="A word and its translation on each row. A word's first translation is used.",
)
@click.option("--keep-unknown", is_flag=True, help="Keep the words that the dictionary lacks.")
@click.option("-o", "--output", type=Path, metavar="FILE.jsonl", help="Instead of standard output.")
@flags("settings", CorpusSettings)
def command(
    files: tuple[Path, ...],
    dictionary: Path,
    keep_unknown: bool,
    output: Path | None,
    settings: CorpusSettings,
) -> None:
    """Translate a labelled corpus word by word, into JSON Lines that `train` reads."""
    if output and format_suffix(output) not in ("", ".jsonl", ".ndjson"):
        raise SettingsError(f"--output {output}: translate writes JSON Lines. Name it FILE.jsonl.")
    with open_destination(output, [*files, dictionary]) as file:
        words = Dictionary(dictionary)
        corpus = read_corpus(files, settings)
        corpus.report()
        done = words.translate(corpus, keep_unknown=keep_unknown)
        posts = zip(done.corpus.ids, done.corpus.texts, done.corpus.labels, strict=True)
        records = [{"id": id_, "text": text, "label": label} for id_, text, label in posts]
        file.write(msgspec.json.Encoder().encode_lines(records))
    summary = f"Translated {len(done.corpus):,} posts and {done.coverage:.0%} of their words."
    if done.emptied:
        summary += f" Posts left out, with no word in the dictionary: {done.emptied:,}."
    if missing := [word[:30] for word, _ in done.missing.most_common(10)]:
        summary += f" Most often missing: {', '.join(missing)}."
    click.echo(printable(summary), err=True)
