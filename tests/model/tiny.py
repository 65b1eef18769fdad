"""A tiny XLM-RoBERTa with random weights and adapters, made without torch."""

import json
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from motamot.model.bundle import DEFAULT_BUNDLE
from motamot.model.manifest import Blend
from motamot.model.predictions import LABELS
from motamot.model.transformer.adapters import METADATA_KEY, AdapterSettings
from motamot.model.transformer.build import BuildSettings, add_second_opinion
from motamot.model.transformer.sources import Adapted

WORDS = ["good", "not", "awful", "the", "soup", "was", "bkash", "nagad", "ভালো", "না", "хорошо", "но"]
# Sizes that fill no CPU's vectors evenly, so that the code for the remainders runs too.
WIDTH, WIDE, HEADS, LAYERS = 42, 75, 3, 2
DENSE = {
    **{f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")},
    "attention.output.dense": (WIDTH, WIDTH),
    "intermediate.dense": (WIDE, WIDTH),
    "output.dense": (WIDTH, WIDE),
}
TASKS = ("rating", "complaint", "toward")
ALWAYS = Blend(threshold=1.1)


def tokeniser():
    letters = sorted(set("▁.@abcdefghijklmnopqrstuvwxyz" + "".join(WORDS)))
    pieces = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces += [("▁" + word, -2.0) for word in WORDS] + [(letter, -5.0) for letter in letters]
    made = Tokenizer(models.Unigram(pieces, unk_id=3))
    made.add_special_tokens(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    made.pre_tokenizer = pre_tokenizers.Metaspace()
    made.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return made


def write_base(folder):
    random, words = np.random.default_rng(0), tokeniser()
    sizes = {"word": words.get_vocab_size(), "position": 100, "token_type": 1}
    weights = {
        f"embeddings.{kind}_embeddings.weight": random.normal(size=(rows, WIDTH))
        for kind, rows in sizes.items()
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in DENSE.items():
            weights[f"{layer}.{name}.weight"] = random.normal(0, shape[1] ** -0.5, shape)
            weights[f"{layer}.{name}.bias"] = random.normal(0, 0.1, shape[0])
    for norm in norms:
        weights[f"{norm}.LayerNorm.weight"] = random.normal(1, 0.1, WIDTH)
        weights[f"{norm}.LayerNorm.bias"] = random.normal(0, 0.1, WIDTH)
    configuration = {
        "model_type": "xlm-roberta",
        "vocab_size": sizes["word"],
        "max_position_embeddings": sizes["position"],
        "type_vocab_size": 1,
        "hidden_size": WIDTH,
        "intermediate_size": WIDE,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
    }
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(configuration))
    words.save(str(folder / "tokenizer.json"))
    stored = {f"roberta.{name}": value.astype(np.float32) for name, value in weights.items()}
    save_file(stored, folder / "model.safetensors")
    return folder


def write_adapters(path, base, *, tasks=TASKS, seed=1):
    random, tensors = np.random.default_rng(seed), {}
    for number in range(LAYERS):
        for name, (outputs, inputs) in DENSE.items():
            name = f"encoder.layer.{number}.{name}"
            tensors[f"{name}.centre"] = np.linspace(-0.3, 0.3, inputs)
            tensors[f"{name}.spread"] = np.linspace(2, 4, inputs)
            if number and not name.endswith("key"):
                tensors[f"{name}.down"] = random.normal(0, 0.2, (4, inputs))
                tensors[f"{name}.up"] = random.normal(0, 0.2, (outputs, 4))
    tensors = {name: value.astype(np.float16) for name, value in tensors.items()}
    for name, shape in (("head", (5, WIDTH)), ("toward", (3, 2 * WIDTH))):
        tensors[f"{name}.weight"] = random.normal(0, 0.4, shape).astype(np.float32)
        tensors[f"{name}.bias"] = random.normal(0, 0.4, shape[0]).astype(np.float32)
    settings = AdapterSettings(base=str(base), layers=LAYERS, labels=LABELS, tasks=tasks)
    save_file(tensors, path, {METADATA_KEY: msgspec.json.encode(settings).decode()})
    return path


def settings(blend=ALWAYS):
    return BuildSettings(name="tiny", licence="CC0", card="Random weights.", blend=blend)


def tiny_bundle(folder: Path, *, first=DEFAULT_BUNDLE, blend=ALWAYS, **adapters) -> Path:
    """A bundle with a second opinion, at `folder / "bundle"`, beside what it is made of."""
    base = write_base(folder / "base")
    source = Adapted(base, write_adapters(folder / "adapters.safetensors", base, **adapters))
    add_second_opinion(first, source, settings(blend), folder / "bundle")
    return folder / "bundle"
