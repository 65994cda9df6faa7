"""The cache directory, atomic writes, and the check that an output is not an input."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from zoo.errors import ZooError

PathLike = str | os.PathLike[str]
FileIdentity = tuple[int, int]  # Device and inode.

STAGING_PREFIX = ".zoo-staging-"


def get_cache_directory() -> Path:
    """Return the directory for downloads and parsed vectors: `ZOO_CACHE`, or the user's cache."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ZOO_CACHE") or user_cache_path("zoo")).expanduser()


def get_file_identity(path: PathLike) -> FileIdentity | None:
    """Identify a regular file or directory. A missing file, pipe or terminal gives `None`."""
    try:
        return _get_identity(Path(path).expanduser().stat())
    except (OSError, RuntimeError):  # RuntimeError: `~name` names no user.
        return None


def get_stream_identity(stream: TextIO | None) -> FileIdentity | None:
    """Identify the regular file that `stream` is open on, if any."""
    try:
        return _get_identity(os.fstat(stream.fileno())) if stream else None
    except (OSError, ValueError):  # It is closed, or has no descriptor.
        return None


def _get_identity(status: os.stat_result) -> FileIdentity | None:
    stores_data = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if stores_data else None


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Reject an output that is also an input, by any spelling, symbolic link or hard link.

    Args:
        output: The path that is about to be written.
        inputs: The paths that are read. `"-"` is standard input, which the shell may have
            redirected from a file. Directories are compared, not searched.

    Raises:
        ZooError: If `output` is the same file as one of `inputs`.

    >>> _ = Path("gold.md").write_text("")
    >>> check_not_input("./gold.md", ["gold.md"])
    Traceback (most recent call last):
    zoo.errors.ZooError: The output ./gold.md is also the input gold.md. Choose another output path
    """
    if name := _find_input(get_file_identity(output), inputs):
        raise ZooError(f"The output {output} is also {name}. Choose another output path")


def check_not_redirected(inputs: Iterable[PathLike]) -> None:
    """Raise `ZooError` if the shell has redirected standard output to one of `inputs`."""
    if name := _find_input(get_stream_identity(sys.stdout), inputs):
        raise ZooError(
            f"Standard output is redirected to {name}. Redirect it to another file "
            "(with `>`, the shell empties the file before the command starts)"
        )


def _find_input(identity: FileIdentity | None, inputs: Iterable[PathLike]) -> str | None:
    """Return a description of the input that has `identity`, if any."""
    for path in inputs if identity else ():
        if path == "-" and get_stream_identity(sys.stdin) == identity:
            return "the file on standard input"
        if get_file_identity(path) == identity:
            return f"the input {path}"
    return None


@contextmanager
def create_staging_directory(parent: Path, name: str | None = None) -> Iterator[Path]:
    """Yield an empty hidden directory in `parent`, and delete it afterwards.

    A caller that holds a lock passes a fixed `name`, to reclaim what a killed process left.
    """
    # Not `tempfile.mkdtemp`: on Windows, its owner-only ACL stays on whatever is moved out.
    directory = parent / f"{STAGING_PREFIX}{name or os.urandom(6).hex()}"
    shutil.rmtree(directory, ignore_errors=True)
    try:
        directory.mkdir(parents=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(parent)) from None
    try:
        with suppress(OSError):  # Some network filesystems have no modes.
            directory.chmod(directory.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def replace_file(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, keeping the mode and owner of a file that it replaces."""
    if destination.is_file():
        status = destination.stat()
        if hasattr(os, "chown"):
            for owner in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):  # Only root may give a file away.
                    os.chown(source, *owner)
        with suppress(OSError):
            source.chmod(stat.S_IMODE(status.st_mode))
    source.replace(destination)


@contextmanager
def write_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `destination` if the block succeeds.

    The block creates a file or a directory there. A symbolic link is followed, and a replaced
    file's permissions are kept. A pipe or device cannot be replaced, so its own path is yielded.

    >>> with write_atomically(Path("notes.txt")) as path:
    ...     _ = path.write_text("complete")
    >>> Path("notes.txt").read_text()
    'complete'
    """
    if _is_stream(destination):
        yield destination
        return
    target = Path(os.path.realpath(destination))
    with create_staging_directory(target.parent) as staging_directory:
        path = staging_directory / destination.name
        yield path
        try:
            replace_file(path, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(destination)) from None


def _is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device, or an open descriptor such as `/dev/stdout`."""
    is_descriptor = path.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve())
    return path.exists() and (is_descriptor or get_file_identity(path) is None)
