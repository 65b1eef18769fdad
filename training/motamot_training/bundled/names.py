"""Finds the proper names of a corpus, so that its opinion of them does not become the model's."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

LEAST_USES = 4
CAPITALISED_SHARE = 0.85
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_LOWER_CASE = re.compile(r"(?<![\w@#/.])[a-z]{3,}\b")


def proper_names(texts: Sequence[str], ordinary: Collection[str]) -> list[str]:
    """Words that nearly always have a capital in mid-sentence, but for `ordinary` ones."""
    # Headlines give most of their words a capital.
    joined = "\n".join(
        text for text in texts if 3 * len(_CAPITALISED.findall(text)) <= text.count(" ")
    )
    capitalised = Counter(map(str.lower, _CAPITALISED.findall(joined)))
    lower_case = Counter(_LOWER_CASE.findall(joined))
    return [
        form
        for word, uses in capitalised.most_common()
        if uses >= max(LEAST_USES, CAPITALISED_SHARE * (uses + lower_case[word]))
        and word not in ordinary
        for form in (word, f"{word}'s")
    ]
