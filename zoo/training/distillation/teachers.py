"""Teachers, and the disk cache of their labels."""

import gzip
import hashlib
import json
import tempfile
import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from zoo.corpora import Sentence
from zoo.errors import ZooError
from zoo.inference.loading import find_tokenizer_directory, list_loaded_files, load
from zoo.inference.predictor import Predictor
from zoo.inference.serialization import REPORT
from zoo.utils.filesystem import get_cache_directory, write_atomically
from zoo.version import VERSION


@dataclass(frozen=True)
class Teacher:
    """A model that labels text. `cache_directory` is specific to the contents of `files`."""

    name: str
    predictor: Predictor
    cache_directory: Path
    files: Sequence[Path] = ()
    tokenizer_directory: str | None = None

    def label_chunk(self, sentences: Sequence[Sentence]) -> Path:
        """Label the sentences unless they are cached, and return the file for `read_chunk`."""
        inputs = [Sentence(each.tokens, starts_document=each.starts_document) for each in sentences]

        def predict_rows() -> list[dict[str, Any]]:
            return [
                {"tokens": each.tokens, "starts_document": each.starts_document, **each.annotation}
                for each in self.predictor.stream(inputs)
            ]

        return self.cache_result(
            [(each.tokens, each.starts_document) for each in inputs], predict_rows
        )

    def cache_result(self, key: object, compute_result: Callable[[], object]) -> Path:
        """Return the file that holds the result for `key`, computing it if it is not intact."""
        path = self.cache_directory / f"{hash_json(key)}.json.gz"
        with suppress(OSError, EOFError, zlib.error):
            if gzip.decompress(path.read_bytes()):
                return path
        contents = gzip.compress(json.dumps(compute_result()).encode(), mtime=0)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(contents)
        return path


def load_teacher(source: Any, threads: int | None, exit_stack: ExitStack) -> Teacher:
    """Load a preset or a model directory, or wrap a `Predictor` or a `Run`.

    A teacher in memory has no files to identify it, so `exit_stack` deletes its cache.
    """
    if isinstance(source, str | PathLike):
        predictor = load(source, threads=threads)
        files = list_loaded_files(source)
        key = hash_json([VERSION, [_hash_file(file) for file in files if file.name != REPORT]])
        name = Path(source).expanduser().resolve().name
        cache_directory = get_cache_directory() / "distillation" / key
        tokenizer = str(find_tokenizer_directory(source)) if predictor.tokenizer else None
        return Teacher(name, predictor, cache_directory, files, tokenizer)
    predictor = getattr(source, "predictor", source)
    if not isinstance(predictor, Predictor):
        raise ZooError(
            "A teacher is a model directory, a preset, a Predictor or a Run. "
            f"Received: {source!r:.60}"
        )
    directory = exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="zoo-labels-"))
    name = "+".join(part.config.type for part in predictor.parts)
    return Teacher(name, predictor, Path(directory))


def read_cached_result(path: Path) -> Any:
    """Read a file that `Teacher.cache_result` returned."""
    return json.loads(gzip.decompress(path.read_bytes()))


def read_chunk(paths: Sequence[Path], columns: Collection[str]) -> list[Sentence]:
    """Merge `columns` from each teacher's file of one chunk. Later teachers take precedence."""
    keys = {"tokens", "starts_document", *columns}
    return [
        Sentence(**{key: value for row in rows for key, value in row.items() if key in keys})
        for rows in zip(*map(read_cached_result, paths), strict=True)
    ]


def hash_json(value: object) -> str:
    """Return 128 bits of the SHA-256 of `value` as JSON."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
