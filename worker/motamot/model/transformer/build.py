"""Adds a transformer to a bundle, as its second opinion. Needs neither torch nor transformers."""

import errno
import itertools
import re
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from tokenizers import Tokenizer

from motamot.errors import MotamotError, SettingsError
from motamot.model.bundle import (
    EMBEDDINGS,
    SUBWORDS,
    TRANSFORMER_GRAPH,
    Bundle,
    BundleFiles,
    checksum,
    contents,
    file_checksum,
    read_bundle,
)
from motamot.model.classifier import Classifier
from motamot.model.folder import staged, write_files
from motamot.model.manifest import (
    FORMAT_VERSION,
    NAME_PATTERN,
    Blend,
    DriftBaseline,
    Manifest,
    SecondOpinion,
)
from motamot.model.onnx_writer import GraphWriter
from motamot.model.transformer import graphs
from motamot.model.transformer.embeddings import Embeddings, pack_rows
from motamot.model.transformer.pretrained import WORDS
from motamot.model.transformer.runner import Transformer
from motamot.model.transformer.session import start_session
from motamot.model.transformer.sources import TransformerSource
from motamot.model.transformer.subwords import SubwordTokeniser
from motamot.model.transformer.vocabulary import pruned

# Called with the steps that are done, and their number in all.
Report = Callable[[int, int], None]

_SAMPLES = 4


class BuildSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    licence: str
    card: str
    """Markdown, which follows the title and the licence in the bundle's README.md."""
    blend: Blend = Blend()
    reference: DriftBaseline | None = None
    """How the two models behave together on dev posts. None keeps the CNN's figures."""


def add_second_opinion(
    bundle: Path,
    source: TransformerSource,
    settings: BuildSettings,
    out: Path,
    *,
    report: Report | None = None,
) -> Classifier:
    """Write the CNN of `bundle` and the transformer of `source` to `out`, whole or not at all."""
    if not re.match(NAME_PATTERN, settings.name):
        raise SettingsError(f"{settings.name!r} cannot name a bundle: use letters, digits and ._-")
    first = read_bundle(bundle)
    checksums = {name: checksum(data) for name, data in contents(first.graph, first.lists).items()}
    try:
        with staged(out) as folder:
            opinion = _write_transformer(folder, source, first.manifest, settings.blend, report)
            transformer = Transformer(opinion, BundleFiles(folder), first.manifest.labels)
            texts = [sample.text for sample in first.manifest.probes][:_SAMPLES]
            samples = transformer.samples(texts)
            if not np.isfinite([sample.outputs for sample in samples]).all():
                raise MotamotError(f"the model at {source.model.folder} gives NaN for a post.")
            manifest = replace(
                first.manifest,
                format_version=FORMAT_VERSION,
                name=settings.name,
                licence=settings.licence,
                reference=settings.reference or first.manifest.reference,
                checksums=checksums,
                second_opinion=replace(opinion, samples=samples),
            )
            both = Bundle(manifest, first.graph, first.lists)
            card = f"# {both.version}\n\n## Licence\n\n{settings.licence}\n\n{settings.card}\n"
            write_files(folder, both, card)
            return Classifier.load(folder)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise MotamotError(
            f"the disk that holds {out} is full, and nothing there was changed. "
            "Free some space, or give --out a folder on another disk."
        ) from None


def _write_transformer(
    folder: Path, source: TransformerSource, manifest: Manifest, blend: Blend, report: Report | None
) -> SecondOpinion:
    model = source.model
    labels = tuple(label for label in manifest.labels if label in source.labels)
    _, width = model.shape(WORDS)
    tokeniser, kept = pruned(model.tokeniser(), manifest.text.scripts)
    (folder / SUBWORDS).write_bytes(tokeniser)
    with (folder / EMBEDDINGS).open("wb") as file:
        file.writelines(map(pack_rows, model.word_vectors(kept)))

    op = GraphWriter()
    embed = graphs.finish(op, graphs.embed(op, model))
    texts = [*source.sample, *(sample.text for sample in manifest.probes)]
    inputs = _sample_inputs(folder, width, texts)
    (vectors,) = start_session(embed).run(None, inputs)
    layers = source.layer_graphs(vectors, inputs["lengths"].astype(np.int64))
    names = [TRANSFORMER_GRAPH.format(number) for number in range(source.layers + 2)]
    written = itertools.chain([embed], layers, map(source.heads, [labels]))
    for done, (name, graph) in enumerate(zip(names, written, strict=True), 1):
        (folder / name).write_bytes(graph)
        if report:
            report(done, len(names))

    checksums = {}
    for name in (SUBWORDS, EMBEDDINGS, *names):
        with (folder / name).open("rb") as content:
            checksums[name] = file_checksum(content)
    wide, narrow = model.shape(f"{model.layer_names(0).widen}.weight")
    return SecondOpinion(
        origin=source.origin(),
        labels=labels,
        tasks=source.tasks,
        blend=blend,
        graphs=len(names),
        embedding_width=width,
        weights=source.layers * narrow * (4 * narrow + 2 * wide),
        checksums=checksums,
    )


def _sample_inputs(folder: Path, width: int, texts: list[str]) -> dict[str, np.ndarray]:
    tokeniser = SubwordTokeniser(Tokenizer.from_file(str(folder / SUBWORDS)))
    posts = [tuple(encoding.ids) for encoding in tokeniser.encode(["", *texts])]
    if not posts[0]:
        raise MotamotError(
            "the model's tokeniser puts no subword before a post, as a BERT-like model's does."
        )
    return Embeddings((folder / EMBEDDINGS).read_bytes(), width).look_up(posts)
