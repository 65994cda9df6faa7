"""A disk cache of frozen states, in immutable memory-mapped safetensors shards."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from zoo.errors import ZooError
from zoo.features.base import Arrays
from zoo.utils.filesystem import get_cache_directory
from zoo.utils.imports import import_optional

SIZE_LIMIT_VARIABLE = "ZOO_BACKBONE_CACHE_GB"
_DEFAULT_SIZE_LIMIT_GB = 10


class CacheFullError(OSError):
    """The shards that are in use leave no space under the size limit."""


class StateCache:
    """Maps a sentence's key to its named arrays. Processes and threads may share it.

    Args:
        namespace: Identifies all that the arrays depend on, other than the sentence.

    Raises:
        ZooError: `ZOO_BACKBONE_CACHE_GB` is not a non-negative number.
    """

    def __init__(self, namespace: str) -> None:
        self._safetensors = import_optional("safetensors", extra="backbones")
        self._size_limit = _read_size_limit()
        self.directory = get_cache_directory() / "backbones" / namespace
        self._shards: dict[Path, Any] = {}
        self._entries: dict[str, tuple[Path, list[str]]] = {}
        self._paths_in_use: set[Path] = set()
        self._open_new_shards()

    def retain_entry(self, key: str) -> bool:
        """Return whether `key` is cached, and if so mark its shard as recently used."""
        if key not in self._entries:
            return False
        if (path := self._entries[key][0]) not in self._paths_in_use:
            self._paths_in_use.add(path)
            with suppress(OSError):
                os.utime(path)
        return True

    def read_entry(self, key: str) -> Arrays | None:
        if (entry := self._entries.get(key)) is None or (
            shard := self._shards.get(entry[0])
        ) is None:
            return None
        return {name: shard.get_tensor(f"{key}/{name}") for name in entry[1]}

    @contextmanager
    def acquire_write_lock(self) -> Iterator[None]:
        """Wait for any other writer, and pick up the shards that it wrote."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with FileLock(self.directory / "write.lock"):
            self._open_new_shards()
            yield

    def write_shard(self, entries: Mapping[str, Arrays]) -> None:
        """Store `entries` atomically, evicting the least recently used shards. Needs the lock.

        Raises:
            OSError: The disk or the size limit has no space for them.
        """
        tensors = {
            f"{key}/{name}": np.ascontiguousarray(array)
            for key, arrays in entries.items()
            for name, array in arrays.items()
        }
        content = import_optional("safetensors.numpy", extra="backbones").save(tensors)
        self._evict_shards(len(content))
        # One fixed name, so that what a killed process left is overwritten.
        partial_path = self.directory / "partial"
        path = self.directory / f"{os.urandom(8).hex()}.safetensors"
        try:
            partial_path.write_bytes(content)
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
        self._paths_in_use.add(path)
        self._open_new_shards()

    def _open_new_shards(self) -> None:
        for path in sorted(set(self.directory.glob("*.safetensors")) - set(self._shards)):
            try:
                shard = self._safetensors.safe_open(path, "numpy")
            except (OSError, self._safetensors.SafetensorError):
                continue  # Evicted or truncated: its entries are computed again.
            entries: dict[str, tuple[Path, list[str]]] = {}
            for key, name in (tensor.split("/") for tensor in shard.keys()):  # noqa: SIM118
                entries.setdefault(key, (path, []))[1].append(name)
            self._shards[path] = shard
            self._entries |= entries

    def _evict_shards(self, required_size: int) -> None:
        statuses = {}
        for path in self.directory.parent.glob("*/*.safetensors"):
            with suppress(FileNotFoundError):
                statuses[path] = path.stat()
        used_size = sum(statuses[path].st_size for path in self._paths_in_use & set(statuses))
        if used_size + required_size > self._size_limit:
            raise CacheFullError(f"{SIZE_LIMIT_VARIABLE}={self._size_limit / 1e9:g} is too small")
        excess = sum(status.st_size for status in statuses.values()) + required_size
        excess -= self._size_limit
        for path in sorted(set(statuses) - self._paths_in_use, key=lambda p: statuses[p].st_mtime):
            if excess <= 0:
                break
            self._shards.pop(path, None)
            self._entries = {key: entry for key, entry in self._entries.items() if entry[0] != path}
            # Windows refuses to delete a shard that another process has mapped.
            with suppress(OSError):
                path.unlink()
                excess -= statuses[path].st_size


def _read_size_limit() -> int:
    """The size limit in bytes."""
    value = os.environ.get(SIZE_LIMIT_VARIABLE) or _DEFAULT_SIZE_LIMIT_GB
    with suppress(ValueError):
        if 0 <= float(value) < math.inf:
            return int(float(value) * 1e9)
    raise ZooError(f"{SIZE_LIMIT_VARIABLE} must be a non-negative number. Received: {value!r}")
