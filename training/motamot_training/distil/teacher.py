"""A pretrained transformer with low-rank adapters, and heads for all that it is taught."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from motamot.atomic import replacing
from motamot.errors import MotamotError
from motamot.model.predictions import Label
from motamot.model.transformer.adapters import METADATA_KEY, AdapterSettings, Task
from motamot.model.transformer.subwords import SubwordTokeniser
from motamot_training.distil.quantise import QuantisedLinear

SUBWORDS_A_BATCH = 512


@dataclass(frozen=True, kw_only=True)
class TeacherShape:
    kept: float = 7 / 8
    """The share of layers that is kept: the top ones serve pre-training more than a new task."""
    frozen: float = 5 / 12
    """The share of the layers, from the bottom, that has no adapters."""
    rank: int = 16


class Teacher(nn.Module):
    """Any BERT-like encoder. Make one with `untrained` or `load`.

    Each corpus that draws the lines in its own way has a head of its own, so that it teaches the
    adapters and leaves the answers alone. Head 0 gives the answers.
    """

    def __init__(self, settings: AdapterSettings, corpora: int = 1) -> None:
        super().__init__()
        self.settings = settings
        config = _configuration(settings.base)
        config.num_hidden_layers = settings.layers
        self.encoder: Any = _pretrained(
            AutoModel, settings.base, config=config, dtype=torch.float32
        )
        # It stays in this mode: drawing dropout masks is slow, and so few passes need none.
        self.encoder.eval().requires_grad_(False)
        self.encoder.pooler = None
        tokeniser = _pretrained(AutoTokenizer, settings.base)
        self.tokeniser = SubwordTokeniser(tokeniser.backend_tokenizer)
        self._pad = tokeniser.pad_token_id
        width, labels = config.hidden_size, len(settings.labels)
        self.head = nn.Linear(width, corpora * (labels + 2))
        self.toward = nn.Linear(2 * width, labels)
        for parameter in (*self.head.parameters(), *self.toward.parameters()):
            nn.init.zeros_(parameter)
        # The heads read standardised vectors, since a few channels are far larger than the rest.
        self._mean, self._deviation = torch.zeros(width), torch.ones(width)

    @classmethod
    def untrained(
        cls,
        base: str,
        labels: tuple[Label, ...],
        tasks: tuple[Task, ...],
        sample: Sequence[str],
        *,
        corpora: int,
        shape: TeacherShape,
    ) -> Self:
        """`sample` is some typical posts, which set the ranges of the integers."""
        depth = _configuration(base).num_hidden_layers
        layers, frozen = math.ceil(depth * shape.kept), round(depth * shape.frozen)
        self = cls(AdapterSettings(base=base, layers=layers, labels=labels, tasks=tasks), corpora)
        inputs = self.pad([encoding.ids for encoding in self.tokeniser.encode(sample)])
        real, ranges = inputs["attention_mask"].bool(), {}

        def measure(layer: nn.Module, values: tuple[Tensor]) -> None:
            rows = values[0][real]
            centre = rows.mean(0).half().float()
            ranges[layer] = centre, (rows - centre).abs().amax(0).half().float()

        for _, _, layer in self._dense_layers():
            layer.register_forward_pre_hook(measure)
        with torch.no_grad():
            vectors = self.encoder(**inputs).last_hidden_state[real]
        self._mean, self._deviation = vectors.mean(0), vectors.std(0) + 1e-3
        for number, name, layer in self._dense_layers():
            learns = number >= frozen
            rank = shape.rank if learns and not name.endswith(("key", "k_lin")) else 0
            quantised = QuantisedLinear(layer, *ranges.pop(layer), rank=rank, gradients=learns)
            self.encoder.set_submodule(name, quantised)
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        """One that `save` wrote, for reading only."""
        with safetensors.safe_open(path, "pt") as file:
            self = cls(msgspec.json.decode(file.metadata()[METADATA_KEY], type=AdapterSettings))
        saved = {name: value.float() for name, value in safetensors.torch.load_file(path).items()}
        for _, name, layer in self._dense_layers():
            if f"{name}.up" in saved:
                layer.weight += saved[f"{name}.up"] @ saved[f"{name}.down"]
            ranges = saved[f"{name}.centre"], saved[f"{name}.spread"]
            self.encoder.set_submodule(
                name, QuantisedLinear(layer, *ranges, rank=0, gradients=False)
            )
        self.load_state_dict(saved, strict=False)
        return self

    @torch.no_grad()
    def save(self, path: Path) -> None:
        tensors = {
            f"{name}.{part}": value.half()
            for name, layer in self.encoder.named_modules()
            if isinstance(layer, QuantisedLinear)
            for part, value in layer.state_dict().items()
        }
        outputs = len(self.settings.labels) + 2
        for name, head in (("head", self.head), ("toward", self.toward)):
            copies = head.in_features // len(self._mean)
            weight = head.weight[:outputs] / self._deviation.repeat(copies)
            tensors[f"{name}.weight"] = weight
            tensors[f"{name}.bias"] = head.bias[:outputs] - weight @ self._mean.repeat(copies)
        metadata = {METADATA_KEY: msgspec.json.encode(self.settings).decode()}
        with replacing(path) as partial:
            safetensors.torch.save_file(tensors, partial, metadata)

    def pad(self, posts: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        rows = [torch.tensor(ids) for ids in posts]
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=self._pad)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        return {"input_ids": ids, "attention_mask": mask}

    def forward(self, posts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """A vector for each subword, and their mean for each post."""
        inputs = self.pad(posts)
        vectors = (self.encoder(**inputs).last_hidden_state - self._mean) / self._deviation
        mask = inputs["attention_mask"].unsqueeze(-1)
        return vectors, (vectors * mask).sum(1) / mask.sum(1)

    @torch.inference_mode()
    def read(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each post: a logit for each label, the rating, and the logit of a complaint."""
        answers: Tensor = self.head(self._means(texts))
        return answers[:, : len(self.settings.labels) + 2].numpy()

    @torch.inference_mode()
    def word_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word's input embedding, then the last layer's reading, which knows polarity."""
        table = self.encoder.get_input_embeddings().weight
        embedded = [table[encoding.ids].mean(0) for encoding in self.tokeniser.encode(words)]
        return torch.hstack([torch.stack(embedded), self._means(words)]).numpy()

    def _means(self, texts: Sequence[str]) -> Tensor:
        posts = [encoding.ids for encoding in self.tokeniser.encode(texts)]
        order = np.argsort([-len(ids) for ids in posts], kind="stable")
        means, done = torch.empty(len(posts), len(self._mean)), 0
        while done < len(order):
            batch = order[done : done + SUBWORDS_A_BATCH // len(posts[order[done]])]
            means[batch] = self([posts[index] for index in batch])[1]
            done += len(batch)
        return means

    def _dense_layers(self) -> Iterator[tuple[int, str, nn.Linear]]:
        """Each with its name, and the number of the encoder's layer that holds it."""
        modules = self.encoder.named_modules()
        prefix, stack = next(pair for pair in modules if isinstance(pair[1], nn.ModuleList))
        for number, block in enumerate(stack):
            for name, layer in list(block.named_modules(prefix=f"{prefix}.{number}")):
                if isinstance(layer, nn.Linear):
                    yield number, name, layer


def _configuration(base: str) -> Any:
    return _pretrained(AutoConfig, base)


def _pretrained(kind: Any, base: str, **options: Any) -> Any:
    # Some stored weights go unused, which transformers reports at length as if a fault.
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return kind.from_pretrained(base, **options)
    except (OSError, ValueError) as error:
        raise MotamotError(
            f"cannot load the transformer '{base}': {str(error).splitlines()[0]} Give a folder, "
            "or a name on Hugging Face such as FacebookAI/xlm-roberta-base."
        ) from None
