"""A small model-written corpus whose labels follow from a few words."""

import json
import random
from dataclasses import replace

from motamot.text.pipeline import TextSettings
from motamot_export.network import Shape
from motamot_training.data.dataset import LabelledPosts
from motamot_training.fit.recipes import RECIPES
from motamot_training.progress import Progress

THINGS = ["soup", "bus", "film", "room", "song", "shop", "খাবার", "গান", "বাস", "দোকান"]
TIMES = ["today", "again", "tonight", "here", "lately", "then", "আজ", "আবার", "এখন", "কাল"]
WORDS = {
    "negative": ["dreadful", "nasty", "rotten", "বাজে", "জঘন্য"],
    "neutral": ["listed", "moved", "numbered", "খোলা", "নীল"],
    "positive": ["lovely", "superb", "splendid", "দারুণ", "চমৎকার"],
}
TINY = replace(
    RECIPES["default"],
    shape=Shape(
        dimensions=16, widths=(3,), filters=16, summed=4, hidden=16, flipped=4, contexts=True
    ),
    text=TextSettings(piece_bits=8),
    epochs=3,
    learning_rate=0.01,
    vector_learning_rate=0.01,
    svd_components=8,
)


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += message + "\n"


def posts(count, labels=tuple(WORDS), seed=0):
    frames = [
        (f"the {thing} was {word} {time}", label)
        for label in labels
        for word in WORDS[label]
        for thing in THINGS
        for time in TIMES
    ]
    texts, given = zip(*random.Random(seed).sample(frames, count), strict=True)
    return LabelledPosts(list(texts), list(given))


def write(path, corpus):
    rows = zip(corpus.texts, corpus.labels, strict=True)
    path.write_text("".join(json.dumps({"text": t, "label": label}) + "\n" for t, label in rows))
    return path


def accuracy(classifier, corpus):
    results = classifier.classify(corpus.texts)
    return sum(r.label == label for r, label in zip(results, corpus.labels, strict=True)) / len(
        corpus
    )
