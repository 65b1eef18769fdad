"""Leaves out the subwords of scripts that a bundle does not read.

They are half of a multilingual model's embeddings, and most of its tokeniser's memory. Text in the
bundle's own scripts is split exactly as before; a stray word in another is spelt letter by letter.
"""

import functools
import unicodedata
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from motamot.text.characters import SCRIPTS


def pruned(tokeniser: bytes, scripts: Collection[str]) -> tuple[bytes, NDArray[np.intp]]:
    """The smaller tokeniser, and for each of its ids the id that the subword had."""
    saved = msgspec.json.decode(tokeniser)
    model, added = saved["model"], saved["added_tokens"]
    # Only in a unigram model does leaving out a subword change no other.
    if model.get("type", "Unigram" if "unk_id" in model else None) != "Unigram":
        ids = Tokenizer.from_buffer(tokeniser).get_vocab().values()
        return tokeniser, np.arange(max(ids) + 1)

    @functools.cache
    def unread(character: str) -> bool:
        script = unicodedata.name(character, "").partition(" ")[0]
        return character.isalpha() and (script if script in SCRIPTS else "OTHER") not in scripts

    special = {token["id"] for token in added}
    pieces = model["vocab"]
    kept = [
        id_
        for id_, (piece, _) in enumerate(pieces)
        if len(piece) == 1 or id_ in special or not any(map(unread, piece))
    ]
    model["vocab"] = [pieces[id_] for id_ in kept]
    kept += sorted(special.difference(kept))
    new = {old: id_ for id_, old in enumerate(kept)}
    model["unk_id"] = new.get(model["unk_id"])
    for token in added:
        token["id"] = new[token["id"]]
    _renumber(saved["post_processor"] or {}, new)
    return msgspec.json.encode(saved), np.array(kept)


def _renumber(processor: dict[str, Any], new: dict[int, int]) -> None:
    """The subwords that are put around every post."""
    for token in processor.get("special_tokens", {}).values():
        token["ids"] = [new[id_] for id_ in token["ids"]]
    for key in {"cls", "sep"} & processor.keys():
        processor[key][1] = new[processor[key][1]]
    for inner in processor.get("processors", ()):
        _renumber(inner, new)
