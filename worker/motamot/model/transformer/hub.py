"""Fetches a pretrained model's files from Hugging Face. Nothing else in serving reaches it."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from huggingface_hub import constants, errors, hf_hub_download

from motamot.errors import MotamotError
from motamot.model.bundle import file_checksum
from motamot.model.transformer.pretrained import (
    CONFIGURATION,
    OLDER_TOKENISER_FILES,
    TOKENISER,
    read_configuration,
)


class PinnedModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    repository: str
    """A name on Hugging Face, or a folder."""
    revision: str
    checksums: dict[str, str]
    """The SHA-256 of each file that is needed."""


def fetch_pinned(model: PinnedModel, say: Callable[[str], None]) -> Path:
    """The folder that holds its files, verified. One that was fetched before needs no network."""
    local = Path(model.repository).is_dir()
    for name, expected in model.checksums.items():
        say(f"Fetching and verifying {name} of {model.repository}")
        # The second try replaces a file that was damaged in the cache or on its way.
        for again in (False, True):
            path = Path(model.repository, name)
            if not local:
                with _explained(model.repository):
                    path = _download(model.repository, name, model.revision, again=again)
            with path.open("rb") as file:
                if (found := file_checksum(file)) == expected:
                    break
        else:
            raise MotamotError(
                f"{name} of {model.repository} has the SHA-256 {found}, not {expected}, so nothing "
                "was built. If HF_ENDPOINT names a mirror, or a proxy is in the way, check that."
            )
    return path.parent


def fetch(model: str) -> Path:
    """The folder of a model that is given as a folder, or by its name on Hugging Face."""
    if Path(model).is_dir():
        return Path(model)
    with _explained(model):
        configuration = _download(model, CONFIGURATION, None)
        read_configuration(configuration)
        revision = configuration.parent.name

        def has(name: str) -> bool:
            try:
                return bool(_download(model, name, revision))
            except errors.RemoteEntryNotFoundError:
                return False

        if has("model.safetensors") and not has(TOKENISER):
            for name in OLDER_TOKENISER_FILES:
                has(name)
    return configuration.parent


def _download(repository: str, name: str, revision: str | None, *, again: bool = False) -> Path:
    return Path(hf_hub_download(repository, name, revision=revision, force_download=again))


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except MotamotError:
        raise
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise MotamotError(
            f"'{repository}' is neither a folder nor a model that Hugging Face lets you fetch. "
            "Check the name, and set HF_TOKEN for a private one."
        ) from None
    except Exception as error:  # Its HTTP and Xet clients' errors share no narrower base.
        number = getattr(error, "errno", None)
        if number in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error):
            problem = f"the disk that holds {constants.HF_HUB_CACHE} is full"
            remedy = "Free some space, or set HF_HOME to a folder on another disk."
        elif number in (errno.EACCES, errno.EROFS):
            problem = f"{constants.HF_HUB_CACHE} cannot be written"
            remedy = "Set HF_HOME to a folder that can."
        else:
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            problem = f"{constants.ENDPOINT} did not deliver it ({cause})"
            remedy = (
                "Check the network and try again, or build the bundle with --out on a machine "
                "that has one, and copy that folder."
            )
        raise MotamotError(f"cannot fetch {repository}: {problem}. {remedy}") from None
