"""What is known of each word before any post is read, which the CNN's vectors start from."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer

from motamot.model.transformer.hub import fetch
from motamot_export.linear import Floats
from motamot_training.bundled.teacher import TEACHER
from motamot_training.data import lists
from motamot_training.distil.teacher_cache import main_directions

DIMENSIONS = 192


def word_vectors(words: Sequence[str]) -> Floats:
    """The common words teach what each mark means, and the rare ones then share in that."""
    marks = [[word in marked for marked in polar_words().values()] for word in words]
    return np.hstack([_embedded(words), np.array(marks, np.float32)])


@cache
def polar_words() -> dict[str, set[str]]:
    """By their mark in the list."""
    marked = defaultdict(set)
    for mark, *words in lists.rows("polarity.txt"):
        marked[mark].update(words)
    return marked


def _embedded(words: Sequence[str]) -> Floats:
    """The mean of the teacher's input embeddings of each word's subwords."""
    folder = fetch(TEACHER)
    with safe_open(folder / "model.safetensors", "pt") as file:
        table = file.get_tensor("roberta.embeddings.word_embeddings.weight")
    tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
    rows = [tokeniser.encode(word, add_special_tokens=False).ids for word in words]
    ids = torch.tensor([id_ for row in rows for id_ in row])
    starts = torch.from_numpy(np.cumsum([0, *map(len, rows[:-1])]))
    means = torch.nn.functional.embedding_bag(ids, table, starts).numpy()
    return main_directions(means, DIMENSIONS, seed=0)
