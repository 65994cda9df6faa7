"""The record of which files in a model directory the zoo wrote. All others are the user's."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from zoo.features.lexical import VECTORS
from zoo.inference.serialization import (
    CONFIG,
    PIPELINE,
    REPORT,
    WEIGHTS,
    is_model_directory,
)

MANIFEST = ".zoo-manifest"
# A complete new model, inside the directory whose files it is replacing. It outlives the save
# only if the process is killed, and is then the model that loads.
PENDING_DIRECTORY = ".zoo-pending"


def write_manifest(path: Path, files: Iterable[Path]) -> None:
    """Write a manifest that lists `files`, which are relative to the model directory."""
    names = sorted(file.as_posix() for file in files)
    path.write_text(json.dumps({"files": names}, indent=1), "utf-8")


def list_model_files(directory: Path) -> set[Path]:
    """Return the existing files that the zoo wrote, as paths relative to `directory`."""
    root = directory.resolve()
    paths = (root / name for name in _list_recorded_names(root))
    # A name with `..`, or below a linked directory, belongs to something else.
    return {
        path.relative_to(root)
        for path in paths
        if path.is_relative_to(root)
        and path.parent.resolve() == path.parent
        and (path.is_file() or path.is_symlink())
    }


def _list_recorded_names(directory: Path) -> list[str]:
    if names := _get_names(_read_object(directory / MANIFEST), "files"):
        return [*names, MANIFEST]
    # Format 1 has no manifest, but its configuration determines its files.
    if not is_model_directory(directory):
        return []
    if parts := _get_names(_read_object(directory / PIPELINE), "parts"):
        part_files = (
            f"{part}/{name}" for part in parts for name in _list_configured_names(directory / part)
        )
        return [PIPELINE, *part_files]
    return _list_configured_names(directory)


def _list_configured_names(directory: Path) -> list[str]:
    config = _read_object(directory / CONFIG)
    stages = _get_names(config, "stages") or ["words", "sentences"]
    vectors = [VECTORS] if config.get("vectors") == "own" else []
    return [CONFIG, WEIGHTS, REPORT, *vectors, *(f"{stage}.onnx" for stage in stages)]


def _read_object(path: Path) -> dict[str, Any]:
    """Return a JSON file's object. A missing or corrupt file is empty, so it claims no files."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def _get_names(record: dict[str, Any], key: str) -> list[str]:
    names = record.get(key)
    return [str(name) for name in names] if isinstance(names, list) else []
