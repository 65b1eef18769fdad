"""Copies of readable posts as broken encodings leave them, for the gate to learn from."""

import json
import random
import re
from collections.abc import Callable, Sequence

from motamot_training.data import lists

# Bijoy's fonts draw Bengali letters in the places of Latin ones.
_BIJOY = str.maketrans(
    dict(
        zip(
            "অইঈউঊঋএঐওঔকখগঘঙচছজঝঞটঠডঢণতথদধনপফবভমযরলশষসহ\u09dc\u09dd\u09dfৎংঃঁািীুূৃেৈৗ্।০১২৩৪৫৬৭৮৯",
            "ABCDEFGHIJKLMNOPQRSTUVWXYZ_`abcdefghijklmnopqrstuvwxy~„‡‰Š&|0123456789",
            strict=True,
        )
    )
    | {"আ": "Av"}
)
_CONSONANTS = "[ক-হ\u09dc\u09dd\u09df]"
_CLUSTER = f"{_CONSONANTS}(?:্{_CONSONANTS})*"
# They are typed in the order that they are drawn in, and a conjunct has a glyph of its own.
_SIGN_DRAWN_FIRST = re.compile(f"({_CLUSTER})([িেৈ])")
_REPH = re.compile(f"র্({_CONSONANTS})")
_CONJUNCT = re.compile(f"{_CONSONANTS}্{_CONSONANTS}")
_CONJUNCT_GLYPHS = "°±³µ¶·¼½¾ÀÁÂÃÅÆÈÉÊËÌÎÏ×ØÙÚÛÜÝÞßàáâãäåæçéêëìíîïðñòóôõö÷øùúûüýþÿ¯š›¤"


def bijoy(text: str) -> str:
    """Near enough to teach from: which glyph a conjunct gets is arbitrary."""
    for parts, letter in (("য়", "\u09df"), ("ড়", "\u09dc"), ("ঢ়", "\u09dd")):
        text = text.replace(parts[0] + "\u09bc", letter)
    text = text.replace("\u09cb", "\u09c7\u09be").replace("\u09cc", "\u09c7\u09d7")
    text = _REPH.sub(r"\1©", _SIGN_DRAWN_FIRST.sub(r"\2\1", text))
    text = text.replace("্য", "¨").replace("্র", "Ö")
    text = _CONJUNCT.sub(
        lambda m: _CONJUNCT_GLYPHS[sum(map(ord, m[0])) % len(_CONJUNCT_GLYPHS)], text
    )
    return re.sub(r"(?<!\S)‡", "†", text.translate(_BIJOY))


def _misread(codec: str) -> Callable[[str], str]:
    return lambda text: text.encode(errors="ignore").decode(codec, errors="replace")


_ENCODINGS: tuple[Callable[[str], str], ...] = (
    _misread("latin-1"),
    _misread("cp1252"),
    _misread("mac_roman"),
    lambda text: json.dumps(text)[1:-1],
    lambda text: repr(text.encode(errors="ignore")),
)


def garbled(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Bengali posts and runs of emoji in each broken form, and English with a broken negation."""
    chance = random.Random(seed)
    short = [text for text in texts if len(text) < 80]
    bengali = [
        text for text in short if sum("\u0980" <= c <= "\u09ff" for c in text) > len(text) / 2
    ]
    negated = [text.replace("'", "’") for text in short if "n't" in text]
    emoji = [
        (each + chance.choice(("", "\ufe0f"))) * chance.randint(1, 4)
        for each in chance.choices(list(lists.emoji_valences()), k=count // 8)
        if not each.isascii()
    ]
    broken = *chance.sample(bengali, count // 4), *chance.choices(negated, k=count // 4), *emoji
    return [
        *map(bijoy, chance.sample(bengali, count // 2)),
        *(chance.choice(_ENCODINGS)(text) for text in broken),
    ]
