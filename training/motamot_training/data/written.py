"""The model-written, model-labelled posts that come with training."""

from collections.abc import Callable
from pathlib import Path

from motamot_training.data.examples import Example, find_targets, label_of

FOLDER = Path(__file__).parents[1] / "bundled" / "written"


def written(wanted: Callable[[str], bool] = bool, folder: str = "") -> list[Example]:
    """A line is a rating, a complaint flag, a text and any targets."""
    examples = []
    for path in sorted(path for path in (FOLDER / folder).glob("*.tsv") if wanted(path.stem)):
        for line in path.read_text("utf-8").splitlines():
            rating, complaint, text, *rest = line.split("\t")
            pairs = [pair.rsplit("=", 1) for pair in "".join(rest).split(";") if pair]
            targets = find_targets(text, pairs)
            examples.append(
                Example(text, label_of(int(rating)), int(rating), complaint == "1", targets)
            )
    return examples
