"""What each token of a post did to its result, found by leaving it out."""

import html

import msgspec
import numpy as np

from motamot.errors import MotamotError
from motamot.model.classifier import Classifier
from motamot.model.predictions import Prediction
from motamot.text.arrays import text_of
from motamot.text.characters import BOUNDARY
from motamot.text.token_table import FIRST_TAG, NAME, RESERVED, TAGS, UNKNOWN

# The post is read once more for each token, so the work grows with the square of its length.
MOST_TOKENS = 1000


class TokenEffect(msgspec.Struct, frozen=True):
    token: str
    read_as: str
    """`known`, `name`, `unknown` (read from its pieces) or `dropped`."""
    tag: str | None
    negated: bool
    on_label: float
    """How much likelier the token makes the label that the post came nearest to."""
    on_score: float


class Explanation(msgspec.Struct, frozen=True):
    prediction: Prediction
    tokens: list[TokenEffect]


def explain(classifier: Classifier, text: str) -> Explanation:
    (prediction,) = classifier.classify([text])
    tokens = classifier.pipeline.tokeniser.split([text])
    spellings = tokens.spellings()
    places = np.flatnonzero(tokens.kinds > BOUNDARY).tolist()
    if len(places) > MOST_TOKENS:
        raise MotamotError(
            f"the post has {len(places):,} tokens, and explain takes up to {MOST_TOKENS:,}. "
            "Explain a part of it."
        )
    typed, spans = text_of(tokens.typed), tokens.rows[["typed_start", "typed_end"]][places].tolist()
    without = [html.escape(f"{typed[:start]} {typed[end:]}", quote=False) for start, end in spans]
    readings = classifier.read([text, *without])
    likelihood = readings.probabilities[:, readings.probabilities[0].argmax()]
    encoded = classifier.pipeline.encode_tokens(tokens)
    negated = set(encoded.sources[encoded.negated].tolist())

    def effect(reading: int, place: int) -> TokenEffect:
        ids = encoded.ids[encoded.sources == place].tolist()
        tags = [TAGS[id_ - FIRST_TAG] for id_ in ids if FIRST_TAG <= id_ < len(RESERVED)]
        read_as = {UNKNOWN: "unknown", NAME: "name"}.get(ids[0], "known") if ids else "dropped"
        return TokenEffect(
            spellings[place],
            read_as if len(ids) > len(tags) else "dropped",
            tags[0] if tags else None,
            place in negated,
            round(float(likelihood[0] - likelihood[reading]), 3) + 0.0,
            round(float(readings.score[0] - readings.score[reading]), 2) + 0.0,
        )

    # Reading 0 is the whole post.
    return Explanation(prediction, [effect(*each) for each in enumerate(places, 1)])
