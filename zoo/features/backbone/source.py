"""Resolves a backbone's name to a checkpoint directory, with its revision and license."""

import hashlib
import re
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from zoo.errors import ZooError
from zoo.features.backbone.checkpoint import read_settings
from zoo.utils.filesystem import PathLike
from zoo.utils.imports import import_optional

_CHECKPOINT_FILES = ["config.json", "tokenizer.json", "model*.safetensors"]
_MODEL_CARD = "README.md"
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60
_FRONT_MATTER_PATTERN = re.compile(r"\s*---(.*?)^---", re.DOTALL | re.MULTILINE)
_LICENSE_PATTERN = re.compile(r"^license:[ \t]*(?:\n\s*-)?[ \t\[\"']*([\w.+-]+)", re.MULTILINE)


class BackboneSource(NamedTuple):
    """`revision` is a Hub commit, or the SHA-256 of a local directory's checkpoint files."""

    name: str
    directory: Path
    revision: str
    license: str | None


def resolve_backbone(name_or_directory: PathLike) -> BackboneSource:
    """Find a local checkpoint, or download one into the Hugging Face cache.

    Raises:
        ZooError: The name is unknown, the family is unsupported or the Hub is unreachable.
    """
    name, directory = str(name_or_directory), Path(name_or_directory).expanduser()
    if name and directory.is_dir():
        read_settings(directory / "config.json", name)
        revision = _hash_checkpoint(directory)
    elif directory.is_file():
        raise ZooError(f"Backbone {name!r} is a file. Pass the directory that has its config.json")
    else:
        directory = _download_checkpoint(name)
        revision = directory.name
    return BackboneSource(name, directory, revision, _read_license(directory / _MODEL_CARD))


def _download_checkpoint(name: str) -> Path:
    # The config comes first, so that an unsupported family downloads no weights.
    directory = _download_files(name, ["config.json"], show_progress=False)
    read_settings(directory / "config.json", name)
    is_downloaded = all(any(directory.glob(pattern)) for pattern in _CHECKPOINT_FILES)
    return _download_files(name, [*_CHECKPOINT_FILES, _MODEL_CARD], not is_downloaded)


def _download_files(name: str, patterns: list[str], show_progress: bool) -> Path:
    """Without a network, this finds files that were downloaded before."""
    hub = import_optional("huggingface_hub", extra="backbones")
    hub_utils = import_optional("huggingface_hub.utils", extra="backbones")
    constants: Any = import_optional("huggingface_hub.constants", extra="backbones")
    # The HTTP client's `poll` overflows on a timeout of over 24 days, which means "no timeout".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    try:
        with nullcontext() if show_progress else hub_utils.disable_progress_bars():
            return Path(hub.snapshot_download(name, allow_patterns=patterns))
    except hub_utils.HFValidationError as error:
        raise ZooError(
            f"Backbone {name!r} is neither a directory nor a valid Hugging Face name"
        ) from error
    except Exception as error:  # The HTTP client's exceptions have no other common base class.
        cause = error.__cause__ if isinstance(error, hub_utils.LocalEntryNotFoundError) else error
        if getattr(getattr(cause, "response", None), "status_code", None) in (401, 403, 404):
            raise ZooError(
                f"Backbone {name!r} is not a directory, and was not found on the Hugging Face Hub. "
                "Check the name; a private or gated model needs HF_TOKEN"
            ) from error
        reason = str(cause or error).strip().partition("\n")[0]
        raise ZooError(
            f"Backbone {name!r} is not a directory, and cannot be downloaded ({reason}). "
            "Check the network connection, or pass a local directory"
        ) from error


def _hash_checkpoint(directory: Path) -> str:
    digest = hashlib.sha256()
    for pattern in _CHECKPOINT_FILES:
        for path in sorted(directory.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _read_license(model_card: Path) -> str | None:
    text = model_card.read_text("utf-8-sig", errors="replace") if model_card.is_file() else ""
    front_matter = _FRONT_MATTER_PATTERN.match(text)
    match = _LICENSE_PATTERN.search(front_matter[1]) if front_matter else None
    return match[1] if match else None
