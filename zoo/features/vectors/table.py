"""The quantized table of word vectors that a model keeps."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

if TYPE_CHECKING:
    from zoo.features.vectors.loading import Vectors

# Each dimension is standardized to about GloVe's scale, so one learning rate suits all vectors.
TARGET_STDDEV = 0.4
# By bit count, the step of the optimal uniform quantizer of a standard normal variable (Max 1960).
_QUANTIZER_STEPS = {2: 0.996, 4: 0.335, 8: 0.031}
_BLOCK_ROW_COUNT = 4000
_ARRAY_DTYPES = {"keys": "<u8", "codes": "u1", "scales": "<f2"}


@dataclass(eq=False)
class VectorTable:
    """Frozen vectors at `bits` bits a value, indexed by a sorted array of word hashes.

    Opening a table parses nothing and builds no index.
    """

    name: str
    checksum: str
    width: int
    bits: int
    keys: np.ndarray
    codes: np.ndarray
    scales: np.ndarray
    # The package and file name, if `load_packaged_table` opened it.
    _resource: tuple[str, str] | None = field(default=None, init=False, repr=False)

    @classmethod
    def select(
        cls, vectors: "Vectors", common_count: int, extra_words: Iterable[str], bits: int = 8
    ) -> "VectorTable":
        """Quantize the first `common_count` rows of `vectors`, and those of `extra_words`."""
        forms = {form for word in extra_words for form in (word, word.lower())}
        rows = [
            row for row, word in enumerate(vectors.words) if row < common_count or word in forms
        ]
        sample = vectors.matrix[: 5 * _BLOCK_ROW_COUNT]
        mean, stddev = sample.mean(0), sample.std(0).clip(min=1e-12)
        width = len(mean)
        codes = np.empty((len(rows), -(-width * bits // 8)), np.uint8)
        scales = np.empty(len(rows), np.float16)
        for start in range(0, len(rows), _BLOCK_ROW_COUNT):
            block = slice(start, start + _BLOCK_ROW_COUNT)
            standardized = (vectors.matrix[rows[block]] - mean) / stddev
            codes[block], scales[block] = _quantize_rows(standardized, bits)
        keys = _hash_words(vectors.words[row] for row in rows)
        order = keys.argsort()
        return cls(
            vectors.name, vectors.checksum, width, bits, keys[order], codes[order], scales[order]
        )

    def select_words(self, words: Sequence[str]) -> "VectorTable":
        """Return a copy with only the vectors of `words`."""
        rows = np.setdiff1d(self.find_rows(words), -1)
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAY_DTYPES})

    def find_rows(self, words: Sequence[str]) -> np.ndarray:
        """Return each word's row index, else that of its lower case, else -1."""
        rows = self._find_exact_rows(words)
        missing = np.flatnonzero(rows < 0)
        rows[missing] = self._find_exact_rows([words[index].lower() for index in missing.tolist()])
        return rows

    def look_up(self, words: Sequence[str], seed: int | None = None) -> np.ndarray:
        """Return `(word_count, width)`. An OOV word is zeros or, given `seed`, a random vector."""
        rows = self.find_rows(words)
        has_row = rows >= 0
        vectors = np.zeros((len(words), self.width), np.float32)
        if has_row.any():
            values = self._values_by_byte.take(self.codes[rows[has_row]], axis=0)
            scales = self.scales[rows[has_row], None].astype(np.float32)
            vectors[has_row] = values.reshape(len(scales), -1)[:, : self.width] * scales
        if seed is not None:
            for index in np.flatnonzero(~has_row).tolist():
                vectors[index] = _generate_random_vector(words[index].lower(), seed, self.width)
        return vectors

    def compute_coverage(self, words: Iterable[str]) -> float:
        """Return the percentage of `words` that have a vector."""
        counts = Counter(words)
        has_row = self.find_rows(list(counts)) >= 0
        return float(100 * np.average(has_row, weights=list(counts.values())))

    def save(self, path: Path) -> None:
        """Write the table as HDF5."""
        import h5py

        with h5py.File(path, "w") as file:
            file.attrs.update(
                name=self.name, checksum=self.checksum, width=self.width, bits=self.bits
            )
            for name, dtype in _ARRAY_DTYPES.items():
                file[name] = getattr(self, name).astype(dtype, copy=False)

    @classmethod
    def load(cls, path: Path, memory_map: bool = False) -> "VectorTable":
        """Read a table that `save` wrote.

        `memory_map` is only for a file that never changes: Windows cannot replace a mapped file,
        and on Linux, writing over one kills the process with SIGBUS.
        """
        import h5py

        with h5py.File(path, "r") as file:
            arrays = []
            for name, dtype in _ARRAY_DTYPES.items():
                # By offset, because HDF5's own reader would follow links to other files.
                if not isinstance(file.get(name, getlink=True), h5py.HardLink):
                    raise ValueError(f"{path.name} has no dataset {name!r}")
                offset, shape = file[name].id.get_offset(), file[name].shape
                if 0 in shape:
                    arrays.append(np.empty(shape, dtype))
                elif memory_map:
                    arrays.append(np.asarray(np.memmap(path, dtype, "r", offset, shape)))
                else:
                    size = file[name].size
                    arrays.append(np.fromfile(path, dtype, size, offset=offset).reshape(shape))
            width, bits = int(file.attrs["width"]), int(file.attrs["bits"])
            return cls(file.attrs["name"], file.attrs["checksum"], width, bits, *arrays)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Pickle a packaged table by name, since every installation has the same file."""
        if self._resource:
            return load_packaged_table, self._resource
        return super().__reduce_ex__(protocol)

    @cached_property
    def _values_by_byte(self) -> np.ndarray:
        """`(256, 8 // bits)`: the dequantized values that each byte encodes."""
        max_level = 2**self.bits - 1
        levels = np.arange(256)[:, None] >> np.arange(0, 8, self.bits) & max_level
        values = (levels - max_level / 2) * _QUANTIZER_STEPS[self.bits] * TARGET_STDDEV
        return values.astype(np.float32)

    def _find_exact_rows(self, words: Sequence[str]) -> np.ndarray:
        if not len(self.keys):
            return np.full(len(words), -1)
        keys = _hash_words(words)
        rows = self.keys.searchsorted(keys) % len(self.keys)
        return np.where(self.keys[rows] == keys, rows, -1)


@cache
def load_packaged_table(package: str, filename: str) -> VectorTable:
    """Memory-map a table that is installed as package data, once for each process."""
    table = VectorTable.load(Path(str(files(package))) / filename, memory_map=True)
    table._resource = package, filename
    return table


def _generate_random_vector(word: str, seed: int, width: int) -> np.ndarray:
    """Return a uniform vector that depends only on `word` and `seed`, on any machine."""
    noise = hashlib.shake_128(f"{seed} {word}".encode(errors="replace")).digest(2 * width)
    return np.frombuffer(noise, "<i2") * np.float32(TARGET_STDDEV * 3**0.5 / 2**15)


def _hash_words(words: Iterable[str]) -> np.ndarray:
    digests = [
        hashlib.blake2s(word.encode(errors="replace"), digest_size=8).digest() for word in words
    ]
    return np.frombuffer(b"".join(digests), _ARRAY_DTYPES["keys"])


def _quantize_rows(rows: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the quantization levels, packed into bytes, and each row's root mean square."""
    scales = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1]).clip(1e-4, 1e4)
    levels = rows / (scales[:, None] * _QUANTIZER_STEPS[bits]) + 2 ** (bits - 1)
    levels = levels.clip(0, 2**bits - 1).astype(np.uint8)
    levels_per_byte = 8 // bits
    levels = np.pad(levels, ((0, 0), (0, -levels.shape[1] % levels_per_byte)))
    shifted = [
        levels[:, index::levels_per_byte] << index * bits for index in range(levels_per_byte)
    ]
    return np.bitwise_or.reduce(shifted), scales
