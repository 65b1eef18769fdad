"""`motamot compare`."""

from pathlib import Path
from typing import get_args

import click
import msgspec

from motamot.cli.flags import flags
from motamot.errors import SettingsError
from motamot.files.corpus import CorpusSettings, read_corpus
from motamot_training.data.word_lists import read_lexicon
from motamot_training.papers.names import SystemName


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="TRAIN...")
@click.argument("test_file", type=Path, metavar="TEST")
@click.option(
    "--system",
    "systems",
    multiple=True,
    type=click.Choice(get_args(SystemName), case_sensitive=False),
    metavar="NAME",
    help=f"Only these, beside the majority baseline: {', '.join(get_args(SystemName)[1:])}.",
)
@click.option(
    "--lexicon",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="Word lists, or folders of them, whose tags paper-cnn-tags and dbn read.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="How many times to train each system whose training is random.",
)
@click.option("--sample", type=click.IntRange(1), metavar="POSTS", help="Train on only so many.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@flags("settings", CorpusSettings)
def command(
    files: tuple[Path, ...],
    test_file: Path,
    systems: tuple[SystemName, ...],
    lexicon: tuple[Path, ...],
    seeds: int,
    sample: int | None,
    as_json: bool,
    settings: CorpusSettings,
) -> None:
    """Train the papers' systems and our default recipe on TRAIN, and score each on TEST."""
    if "paper-cnn-tags" in systems and not lexicon:
        raise SettingsError("paper-cnn-tags needs word lists for its tags. Pass --lexicon.")
    from motamot_training.data.dataset import LabelledPosts
    from motamot_training.papers import comparison
    from motamot_training.papers.systems import SYSTEMS, Trial

    def note(message: str) -> None:
        click.echo(message, err=True)

    def read(paths: tuple[Path, ...]) -> LabelledPosts:
        corpus = read_corpus(paths, settings)
        corpus.report()
        return LabelledPosts(corpus.texts, corpus.labels)

    tags, test = read_lexicon(lexicon), read((test_file,))
    train = comparison.training_posts(read(files), [test], sample, note)
    test = comparison.answerable(test, train, note)
    chosen = [name for name in SYSTEMS if not systems or name in ("majority", *systems)]
    if not systems and not tags:
        note("leaving out paper-cnn-tags, which needs --lexicon")
        chosen.remove("paper-cnn-tags")
    standings = []
    for name in chosen:
        runs = []
        for seed in comparison.seeds_for(name, seeds):
            note(f"training {name}, seed {seed}")
            runs.append(comparison.run(name, Trial(train, seed, tags), [test]))
        standings.append(comparison.standing(name, runs, test))
    if as_json:
        result = {"train_posts": len(train), "test_posts": len(test), "systems": standings}
        click.echo(msgspec.json.format(msgspec.json.encode(result)))
    else:
        title = f"Trained on {len(train):,} posts, scored on {len(test):,}; mean ± sd over seeds"
        click.echo(comparison.table(title, standings).text())
