"""A bundle's folder: its files, and their checksums."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from motamot.errors import BundleError
from motamot.model.manifest import FORMAT_VERSION, NAME_PATTERN, Manifest, Versions
from motamot.text.pipeline import TEXT_VERSION
from motamot.text.token_table import WordLists

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
VOCABULARY = "vocabulary.txt"
NAMES = "names.txt"
LEXICON = "lexicon.json"
CARD = "README.md"
DEFAULT_BUNDLE = Path(__file__).parent / "default"


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    graph: bytes
    lists: WordLists

    @property
    def version(self) -> str:
        """Changes with anything that the manifest says, and so with any file."""
        return f"{self.manifest.name}-{checksum(msgspec.json.encode(self.manifest))[:6]}"


def folder_named(name: str) -> Path:
    """`default` is the bundled model; a folder of that name is `./default`."""
    return DEFAULT_BUNDLE if name == DEFAULT_BUNDLE.name else Path(name)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def contents(graph: bytes, lists: WordLists) -> dict[str, bytes]:
    """The files that decide a bundle's results, beside its manifest."""
    return {
        GRAPH: graph,
        VOCABULARY: "".join(word + "\n" for word in lists.vocabulary).encode(),
        NAMES: "".join(name + "\n" for name in lists.names).encode(),
        LEXICON: msgspec.json.format(msgspec.json.encode(lists.lexicon), indent=1),
    }


def read_bundle(path: Path) -> Bundle:
    """Each file is read once, so what was verified is what is used, whatever replaces it."""
    folder = path.resolve()
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise BundleError(f"bundle {path} {problem}. Give the folder that `motamot train` wrote.")

    def read(name: str) -> bytes:
        try:
            return (folder / name).read_bytes()
        except OSError as error:
            raise BundleError(
                f"bundle {path}: cannot read {name}: {error.strerror}. Copy the whole folder."
            ) from None

    manifest = _parse_manifest(read(MANIFEST), path)
    files = {name: read(name) for name in (GRAPH, VOCABULARY, NAMES, LEXICON)}
    for name, content in files.items():
        if checksum(content) != manifest.checksums.get(name):
            raise BundleError(
                f"bundle {path} is damaged: {name} does not match its checksum. "
                "Copy the folder again, or export it again."
            )
    vocabulary, names = (files[name].decode().split("\n")[:-1] for name in (VOCABULARY, NAMES))
    lexicon = msgspec.json.decode(files[LEXICON], type=dict[str, str])
    return Bundle(manifest, files[GRAPH], WordLists(vocabulary, names, lexicon))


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
    text = manifest.text
    for sound, field in (
        (re.match(NAME_PATTERN, manifest.name), "name"),
        (manifest.bands.sd > 0, "bands"),
        (manifest.probes, "probes"),
        (1 <= text.padding <= 16 and 0 <= text.piece_bits <= 32, "text"),
    ):
        if not sound:
            raise BundleError(f"bundle {path} is damaged: {MANIFEST}: `{field}` is not valid")
    return manifest
