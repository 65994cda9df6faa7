"""The directory that a model is saved to: locked before training, written atomically after it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from zoo.errors import ZooError
from zoo.inference.manifest import MANIFEST, PENDING_DIRECTORY, list_model_files, write_manifest
from zoo.utils.filesystem import (
    STAGING_PREFIX,
    PathLike,
    check_not_input,
    create_staging_directory,
    replace_file,
)


class OutputLockedError(ZooError):
    """Another run holds the lock on the output directory."""


class OutputDirectory:
    """The destination of a model or pipeline. Only files that the zoo wrote are ever replaced.

    Args:
        out: The directory's path. It need not exist.
        overwrite: Whether to replace a model or a checkpoint that is already there.
        inputs: The files that the run reads, none of which may be replaced.

    >>> with OutputDirectory("tagger").acquire_lock() as output:
    ...     with output.write_atomically() as directory:
    ...         _ = (directory / "config.json").write_text("{}")
    >>> Path("tagger/config.json").exists()
    True
    """

    def __init__(
        self, out: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = ()
    ) -> None:
        self.directory = Path(os.path.realpath(Path(out).expanduser()))
        self.overwrite = overwrite
        self.inputs = list(inputs)
        self.checkpoint_path = self.directory.parent / f"{self.directory.name}.checkpoint.h5"

    def check_available(self, resume: bool = False) -> None:
        """Raise `ZooError` if saving here would lose a model, a checkpoint or an input."""
        model_files = list_model_files(self.directory) - {Path(MANIFEST)}
        for path in (self.checkpoint_path, *(self.directory / file for file in model_files)):
            check_not_input(path, self.inputs)
        has_checkpoint = self.checkpoint_path.exists()
        if self.directory.exists() and not self.directory.is_dir():
            raise ZooError(f"{self.directory} is a file. Pass a new or empty directory as --out")
        if model_files or (self.directory / PENDING_DIRECTORY).exists():
            if not self.overwrite:
                raise ZooError(
                    f"{self.directory} holds a finished model. Pass another directory as --out, "
                    "or replace the model with --overwrite"
                )
        # The callbacks of an interrupted run may have written their logs here.
        elif not has_checkpoint and any(
            not path.name.startswith((STAGING_PREFIX, MANIFEST))
            for path in self.directory.glob("*")
        ):
            raise ZooError(
                f"{self.directory} is not empty and is not a model directory. "
                "Pass a new or empty directory as --out"
            )
        if has_checkpoint and not (resume or self.overwrite):
            raise ZooError(
                f"{self.checkpoint_path} holds an unfinished run. Continue it with --resume, or "
                "restart it with --overwrite"
            )

    @contextmanager
    def acquire_lock(self, resume: bool = False) -> Iterator[Self]:
        """Exclude other runs from the directory. The block's own exceptions pass unchanged.

        Args:
            resume: Whether an existing checkpoint is going to be continued.

        Raises:
            OutputLockedError: If another run holds the lock.
            ZooError: If `check_available` fails, or the location is not writable.
        """
        lock_path = self.directory.parent / f".{self.directory.name}.lock"
        lock = FileLock(lock_path)
        with self._wrap_save_errors():
            lock_path.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise OutputLockedError(f"Another run is saving to {self.directory}") from None
        try:
            with self._wrap_save_errors():
                if (self.directory / PENDING_DIRECTORY).is_dir():  # A save was killed.
                    with self._create_staging_directory() as staging_directory:
                        self._install_pending_model(staging_directory)
                self.check_available(resume)
            yield self
        finally:
            # Windows cannot delete an open file. There, filelock deletes it after closing it.
            with suppress(OSError):
                lock_path.unlink()
            lock.release()

    @contextmanager
    def write_atomically(self) -> Iterator[Path]:
        """Yield an empty directory, whose files become the model if the block succeeds.

        If the process is killed at any point, either the old or the new model loads. The
        checkpoint is deleted once the model is saved.

        Raises:
            ZooError: If writing fails, or if a new file has the name of one of the user's. In
                the second case the model is saved beside the directory, and the message says where.
        """
        with self._wrap_save_errors(), self._create_staging_directory() as staging_directory:
            new_model = staging_directory / "model"
            new_model.mkdir()
            yield new_model
            paths = (path for path in new_model.rglob("*") if path.is_file())
            write_manifest(new_model / MANIFEST, (path.relative_to(new_model) for path in paths))
            if self.directory.exists():
                self._check_collisions(new_model)
                new_model.replace(self.directory / PENDING_DIRECTORY)
                self._install_pending_model(staging_directory)
            else:
                new_model.replace(self.directory)
            self.checkpoint_path.unlink(missing_ok=True)

    def _check_collisions(self, new_model: Path) -> None:
        replaceable = list_model_files(self.directory) if self.overwrite else set()
        for file in sorted(list_model_files(new_model) - replaceable - {Path(MANIFEST)}):
            parents = (self.directory / parent for parent in file.parents)
            obstacles = [path for path in parents if path.is_symlink() or path.is_file()]
            if obstacles or os.path.lexists(self.directory / file):
                candidates = (Path(f"{self.directory}-{number}") for number in count(2))
                alternative = next(path for path in candidates if not os.path.lexists(path))
                shutil.move(new_model, alternative)
                raise ZooError(
                    f"Saving would replace {(obstacles or [self.directory / file])[0]}, which "
                    f"the zoo did not write. The model was saved to {alternative} instead"
                )

    def _install_pending_model(self, staging_directory: Path) -> None:
        """Replace the old model's files by the pending model's. This is safe to repeat."""
        pending = self.directory / PENDING_DIRECTORY
        old_files, new_files = list_model_files(self.directory), list_model_files(pending)
        temporary_path = staging_directory / "file"
        if old_files:  # In format 1, their only record is among the files about to be deleted.
            write_manifest(temporary_path, old_files)
            replace_file(temporary_path, self.directory / MANIFEST)
        for file in old_files - new_files:
            (self.directory / file).unlink()
            for parent in file.parents[:-1]:
                with suppress(OSError):  # It still holds other files.
                    (self.directory / parent).rmdir()
        for file in new_files:
            # Copied, not moved, so that the pending model stays complete.
            shutil.copyfile(pending / file, temporary_path)
            (self.directory / file).parent.mkdir(parents=True, exist_ok=True)
            replace_file(temporary_path, self.directory / file)
        pending.replace(staging_directory / PENDING_DIRECTORY)

    def _create_staging_directory(self) -> AbstractContextManager[Path]:
        # An existing directory may be a mount point, which a rename cannot enter.
        if self.directory.is_dir():
            return create_staging_directory(self.directory, ".model")
        return create_staging_directory(self.directory.parent, self.directory.name)

    @contextmanager
    def _wrap_save_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ZooError(f"Cannot save to {self.directory}: {error.strerror or error}") from error
