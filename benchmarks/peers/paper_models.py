"""The papers' CNN in plain torch, and their SVM in plain scikit-learn."""

import pickle
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC
from torch import nn

LABELS = ("negative", "neutral", "positive")
_WIDTHS = (3, 4, 5)
# The paper keeps 2,000. Fewer are quicker to fit, and only make this peer faster.
_COMPONENTS = 300
_WORD = r"[^\s।,.!?\"():;]+"


class Cnn(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, 100, padding_idx=0)
        self.embed.weight.data *= 0.1
        self.filters = nn.ModuleList(nn.Conv1d(100, 100, width) for width in _WIDTHS)
        self.head = nn.Sequential(nn.Dropout(), nn.Linear(300, 100), nn.ReLU(), nn.Linear(100, 3))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        vectors = self.embed(ids).transpose(1, 2)
        return self.head(torch.cat([each(vectors).relu().amax(2) for each in self.filters], 1))


@dataclass
class PaperModels:
    vocabulary: dict[str, int]
    cnn: Cnn
    svm: Pipeline

    @classmethod
    def fit(cls, texts: list[str], labels: list[str]) -> "PaperModels":
        torch.manual_seed(0)
        counts = Counter(word for text in set(texts) for word in re.findall(_WORD, text))
        known = sorted(word for word, count in counts.items() if count > 1)
        svm = make_pipeline(
            TfidfVectorizer(token_pattern=_WORD, min_df=3),
            TruncatedSVD(_COMPONENTS, n_iter=2, random_state=0),
            LinearSVC(),
        )
        polar = {t: label for t, label in zip(texts, labels, strict=True) if label != "neutral"}
        svm.fit(list(polar), list(polar.values()))
        # Otherwise scikit-learn copies the whole matrix for every post.
        svm[1].components_ = np.asfortranarray(svm[1].components_)
        models = cls({word: n for n, word in enumerate(known, 2)}, Cnn(len(known) + 2), svm)
        models._fit_cnn(texts, torch.tensor([LABELS.index(label) for label in labels]))
        return models

    def _fit_cnn(self, texts: list[str], targets: torch.Tensor) -> None:
        """One epoch, since the training posts are already repeated to weight them."""
        optimiser = torch.optim.Adam(self.cnn.parameters(), 2e-3, fused=True)
        for batch in torch.randperm(len(texts)).split(256):
            posts = [self._ids(texts[index])[:40] for index in batch.tolist()]
            padded = nn.utils.rnn.pad_sequence(posts, batch_first=True)
            optimiser.zero_grad()
            nn.functional.cross_entropy(self.cnn(padded), targets[batch]).backward()
            optimiser.step()
        self.cnn.eval().zero_grad()

    def _ids(self, text: str) -> torch.Tensor:
        ids = [self.vocabulary.get(word, 1) for word in re.findall(_WORD, text)]
        return torch.tensor(ids + [0] * max(_WIDTHS))

    @torch.inference_mode()
    def predict(self, text: str) -> tuple[str, float, float]:
        """The label, its probability and the SVM's margin."""
        confidence, index = self.cnn(self._ids(text)[None])[0].softmax(0).max(0)
        return LABELS[int(index)], float(confidence), float(self.svm.decision_function([text])[0])

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self))

    @staticmethod
    def load(path: Path) -> "PaperModels":
        torch.set_num_threads(1)
        return pickle.loads(path.read_bytes())
