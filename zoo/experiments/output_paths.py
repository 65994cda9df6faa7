"""Where a recipe saves its reports and models: inside its project, apart from other recipes'."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from zoo.errors import ZooError
from zoo.inference.serialization import is_model_directory

# In a recipe's weights directory, this file holds the recipe's path relative to its project.
_OWNER_FILE = ".recipe"
_PROJECT_MARKERS = (".git", "pyproject.toml", "setup.cfg")


def get_report_directory(recipe_path: Path) -> Path:
    """Return the directory of the recipe's compact reports: its path without `.toml`."""
    return recipe_path.with_suffix("")


def get_weights_directory(recipe_path: Path) -> Path:
    """Return `PROJECT/weights/NAME`, or `NAME-2`... if a model or another recipe has that name."""
    project, owner = _locate_in_project(recipe_path)
    names = (recipe_path.stem + f"-{number}" * (number > 1) for number in count(1))
    candidates = (project / "weights" / name for name in names)
    return next(path for path in candidates if _is_available(path, owner))


def create_output_directories(recipe_path: Path) -> None:
    """Create the recipe's two directories, and record it as the owner of its weights directory.

    Raises:
        ZooError: The report directory is a model's, such as a preset's.
    """
    report_directory = get_report_directory(recipe_path)
    if is_model_directory(report_directory):
        raise ZooError(
            f"{report_directory} is a model directory, so it cannot hold the reports of "
            f"{recipe_path.name}. Rename or move the recipe"
        )
    report_directory.mkdir(exist_ok=True)
    _, owner = _locate_in_project(recipe_path)
    while True:
        directory = get_weights_directory(recipe_path)
        directory.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (directory / _OWNER_FILE).open("xb") as file:
            file.write(owner)
        if _is_available(directory, owner):  # Otherwise, a concurrent recipe took it first.
            return


def _locate_in_project(recipe_path: Path) -> tuple[Path, bytes]:
    """Return the recipe's project directory, and its path in it.

    The project is the recipe's directory, or the parent of a subdirectory named `experiments`.
    """
    directory = recipe_path.parent.resolve()
    is_project = any((directory / marker).exists() for marker in _PROJECT_MARKERS)
    if directory.name == "experiments" and not is_project:
        return directory.parent, os.fsencode(f"experiments/{recipe_path.name}")
    return directory, os.fsencode(recipe_path.name)


def _is_available(directory: Path, owner: bytes) -> bool:
    if directory.is_file() or is_model_directory(directory):
        return False
    owner_path = directory / _OWNER_FILE
    return not owner_path.exists() or owner_path.read_bytes().strip() in (owner, b"")
