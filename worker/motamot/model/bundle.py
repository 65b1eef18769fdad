"""A bundle's folder: its files, and their checksums."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

import msgspec
from msgspec.structs import replace

from motamot.errors import BundleError
from motamot.model.manifest import FORMAT_VERSION, NAME_PATTERN, Manifest, Versions
from motamot.text import negation
from motamot.text.pipeline import TEXT_VERSION
from motamot.text.token_table import WordLists

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
VOCABULARY = "vocabulary.txt"
NAMES = "names.txt"
LEXICON = "lexicon.json"
ROLES = "roles.json"
CARD = "README.md"
SUBWORDS = "subwords.json"
EMBEDDINGS = "embeddings.bin"
TRANSFORMER_GRAPH = "transformer-{:02}.onnx"

DEFAULT_BUNDLE = Path(__file__).parent / "default"
# What `motamot download accurate` adds to the default bundle and the pretrained weights.
ACCURATE_PARTS = Path(__file__).parent / "accurate"
ADAPTERS = "adapters.safetensors"
BUILD_SETTINGS = "settings.json"
# Raised whenever the same sources would be built into another transformer.
BUILD_VERSION = 1


class BundleFiles:
    """Raises BundleError for a file that is missing, or that is not what the manifest says."""

    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, path.resolve()
        if not self._folder.is_dir():
            problem = "is a file" if self._folder.exists() else "does not exist"
            raise BundleError(
                f"bundle {path} {problem}. Give default, accurate, or a bundle's folder."
            )

    @contextmanager
    def open(self, name: str) -> Iterator[BufferedReader]:
        try:
            with (self._folder / name).open("rb") as file:
                yield file
        except OSError as error:
            raise BundleError(
                f"bundle {self._path}: cannot read {name}: {error.strerror}. Copy the whole folder."
            ) from None

    def read(self, name: str, checksums: dict[str, str]) -> bytes:
        """Reads it once, so what was verified is what is used, whatever replaces it."""
        with self.open(name) as file:
            content = file.read()
        self._require(name, checksum(content) == checksums.get(name))
        return content

    def verify(self, name: str, checksums: dict[str, str]) -> None:
        with self.open(name) as file:
            self._require(name, file_checksum(file) == checksums.get(name))

    def _require(self, name: str, matches: bool) -> None:
        if not matches:
            raise BundleError(
                f"bundle {self._path} is damaged: {name} does not match its checksum. "
                "Copy the folder again, or build it again."
            )


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    graph: bytes
    lists: WordLists
    files: BundleFiles | None = None
    """Where a second opinion's files are, which are too large to hold here."""

    @property
    def version(self) -> str:
        """Changes with anything that the manifest says, and so with any file."""
        manifest = self.manifest
        if opinion := manifest.second_opinion:
            # Each machine builds these itself, with its own rounding. `origin` stands for them.
            manifest = replace(manifest, second_opinion=replace(opinion, checksums={}, samples=()))
        return f"{manifest.name}-{checksum(msgspec.json.encode(manifest))[:6]}"


def folder_named(name: str) -> Path:
    """`default` and `accurate` are our models; a folder of such a name is `./default`."""
    if name == DEFAULT_BUNDLE.name:
        return DEFAULT_BUNDLE
    if name != ACCURATE_PARTS.name:
        return Path(name)
    if (folder := accurate_folder()).is_dir():
        return folder
    raise BundleError(
        "the accurate model has not been built for this release. Run `motamot download accurate`"
        + (f", or give ./{name} for the folder of that name." if Path(name).is_dir() else ".")
    )


def accurate_folder() -> Path:
    """In the user's cache, named by all it is built from: no upgrade finds an outdated one."""
    sources = DEFAULT_BUNDLE / MANIFEST, ACCURATE_PARTS / BUILD_SETTINGS, ACCURATE_PARTS / ADAPTERS
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    try:
        return cache / "motamot" / "models" / f"accurate-{origin(*sources)[:12]}"
    except OSError as error:
        raise BundleError(
            f"this installation lacks {error.filename}. Install motamot again."
        ) from None


def origin(*sources: Path) -> str:
    """A hash of the files that a transformer is built from, and of how it is built."""
    checksums = [f"{FORMAT_VERSION}.{BUILD_VERSION}"]
    for source in sources:
        with source.open("rb") as file:
            checksums.append(file_checksum(file))
    return checksum(" ".join(checksums).encode())


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_checksum(file: BufferedReader) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def contents(graph: bytes, lists: WordLists) -> dict[str, bytes]:
    """The files that decide the CNN's results, beside the manifest."""
    return {
        GRAPH: graph,
        VOCABULARY: "".join(word + "\n" for word in lists.vocabulary).encode(),
        NAMES: "".join(name + "\n" for name in lists.names).encode(),
        LEXICON: msgspec.json.format(msgspec.json.encode(lists.lexicon), indent=1),
        ROLES: msgspec.json.format(msgspec.json.encode(lists.roles), indent=1),
    }


def read_bundle(path: Path) -> Bundle:
    files = BundleFiles(path)
    with files.open(MANIFEST) as file:
        manifest = _parse_manifest(file.read(), path)

    def lines(name: str) -> list[str]:
        return files.read(name, manifest.checksums).decode().split("\n")[:-1]

    def mapping(name: str) -> dict[str, str]:
        return msgspec.json.decode(files.read(name, manifest.checksums), type=dict[str, str])

    graph = files.read(GRAPH, manifest.checksums)
    roles = negation.roles() if manifest.format_version == 1 else mapping(ROLES)
    lists = WordLists(lines(VOCABULARY), lines(NAMES), mapping(LEXICON), roles)
    return Bundle(manifest, graph, lists, files)


def _parse_manifest(content: bytes, path: Path) -> Manifest:
    try:
        versions = msgspec.json.decode(content, type=Versions)
        for what, theirs, ours in (
            ("format", versions.format_version, FORMAT_VERSION),
            ("text pipeline", versions.text_version, TEXT_VERSION),
        ):
            if theirs > ours:
                raise BundleError(
                    f"bundle {path} is newer than this release: its {what} is version {theirs}, "
                    f"and this release reads up to {ours}. Upgrade motamot."
                )
        manifest = msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BundleError(f"bundle {path} is damaged: {MANIFEST}: {error}") from None
    text, opinion = manifest.text, manifest.second_opinion
    for sound, field in (
        (re.match(NAME_PATTERN, manifest.name), "name"),
        (manifest.bands.sd > 0, "bands"),
        (manifest.probes, "probes"),
        (1 <= text.padding <= 16 and 0 <= text.piece_bits <= 32, "text"),
        (not opinion or (opinion.samples and opinion.weights > 0), "second_opinion"),
    ):
        if not sound:
            raise BundleError(f"bundle {path} is damaged: {MANIFEST}: `{field}` is not valid")
    return manifest
