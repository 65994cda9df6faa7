"""Finding the data files under a path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zoo.corpora.formats.source import Source
from zoo.errors import ZooError
from zoo.utils.filesystem import PathLike

_SKIPPED_FILE = re.compile(
    r"""
    (\.|~\$).*  # hidden files, and the lock files of Microsoft Office
    | (readme([._-][a-z]{2}([_-][a-z]{2})?)?|licen[cs]e(?-i:[._-][A-Z][A-Z\d.-]*)?|copying)
      (\.(md|txt|rst|html|pdf))?
    | ((md5|sha\d*)sums|checksums?)(\.txt)? | .*\.(md5|sha\d+)
    | .*\.checkpoint\.h5
    | desktop\.ini | (eh)?thumbs(_vista)?\.db | icon\r | .*:zone\.identifier
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_SKIPPED_DIRECTORY = re.compile(
    r"\..*|__MACOSX|__pycache__|\$RECYCLE\.BIN|System Volume Information|lost\+found|@eaDir",
    re.IGNORECASE | re.DOTALL,
)
# A model may be saved inside the directory of its training data.
_MODEL_FILES = ("model.weights.h5", "1/model.weights.h5")
_BRAT_CONFIGURATION = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


class DataFiles(NamedTuple):
    """The files to read, and the files and directories that are not data."""

    files: list[Path]
    skipped: list[Path]


def find_data_files(path: PathLike) -> DataFiles:
    """List the file `path` itself, or the files under the directory `path` in sorted order.

    README, licence, checksum, hidden and operating system files are skipped, and so are saved
    models. A brat `.ann` file is in neither list, because it is read with its `.txt` file.

    Raises:
        ZooError: If the directory cannot be listed or contains no data file.
    """
    path = Path(path).expanduser()
    if not path.is_dir():
        return DataFiles([path], [])
    files, skipped = [], []
    for parent, directories, names in os.walk(path, onerror=_raise_listing_error):
        excluded = {name for name in directories if _is_skipped_directory(Path(parent, name))}
        skipped += [Path(parent, name) for name in excluded]
        directories[:] = set(directories) - excluded
        for file in (Path(parent, name) for name in names):
            if _SKIPPED_FILE.fullmatch(file.name) or not file.is_file():
                skipped.append(file)
            elif not _is_brat_companion(file):
                files.append(file)
    if not files:
        raise ZooError(f"The directory {path} contains no data files")
    return DataFiles(sorted(files), sorted(skipped))


def open_sources(path: PathLike, encoding: str = "utf-8") -> Iterator[Source]:
    """Yield a `Source` for a file, for standard input ("-"), or for each file in a directory.

    Args:
        path: A file, a directory or "-".
        encoding: The text encoding of every file.

    Returns:
        The sources, in the order of their names. No file is opened yet.

    Raises:
        ZooError: If the directory contains no data file.

    >>> [source.suffix for source in open_sources("train.conllu.gz")]
    ['.conllu']
    """
    if os.fspath(path) == "-":
        return iter([Source(None, encoding)])
    return (Source(file, encoding) for file in find_data_files(path).files)


def _is_skipped_directory(directory: Path) -> bool:
    is_model = any(os.path.lexists(directory / name) for name in _MODEL_FILES)
    return is_model or bool(_SKIPPED_DIRECTORY.fullmatch(directory.name))


def _is_brat_companion(file: Path) -> bool:
    is_annotation = file.suffix == ".ann" and file.with_suffix(".txt").is_file()
    return is_annotation or file.name in _BRAT_CONFIGURATION


def _raise_listing_error(error: OSError) -> None:
    raise ZooError(f"Cannot read {error.filename}: {error.strerror}")
