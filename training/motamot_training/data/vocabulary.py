"""What a corpus says of its own words and scripts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from motamot.text.characters import LETTER, SCRIPTS
from motamot.text.pipeline import slices
from motamot.text.tokeniser import Tokeniser

# A stray quotation in a large corpus teaches nothing of its script.
LEAST_SCRIPT_SHARE = 0.001


def count_words(tokeniser: Tokeniser, texts: Sequence[str]) -> Counter[str]:
    return Counter(w for part in slices(texts) for words in tokeniser.words(part) for w in words)


def common_words(counts: Counter[str], *, least_count: int, most_words: int) -> list[str]:
    """Commonest first. Rare words are dropped: there is too little to learn of them."""
    return [word for word, count in counts.most_common(most_words) if count >= least_count]


def scripts_seen(tokeniser: Tokeniser, texts: Sequence[str]) -> set[str]:
    size = LETTER + len(SCRIPTS)
    kinds = [np.bincount(tokeniser.split(part).kinds, minlength=size) for part in slices(texts)]
    counts = np.sum(kinds, axis=0)[LETTER:]
    return {SCRIPTS[i] for i in np.flatnonzero(counts > LEAST_SCRIPT_SHARE * counts.sum())}
