"""A pretrained transformer, fine-tuned on a CPU, that the small CNN learns from."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from motamot.errors import MotamotError
from motamot_training.distil.quantise_old import quantise
from motamot_training.progress import Report

MAX_PIECES = 80
# Of the encoder's layers: the top ones serve its pre-training more than a new task.
KEPT_SHARE = 3 / 4
FROZEN_SHARE = 1 / 3
LEARNING_RATE = 6e-5
HEAD_LEARNING_RATE = 3e-4
TRAINING_BATCH = 24
PIECES_A_BATCH = 2048

_LINK = re.compile(r"https?://\S+")
_MENTION = re.compile(r"(?:@\w+\s*)+")


def _number_type() -> torch.dtype:
    """bfloat16 is much faster where the CPU has it, and far slower where not."""
    native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Transformer:
    """A BERT-like encoder from the Hugging Face hub, or from a folder, with a label head.

    Either `fit` and `save` one, or `load` one and read with it. `sample` is a few typical posts.
    """

    def __init__(self, source: str, classes: int, sample: Sequence[str]) -> None:
        # Some stored weights go unused, which transformers reports at length as if a fault.
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._tokeniser: Any = AutoTokenizer.from_pretrained(source)
            config = AutoConfig.from_pretrained(source)
            depth = config.num_hidden_layers
            config.num_hidden_layers = math.ceil(depth * KEPT_SHARE)
            self._encoder: Any = AutoModel.from_pretrained(
                source, config=config, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise MotamotError(
                f"cannot load the teacher '{source}': {cause} Give --teacher a folder, or a name "
                "on the Hugging Face hub such as FacebookAI/xlm-roberta-base."
            ) from None
        # It stays in this mode: drawing dropout masks is slow, and so few passes need none.
        self._encoder.eval().requires_grad_(False)
        layers = next(m for m in self._encoder.modules() if isinstance(m, torch.nn.ModuleList))
        self._head = torch.nn.Linear(config.hidden_size, classes)
        for parameter in self._head.parameters():
            torch.nn.init.zeros_(parameter)
        frozen = int(depth * FROZEN_SHARE)
        self._thawed = layers[frozen:].requires_grad_(True)
        self._learner = torch.nn.ModuleList([self._thawed, self._head])
        self._sample = self._pad(self._encode(sample), np.arange(len(sample)))
        self._quantise(layers[:frozen])

    def save(self, path: Path) -> None:
        torch.save(self._learner.state_dict(), path)

    def load(self, path: Path) -> None:
        self._learner.load_state_dict(torch.load(path, weights_only=True))
        self._quantise(self._thawed)

    def fit(
        self,
        texts: Sequence[str],
        labels: NDArray[np.int64],
        passes: NDArray[np.int64],
        *,
        seed: int,
        report: Report,
    ) -> None:
        """Show each post `passes` times; the most shown come last, so their habits prevail."""
        random = np.random.default_rng(seed)
        pieces = self._encode(texts)
        batches = [
            batch
            for number in range(int(passes.max()))
            for batch in _shuffled_batches(pieces, np.flatnonzero(passes > number), random)
        ]
        groups: list[dict[str, Any]] = [
            {"params": self._thawed.parameters()},
            {"params": self._head.parameters(), "lr": HEAD_LEARNING_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, lr=LEARNING_RATE, fused=True)
        warm_up = max(1, len(batches) // 16)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
        )
        number_type = _number_type()
        for step, batch in enumerate(batches):
            with torch.autocast("cpu", number_type, enabled=number_type != torch.float32):
                logits = self._head(self._meaning(self._pad(pieces, batch)))
            torch.nn.functional.cross_entropy(  # type: ignore[no-untyped-call]
                logits.float(), torch.from_numpy(labels[batch])
            ).backward()
            torch.nn.utils.clip_grad_norm_(self._learner.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            report(step + 1, len(batches))

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._read(texts, lambda inputs: self._head(self._meaning(inputs)))

    def word_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word's input embedding, then the last layer's reading, which knows polarity."""

        def vectors(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
            embedded = self._encoder.get_input_embeddings()(inputs["input_ids"])
            return torch.cat([_mean(embedded, inputs), self._meaning(inputs)], 1)

        return self._read([" " + word for word in words], vectors)

    def _meaning(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return _mean(self._encoder(**inputs).last_hidden_state, inputs)

    def _quantise(self, layers: torch.nn.ModuleList) -> None:
        quantise(layers, lambda: self._meaning(self._sample))

    def _read(
        self,
        texts: Sequence[str],
        forward: Callable[[dict[str, torch.Tensor]], torch.Tensor],
    ) -> NDArray[np.float32]:
        pieces = self._encode(texts)
        order = np.argsort([-len(row) for row in pieces], kind="stable")
        parts, done = [], 0
        with torch.inference_mode():
            while done < len(order):
                batch = order[done : done + PIECES_A_BATCH // len(pieces[order[done]])]
                parts.append(forward(self._pad(pieces, batch)).numpy())
                done += len(batch)
        return np.concatenate(parts)[np.argsort(order)]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        plain = [_MENTION.sub("@user ", _LINK.sub("", html.unescape(text))) for text in texts]
        # The tokeniser refuses half a surrogate pair.
        plain = [text.encode(errors="replace").decode() for text in plain]
        encoded = self._tokeniser(plain, truncation=True, max_length=MAX_PIECES)
        return list(encoded["input_ids"])

    def _pad(self, pieces: list[list[int]], batch: NDArray[np.intp]) -> dict[str, torch.Tensor]:
        rows = [torch.tensor(pieces[index]) for index in batch]
        pad = self._tokeniser.pad_token_id
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad)
        return {"input_ids": ids, "attention_mask": (ids != pad).long()}


def _mean(vectors: torch.Tensor, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    mask = inputs["attention_mask"].unsqueeze(-1)
    return (vectors.float() * mask).sum(1) / mask.sum(1)


def _shuffled_batches(
    pieces: list[list[int]], chosen: NDArray[np.intp], random: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Posts of about one length share a batch, so that little of the work is padding."""
    lengths = np.array([len(pieces[index]) for index in chosen])
    ordered = chosen[np.argsort(lengths * random.uniform(0.95, 1.05, len(chosen)))]
    batches = np.array_split(ordered, max(1, len(ordered) // TRAINING_BATCH))
    for index in random.permutation(len(batches)):
        yield batches[index]
