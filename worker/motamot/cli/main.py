"""The `motamot` command."""

import atexit
import gc
import importlib
import importlib.util
import os
import sys
from typing import cast

import click

from motamot.errors import MotamotError, SettingsError

# Each is the `command` of the module of that name in this package or, if it trains, an entry point.
COMMANDS = {
    "demo": "Try the real worker on an embedded broker.",
    "run": "Label the posts of a Kafka topic.",
    "label": "Label files, or standard input.",
    "explain": "Show what each word of a post did to its result.",
    "download": "Build the accurate model.",
    "feed": "Send a file's posts to a topic.",
    "watch": "Follow the output topic in the terminal.",
    "report": "Turn results into a page or a table, by subject and hour.",
    "replay": "Return dead letters to the input topic.",
    "suggest": "Pick the posts that are most worth labelling.",
    "train": "Turn labelled files into a bundle.",
    "export": "Turn a checkpoint into a bundle.",
    "evaluate": "Score a bundle on a labelled file.",
    "compare": "Train and score the papers' systems side by side.",
    "translate": "Translate a labelled corpus word by word.",
}
EXTRAS = {
    "fastavro": "avro",
    "jsonschema_rs": "avro",
    "huggingface_hub": "accurate",
    "safetensors": "accurate",
    "tokenizers": "accurate",
    "onnx": "train",
    "scipy": "train",
    "sklearn": "train",
    "torch": "train",
    "transformers": "teacher",
}


def load_command(name: str) -> click.Command:
    if importlib.util.find_spec(module := f"motamot.cli.{name}"):
        return cast(click.Command, importlib.import_module(module).command)
    from importlib.metadata import entry_points

    return cast(click.Command, entry_points(group="motamot.commands")[name].load())


class LazyGroup(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            extra = EXTRAS.get((error.name or "").partition(".")[0])
            if extra is None:
                raise
            raise SettingsError(
                f"this needs {error.name}, which comes with the '{extra}' extra. "
                f"In a checkout, run: pip install -e '.[{extra}]'"
            ) from None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="motamot")
def motamot() -> None:
    """Sentiment and its strength for Bengali and English posts, from Kafka or from files."""


def _skip_last_collection() -> None:
    # The extensions that come with torch print a long report of any objects left at the exit.
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Imports and batches make many objects and next to no cycles, and none matter at the exit.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    try:
        motamot(prog_name="motamot")
    except MotamotError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        click.echo(f"error: {place}{error.strerror or error}", err=True)
        sys.exit(1)
