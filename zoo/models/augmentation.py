"""Data augmentation. An augmenter redraws the training set's word ids for each epoch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from zoo.corpora import to_spans
from zoo.features.batching import Ragged
from zoo.features.context import ContextWindow


class Augmenter(Protocol):
    def augment(self, words: Ragged, rng: np.random.Generator) -> Ragged:
        """New indices into the word types, in the same shape."""


class MentionReplacer:
    """Replaces entity mentions by others of the same type and length (Dai and Adel 2020).

    The tags stay valid, and the model has to read the context of names that it has memorized.
    """

    def __init__(
        self, windows: Sequence[ContextWindow], word_types: list[str], words: Ragged, rate: float
    ) -> None:
        self._rate = rate
        positions = defaultdict(list)
        for window, offset in zip(windows, words.starts.tolist(), strict=True):
            first = offset + window.start
            for start, end, entity_type in to_spans(window.sentence.ner or ()):
                positions[entity_type, end - start].append(range(first + start, first + end))
        # For each type and length: the mentions' positions, and the distinct mentions.
        self._groups = [
            (spans, np.unique(words.values[spans], axis=0))
            for spans in map(np.array, positions.values())
        ]

    def augment(self, words: Ragged, rng: np.random.Generator) -> Ragged:
        values = words.values.copy()
        for spans, mentions in self._groups:
            replaced = spans[rng.random(len(spans)) < self._rate]
            values[replaced] = rng.choice(mentions, len(replaced))
        return Ragged(values, words.lengths)


class Recaser:
    """Puts whole sentences in lower or upper case. It appends those forms to `word_types`."""

    def __init__(
        self, windows: Sequence[ContextWindow], word_types: list[str], words: Ragged, rate: float
    ) -> None:
        self._rate, self._type_count = rate, len(word_types)
        word_types += [*map(str.lower, word_types), *map(str.upper, word_types)]

    def augment(self, words: Ragged, rng: np.random.Generator) -> Ragged:
        probabilities = [1 - self._rate, self._rate / 2, self._rate / 2]
        cases = rng.choice(3, len(words.lengths), p=probabilities).astype(np.int32)
        return Ragged(words.values + cases.repeat(words.lengths) * self._type_count, words.lengths)


# In order of application. `Options.get_augmentation_rates` selects among them.
AUGMENTERS: dict[str, Callable[..., Augmenter]] = {
    "mention_replacement": MentionReplacer,
    "recasing": Recaser,
}
