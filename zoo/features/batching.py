"""Sentences of similar length, padded into arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

# The target of a word that counts in no loss: padding, context, or a word with no label.
IGNORED = -1
# At this length, scoring every pair of words costs about as much as the rest of a parser.
_QUADRATIC_COST_LENGTH = 256


@dataclass
class Ragged:
    """Rows of different lengths, stored contiguously."""

    values: np.ndarray
    lengths: np.ndarray

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]] | Sequence[np.ndarray]) -> "Ragged":
        lengths = np.fromiter(map(len, rows), np.int32)
        return cls(np.concatenate(rows).astype(np.int32), lengths)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def pad(self, rows: np.ndarray, pad_value: int) -> np.ndarray:
        """`(rows, max length, ...)`, padded on the right."""
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max())
        padded = self.values.take(self.starts[rows, None] + steps, axis=0, mode="clip")
        padded[steps >= lengths[:, None]] = pad_value
        return padded


def index_words(sentences: Sequence[Sequence[str]]) -> tuple[list[str], Ragged]:
    """The word types, and each sentence as indices into them. Index 0 is for padding."""
    word_types = dict.fromkeys(chain.from_iterable(sentences))
    index = dict(zip(word_types, range(1, len(word_types) + 1), strict=True))
    ids = np.fromiter(map(index.__getitem__, chain.from_iterable(sentences)), np.int32)
    return ["", *word_types], Ragged(ids, np.fromiter(map(len, sentences), np.int32))


def bucket_by_length(
    lengths: np.ndarray,
    max_tokens: int,
    max_sentences: int | None = None,
    rng: np.random.Generator | None = None,
    max_padding: float = math.inf,
) -> list[np.ndarray]:
    """Split row indices into batches, each longest first. Rows of length 0 are omitted.

    `max_tokens` also counts squared length, which bounds a parser's memory. A longer sentence
    gets a batch to itself. `rng` breaks ties, so the number of batches never changes.
    `max_padding` limits the padding tokens of a batch: with 0, its rows have equal lengths.
    """
    order = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    order = order[np.argsort(-lengths[order], kind="stable")][: np.count_nonzero(lengths)]
    batches, start = [], 0
    while start < len(order):
        max_length = int(lengths[order[start]])
        cost = max_length * max(1, max_length / _QUADRATIC_COST_LENGTH)
        size = max(1, int(max_tokens / cost))
        rows = order[start : start + min(size, max_sentences or size)]
        batches.append(rows[np.cumsum(max_length - lengths[rows]) <= max_padding])
        start += len(batches[-1])
    return batches


def unpad_rows(padded: np.ndarray, lengths: Iterable[int]) -> list[list]:
    """The rows of a padded array as lists of their own lengths."""
    return [row[:length] for row, length in zip(padded.tolist(), lengths, strict=True)]
