"""New posts whose labels follow from those of the rated posts that they are made of."""

import random
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from motamot_training.distil.soft_targets import SoftTargets

# The first part is conceded, and the second is the verdict.
_CONTRASTS = {
    "english": (
        *("{}, but {}", "{} but {}", "{}. But {}", "{}. However, {}", "{}, yet {}"),
        *("Although {}, {}", "Even though {}, {}", "{}, but still {}"),
    ),
    "bengali": (
        *("{}, কিন্তু {}", "{} কিন্তু {}", "{}। কিন্তু {}", "{}, তবে {}", "{} তবে {}"),
        *("যদিও {}, {}", "{}, তবুও {}", "{} অথচ {}", "{} বাট {}"),
    ),
    "romanised": (
        *("{}, kintu {}", "{} kintu {}", "{} but {}", "{}. kinto {}", "{}, tobe {}"),
        *("jodio {}, {}", "{} tobe {}", "{}, tao {}"),
    ),
}
_SEQUENCES = {"english": ("{}. {}", "{}, {}"), "bengali": ("{}। {}", "{}, {}", "{} {}")}
_SEQUENCES["romanised"] = ("{}. {}", "{}, {}", "{} {}")
_ONE_CLAUSE = re.compile(
    r"(?!.*\b(but|though|yet|kintu|tobe)\b)(?!.*(কিন্তু|তবে))[^.,!?।\n]{8,55}[.!।]*"
)
_ROMANISED = re.compile(r"\b(valo|bhalo|na|nai|ta|er|onek|khub|ami|vai|hoy|kore|theke|ekta)\b")
_ENGLISH = re.compile(r"\b(the|is|was|my|i|it|and|to|you)\b")
_WORD = re.compile(r"[^\s.,!?।:;@#]+")


def _writing(text: str) -> str | None:
    if re.search("[\u0980-\u09ff]", text):
        return "bengali"
    romanised, english = (bool(each.search(text.lower())) for each in (_ROMANISED, _ENGLISH))
    return None if romanised == english else "romanised" if romanised else "english"


def joined(posts: SoftTargets, count: int, seed: int) -> SoftTargets:
    """Opposite opinions joined by a contrast, and opinions beside a neutral statement."""
    chance, parts = random.Random(seed), defaultdict(list)
    for index, (text, label) in enumerate(zip(posts.texts, posts.targets.argmax(1), strict=True)):
        if _ONE_CLAUSE.fullmatch(text) and (writing := _writing(text)):
            parts[writing, label].append(index)
    texts, verdicts = [], []
    for _ in range(count):
        writing, side = chance.choice(list(_CONTRASTS)), chance.choice((0, 2))
        contrast = chance.random() < 0.6
        verdict = chance.choice(parts[writing, side])
        other = chance.choice(parts[writing, 2 - side if contrast else 1])
        if contrast and abs(posts.extras[other, 0]) > abs(posts.extras[verdict, 0]):
            continue
        order = [other, verdict] if contrast else chance.sample([other, verdict], 2)
        form = chance.choice((_CONTRASTS if contrast else _SEQUENCES)[writing])
        texts.append(form.format(posts.texts[order[0]].rstrip(".!। "), posts.texts[order[1]]))
        verdicts.append(verdict)
    return posts.take(np.array(verdicts), texts)


def renamed(
    posts: SoftTargets, names: Collection[str], others: Sequence[str], count: int, seed: int
) -> SoftTargets:
    """Posts that hold one of `names`, with a made-up word or one of `others` in its place.

    That teaches that an unknown word where a name stands says nothing, whatever its spelling.
    """
    chance, listed = random.Random(seed), sorted(names)
    by_script = {plain: [n for n in listed if n.isascii() == plain] for plain in (True, False)}
    real = {plain: [n for n in others if n.isascii() == plain] for plain in (True, False)}

    def swap(word: re.Match[str]) -> str:
        if word[0].lower() not in names:
            return word[0]
        if chance.random() < 0.35:
            return chance.choice(real[word[0].isascii()])
        first, second = chance.sample(by_script[word[0].isascii()], 2)
        return first[: len(first) // 2 + 1] + second[len(second) // 2 :]

    holders = [
        index
        for index, text in enumerate(posts.texts)
        if any(word in names for word in _WORD.findall(text.lower()))
    ]
    chosen = chance.choices(holders, k=count)
    return posts.take(np.array(chosen), [_WORD.sub(swap, posts.texts[index]) for index in chosen])
