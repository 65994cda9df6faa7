"""Pretrained word vectors, parsed once into a memory-mapped cache."""

import gzip
import hashlib
import io
import json
import logging
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from zoo.errors import ZooError
from zoo.features.vectors.formats import MAX_LINE_BYTES, read_blocks
from zoo.utils.filesystem import PathLike, get_cache_directory, write_atomically

logger = logging.getLogger("zoo")

CACHE_VERSION = 1


class Download(NamedTuple):
    url: str
    checksum: str | None = None
    member: str | None = None  # The file to read, in a zip archive with several.


_GENSIM = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_STANFORD = "https://huggingface.co/stanfordnlp/glove/resolve/main"
NAMED_VECTORS = {
    "glove-wiki-gigaword-300": Download(
        f"{_GENSIM}/glove-wiki-gigaword-300/glove-wiki-gigaword-300.gz",
        checksum="md5:29e9329ac2241937d55b852e8284e89b",
    ),
    **{
        f"glove-6b-{width}": Download(f"{_STANFORD}/glove.6B.zip", member=f"glove.6B.{width}d.txt")
        for width in (50, 100, 200, 300)
    },
    "glove-840b-300": Download(f"{_STANFORD}/glove.840B.300d.zip"),
    "fasttext-LANG": Download(
        "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.LANG.300.vec.gz"
    ),
}


@dataclass(frozen=True, eq=False)
class Vectors:
    """`matrix` is (word_count, width) and read-only. `checksum` is the file's SHA-256."""

    name: str
    words: list[str] = field(repr=False)
    matrix: np.ndarray = field(repr=False)
    checksum: str


def load_vectors(source: PathLike) -> Vectors:
    """Load GloVe, word2vec or fastText vectors from a file, or by a name in `NAMED_VECTORS`.

    Of two rows for a word, the first is used. A word truncated in mid-character is skipped.

    Args:
        source: A path or a name. The file may be gzipped (`.gz`) or zipped (`.zip`).

    Returns:
        The words and their memory-mapped matrix.

    Raises:
        ZooError: If the name is unknown, or the file is malformed or cannot be downloaded.

    >>> _ = Path("vectors.txt").write_text("sun 1 2\\nmoon 3 4\\n")
    >>> load_vectors("vectors.txt").words
    ['sun', 'moon']
    """
    path = Path(source).expanduser()
    name, member = path.name, None
    if not path.is_file():
        from zoo.utils.download import fetch_file

        url, checksum, member = _find_download(str(source))
        path = fetch_file("vectors", url.rpartition("/")[2], url, checksum)
    try:
        directory = _get_or_create_cache(path, member)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise ZooError(f"{path}: cannot load the vectors: {error}") from error
    index = json.loads((directory / "index.json").read_bytes())
    if count := index.get("truncated_word_count"):
        logger.warning("%s: skipped %d word(s) truncated in mid-character", path, count)
    shape = len(index["words"]), index["width"]
    matrix = np.memmap(directory / "matrix.f32", np.float32, mode="r", shape=shape)
    return Vectors(name, index["words"], matrix, index["checksum"])


def _find_download(name: str) -> Download:
    if language := re.fullmatch("fasttext-([a-z]{2,3})", name):
        return Download(NAMED_VECTORS["fasttext-LANG"].url.replace("LANG", language[1]))
    if name not in NAMED_VECTORS or name == "fasttext-LANG":
        raise ZooError(f"{name}: no such file, and none of the names {', '.join(NAMED_VECTORS)}")
    return NAMED_VECTORS[name]


def _get_or_create_cache(path: Path, member: str | None) -> Path:
    """Return the cache directory for the file's current contents, parsing it if necessary."""
    key = hashlib.sha256(repr((str(path.resolve()), member)).encode()).hexdigest()[:16]
    stat = path.stat()
    versions = get_cache_directory() / "parsed-vectors" / key
    directory = versions / f"{CACHE_VERSION}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
    if not directory.exists():
        from filelock import FileLock

        with FileLock(versions.with_suffix(".lock")):
            if not directory.exists():  # Another process may have held the lock to create it.
                shutil.rmtree(versions, ignore_errors=True)
                logger.info("Reading %s into the cache", path.name)
                with write_atomically(directory) as new_directory:
                    _write_cache(path, member, new_directory)
    return directory


def _write_cache(path: Path, member: str | None, directory: Path) -> None:
    directory.mkdir()
    first_rows: dict[str, int] = {}
    row_count = truncated_word_count = 0
    # Hashing and writing release the GIL, and take longer than parsing a binary file.
    with (
        _open_decompressed(path, member) as stream,
        (directory / "matrix.f32").open("wb") as matrix,
        ThreadPoolExecutor(2) as pool,
    ):
        checksum, pending_write = pool.submit(_hash_file, path), pool.submit(matrix.write, b"")
        for words, block in read_blocks(stream, path):
            is_new = [
                word is not None and first_rows.setdefault(word, row) == row
                for row, word in enumerate(words, row_count)
            ]
            new_rows = block if all(is_new) else block[is_new]
            pending_write.result()
            pending_write = pool.submit(matrix.write, new_rows.data)
            row_count += len(words)
            truncated_word_count += words.count(None)
        pending_write.result()
    if not first_rows:
        raise ZooError(f"{path}: holds no vectors")
    index = {
        "words": list(first_rows),
        "width": block.shape[1],
        "checksum": checksum.result(),
        "truncated_word_count": truncated_word_count,
    }
    (directory / "index.json").write_text(json.dumps(index))


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _open_decompressed(path: Path, member: str | None) -> Iterator[io.BufferedIOBase]:
    if path.suffix.lower() != ".zip":
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            yield stream
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
        if member not in names and len(names) != 1:
            raise ZooError(f"{path}: holds {len(names)} files. Unzip the one to use: {names[:9]}")
        try:
            member_stream = archive.open(member if member in names else names[0])
        except RuntimeError as error:  # Encryption, or an unsupported compression method.
            raise ZooError(f"{path}: {error}") from error
        with io.BufferedReader(cast(zipfile.ZipExtFile, member_stream), MAX_LINE_BYTES) as buffered:
            yield buffered
