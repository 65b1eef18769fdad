"""A pretrained transformer, fine-tuned on a CPU, that the small CNN learns from."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from training.progress import Report
from worker.errors import MotamotError

MAX_PIECES = 96
FROZEN_SHARE = 1 / 3
LEARNING_RATE = 4e-5
TRAINING_BATCH = 32
PIECES_A_BATCH = 2048

_LINK = re.compile(r"https?://\S+")
_MENTION = re.compile(r"(?:@\w+\s*)+")


def _number_type() -> torch.dtype:
    """bfloat16 is much faster where the CPU has it, and far slower where not."""
    native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Transformer:
    """A BERT-like encoder from the Hugging Face hub, or from a folder, with a label head."""

    def __init__(self, source: str | Path, classes: int, seed: int) -> None:
        # The label head is new, which transformers reports at length as if it were a fault.
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        torch.manual_seed(seed)
        try:
            self._tokeniser: Any = AutoTokenizer.from_pretrained(source)
            self._model: Any = AutoModelForSequenceClassification.from_pretrained(
                source, num_labels=classes, ignore_mismatched_sizes=True, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise MotamotError(
                f"cannot load the teacher '{source}': {cause} Give --teacher a folder, or a name "
                "on the Hugging Face hub such as FacebookAI/xlm-roberta-base."
            ) from None

    def save(self, folder: Path) -> None:
        self._tokeniser.save_pretrained(folder)
        self._model.save_pretrained(folder)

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
        optimiser = torch.optim.AdamW(self._thawed(), lr=LEARNING_RATE, fused=True)
        warm_up = max(1, len(batches) // 16)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
        )
        self._model.train()
        for module in self._model.base_model.modules():
            # Drawing dropout masks is slow on a CPU, and so few passes need none.
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
        number_type = _number_type()
        for step, batch in enumerate(batches):
            with torch.autocast("cpu", number_type, enabled=number_type != torch.float32):
                logits = self._model(**self._pad(pieces, batch)).logits
            torch.nn.functional.cross_entropy(  # type: ignore[no-untyped-call]
                logits.float(), torch.from_numpy(labels[batch])
            ).backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            report(step + 1, len(batches))

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._read(texts, lambda inputs: self._model(**inputs).logits)

    def word_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word's input embedding, then the last layer's reading, which knows polarity."""

        def vectors(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
            mask = inputs["attention_mask"].unsqueeze(-1)
            layers = (
                self._model.get_input_embeddings()(inputs["input_ids"]),
                self._model.base_model(**inputs).last_hidden_state,
            )
            return torch.cat([(layer.float() * mask).sum(1) / mask.sum(1) for layer in layers], 1)

        return self._read([" " + word for word in words], vectors)

    def _thawed(self) -> list[torch.nn.Parameter]:
        encoder = self._model.base_model
        layers = next(m for m in encoder.modules() if isinstance(m, torch.nn.ModuleList))
        for frozen in (encoder.embeddings, *layers[: int(len(layers) * FROZEN_SHARE)]):
            frozen.requires_grad_(False)
        return [parameter for parameter in self._model.parameters() if parameter.requires_grad]

    def _read(
        self,
        texts: Sequence[str],
        forward: Callable[[dict[str, torch.Tensor]], torch.Tensor],
    ) -> NDArray[np.float32]:
        self._model.eval().to(_number_type())
        pieces = self._encode(texts)
        order = np.argsort([-len(row) for row in pieces], kind="stable")
        parts, done = [], 0
        with torch.inference_mode():
            while done < len(order):
                batch = order[done : done + PIECES_A_BATCH // len(pieces[order[done]])]
                parts.append(forward(self._pad(pieces, batch)).float().numpy())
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


def _shuffled_batches(
    pieces: list[list[int]], chosen: NDArray[np.intp], random: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Posts of about one length share a batch, so that little of the work is padding."""
    lengths = np.array([len(pieces[index]) for index in chosen])
    ordered = chosen[np.argsort(lengths * random.uniform(0.95, 1.05, len(chosen)))]
    batches = np.array_split(ordered, max(1, len(ordered) // TRAINING_BATCH))
    for index in random.permutation(len(batches)):
        yield batches[index]
