"""A pretrained BERT-like model, read from the files that Hugging Face keeps."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # noqa: F401 (teaches NumPy the bfloat16 that some weights are stored in)
import msgspec
import numpy as np
import safetensors
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from tokenizers.implementations.byte_level_bpe import ByteLevelBPETokenizer
from tokenizers.processors import RobertaProcessing

from motamot.errors import MotamotError
from motamot.model.transformer.subwords import MOST_SUBWORDS

Singles = NDArray[np.float32]

CONFIGURATION = "config.json"
TOKENISER = "tokenizer.json"
OLDER_TOKENISER_FILES = ("vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json")
ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
WORDS = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 8192


class LayerNames(NamedTuple):
    query: str
    key: str
    value: str
    attention_output: str
    attention_norm: str
    widen: str
    narrow: str
    output_norm: str


class Family(NamedTuple):
    prefix: str
    """What a model with a head puts before the names of its encoder's weights."""
    stack: str
    layer: LayerNames
    head: tuple[str, str, str]
    """A classifier's dense layer over the first subword, its activation, and its last layer."""


_BERT_LAYER = LayerNames(
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_LAYER = LayerNames(
    *("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_ROBERTA = Family(
    "roberta", "encoder.layer", _BERT_LAYER, ("classifier.dense", "tanh", "classifier.out_proj")
)
FAMILIES = {
    "bert": Family("bert", "encoder.layer", _BERT_LAYER, ("pooler.dense", "tanh", "classifier")),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "electra": Family(
        "electra", "encoder.layer", _BERT_LAYER, ("classifier.dense", "gelu", "classifier.out_proj")
    ),
    "distilbert": Family(
        "distilbert",
        "transformer.layer",
        _DISTILBERT_LAYER,
        ("pre_classifier", "relu", "classifier"),
    ),
}
_DISTILBERT_KEYS = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}


class Configuration(msgspec.Struct, frozen=True, kw_only=True):
    model_type: str
    num_hidden_layers: int
    num_attention_heads: int
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    pad_token_id: int | None = 1
    position_embedding_type: str = "absolute"
    is_decoder: bool = False
    id2label: dict[int, str] = {}


def read_configuration(path: Path) -> Configuration:
    """Raises MotamotError for a model that cannot be served, which shows before any weights do."""
    try:
        stated = msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        if (kind := stated.get("model_type")) not in tuple(FAMILIES):
            raise MotamotError(
                f"the model at {path.parent} is of type {kind!r}, and a second opinion must be "
                f"one of: {', '.join(FAMILIES)}. MiniLM is of type bert."
            )
        stated = {_DISTILBERT_KEYS.get(key, key): value for key, value in stated.items()}
        found = msgspec.convert(stated, Configuration, str_keys=True)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MotamotError(f"{path} is not a model's configuration: {error}") from None
    for key, served in (
        ("hidden_act", ACTIVATIONS),
        ("position_embedding_type", ("absolute",)),
        ("is_decoder", (False,)),
    ):
        if getattr(found, key) not in served:
            raise MotamotError(
                f"the model at {path.parent} has {key} {getattr(found, key)!r}, and a second "
                f"opinion must have {' or '.join(map(str, served))}."
            )
    return found


class Pretrained:
    """Weights go by the names of transformers' `AutoModel`, and are read when asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.configuration = read_configuration(folder / CONFIGURATION)
        self.family = FAMILIES[self.configuration.model_type]
        weights = sorted(folder.glob("model*.safetensors"))
        if not weights:
            raise MotamotError(
                f"the model at {folder} has no model.safetensors. Load it with transformers and "
                "call `save_pretrained`, which writes one, then give that folder."
            )
        older = [folder / name for name in OLDER_TOKENISER_FILES if (folder / name).exists()]
        tokeniser = [folder / TOKENISER] if (folder / TOKENISER).exists() else older
        self.files = [folder / CONFIGURATION, *weights, *tokeniser]
        self._places: dict[str, tuple[Path, str]] = {}
        for path in weights:
            with open_tensors(path) as file:
                stored: list[str] = file.keys()
            self._places |= {self._plain(name): (path, name) for name in stored}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Singles:
        return self._rows(name, slice(None))

    def shape(self, name: str) -> list[int]:
        path, stored = self._place(name)
        with open_tensors(path) as file:
            return list(file.get_slice(stored).get_shape())

    def layer_names(self, number: int) -> LayerNames:
        return LayerNames(*(f"{self.family.stack}.{number}.{name}" for name in self.family.layer))

    def word_vectors(self, ids: NDArray[np.intp]) -> Iterator[Singles]:
        """The rows of those ascending ids, some thousands at a time."""
        (rows, _) = self.shape(WORDS)
        if ids[-1] >= rows:
            raise MotamotError(
                f"the model at {self.folder} has vectors for {rows:,} subwords, and its tokeniser "
                f"has {ids[-1] + 1:,}. Give a folder that holds the model's own tokeniser."
            )
        for start in range(0, rows, _ROWS_AT_ONCE):
            end = min(rows, start + _ROWS_AT_ONCE)
            yield self._rows(WORDS, slice(start, end))[ids[(start <= ids) & (ids < end)] - start]

    def position_vectors(self) -> Singles:
        """What is added to a post's first subword, to its second, and so on."""
        first = (self.configuration.pad_token_id or 0) + 1 if self.family is _ROBERTA else 0
        vectors = self["embeddings.position_embeddings.weight"][first : first + MOST_SUBWORDS]
        if len(vectors) < MOST_SUBWORDS:
            raise MotamotError(
                f"the model at {self.folder} reads {len(vectors)} subwords of a post, and a second "
                f"opinion must read {MOST_SUBWORDS}."
            )
        segments = "embeddings.token_type_embeddings.weight"
        return vectors + self[segments][0] if segments in self else vectors

    def tokeniser(self) -> bytes:
        """As the `tokenizers` library saves it."""
        words, vocabulary, merges, settings = (self.folder / n for n in OLDER_TOKENISER_FILES)
        if (self.folder / TOKENISER).exists():
            return (self.folder / TOKENISER).read_bytes()
        if words.exists():
            stated = msgspec.json.decode(settings.read_bytes()) if settings.exists() else {}
            made = BertWordPieceTokenizer(
                str(words),
                lowercase=stated.get("do_lower_case", True),
                strip_accents=stated.get("strip_accents"),
            )
            return str(made.to_str()).encode()
        if vocabulary.exists() and merges.exists():
            pairs = Tokenizer.from_str(ByteLevelBPETokenizer(str(vocabulary), str(merges)).to_str())
            last, first = ((token, pairs.get_vocab()[token]) for token in ("</s>", "<s>"))
            pairs.post_processor = RobertaProcessing(last, first, add_prefix_space=False)
            return str(pairs.to_str()).encode()
        raise MotamotError(
            f"the model at {self.folder} has no {TOKENISER}. Load its tokeniser with transformers "
            "and call `save_pretrained`, which writes one."
        )

    def _plain(self, stored: str) -> str:
        name = stored.removeprefix(f"{self.family.prefix}.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

    def _place(self, name: str) -> tuple[Path, str]:
        if name not in self:
            raise MotamotError(f"the model at {self.folder} has no weights named {name}.")
        return self._places[name]

    def _rows(self, name: str, rows: slice) -> Singles:
        path, stored = self._place(name)
        # Opened each time: every page read from a file that stayed open would stay resident.
        with open_tensors(path) as file:
            return np.array(file.get_slice(stored)[rows], np.float32)


def open_tensors(path: Path) -> safetensors.safe_open:
    try:
        return safetensors.safe_open(path, "numpy")
    except (OSError, safetensors.SafetensorError) as error:
        raise MotamotError(f"cannot read the weights in {path}: {error}") from None
