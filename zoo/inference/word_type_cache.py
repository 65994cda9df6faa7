"""The outputs of the `words` stage, computed once for each word type."""

from collections.abc import Sequence

import numpy as np

from zoo.config import ModelConfig
from zoo.features.base import Arrays
from zoo.tasks.base import Engine

_BLOCK_SIZE = 512


class WordTypeCache:
    """Computes a block of word types when a batch first needs it, while earlier batches run."""

    def __init__(self, config: ModelConfig, engine: Engine, word_types: Sequence[str]) -> None:
        self._config, self._engine, self._word_types = config, engine, word_types
        self._arrays: Arrays = {}
        self._row_count = 0

    def get_rows(self, row_count: int) -> Arrays:
        """The stage's outputs for the first `row_count` word types."""
        while self._row_count < row_count:
            block = slice(self._row_count, self._row_count + _BLOCK_SIZE)
            inputs = self._config.encode_word_types(self._word_types[block])
            for name, rows in self._engine.run("words", inputs).items():
                if name not in self._arrays:
                    shape = len(self._word_types), *rows.shape[1:]
                    self._arrays[name] = np.empty_like(rows, shape=shape)
                self._arrays[name][block] = rows
            self._row_count = block.stop
        return {name: rows[:row_count] for name, rows in self._arrays.items()}
