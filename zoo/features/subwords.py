"""Subword tokenization aligned by word index, and overlapping windows over long sequences."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from zoo.errors import ZooError
from zoo.utils.imports import import_optional

# The word index of a special token, and of a subword that another window represents.
NO_WORD = -1
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_MEMOIZED_WORD_COUNT = 50_000


class SubwordWindows(NamedTuple):
    """A sentence as windows of equal length. Both arrays are `(windows, subwords)`."""

    subword_ids: np.ndarray
    word_indices: np.ndarray


class SubwordTokenizer:
    """Tokenizes each word on its own, so that alignment never depends on character offsets.

    Args:
        tokenizer_json: The content of a `tokenizer.json`.
        window_size: The maximum sequence length, including the two special tokens.

    Raises:
        ZooError: `tokenizer_json` is invalid, or adds other than two special tokens.
    """

    def __init__(self, tokenizer_json: str, window_size: int) -> None:
        tokenizers = import_optional("tokenizers", extra="backbones")
        try:
            tokenizer = tokenizers.Tokenizer.from_str(tokenizer_json)
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
        except ValueError as error:
            raise ZooError(f"The backbone's tokenizer.json is invalid: {error}") from error
        special_ids = list(self._tokenizer.encode("").ids)
        if len(special_ids) != 2:
            raise ZooError(
                "The backbone's tokenizer.json must add one start token and one end token, "
                f"but its post_processor adds {len(special_ids)} tokens"
            )
        self._start_id, self._end_id = special_ids
        unknown_ids = map(self._tokenizer.token_to_id, _UNKNOWN_TOKENS)
        self._unknown_id = next((id for id in unknown_ids if id is not None), self._end_id)
        self._capacity = window_size - len(special_ids)
        self._get_subword_ids = lru_cache(_MEMOIZED_WORD_COUNT)(self._tokenize_word)

    @property
    def vocabulary_size(self) -> int:
        return self._tokenizer.get_vocab_size()

    def tokenize_words(self, words: Sequence[str]) -> SubwordWindows:
        """Every subword has its word index in exactly one window; every word has a subword."""
        ids_by_word = [self._get_subword_ids(word) for word in words]
        subword_ids = np.fromiter(chain.from_iterable(ids_by_word), np.int32)
        word_indices = np.repeat(np.arange(len(words)), [len(ids) for ids in ids_by_word])
        spans = split_into_windows(len(subword_ids), self._capacity)
        shape = len(spans), len(spans[0][0]) + 2
        windows = SubwordWindows(np.empty(shape, np.int32), np.full(shape, NO_WORD, np.int32))
        for row, (window, center) in enumerate(spans):
            windows.subword_ids[row] = [self._start_id, *subword_ids[window], self._end_id]
            offset = 1 - window.start
            columns = slice(center.start + offset, center.stop + offset)
            windows.word_indices[row, columns] = word_indices[center]
        return windows

    def _tokenize_word(self, word: str) -> Sequence[int]:
        # The tokenizer rejects lone surrogates, and pretraining text is mostly NFC.
        text = unicodedata.normalize("NFC", word.encode(errors="replace").decode())
        # Byte-level BPE marks the start of a word by a prefix space; other models ignore it.
        encoding = self._tokenizer.encode(
            f" {text}", add_special_tokens=False, encode_special_tokens=True
        )
        return list(encoding.ids) or [self._unknown_id]


def split_into_windows(length: int, capacity: int) -> list[tuple[range, range]]:
    """Cover `range(length)` with windows of equal size that overlap by at least a quarter.

    Args:
        length: The number of subwords.
        capacity: The maximum size of a window.

    Returns:
        Each window with its center: the positions that have more context in it than in any other.
        The centers partition `range(length)`.

    >>> split_into_windows(12, 8)
    [(range(0, 8), range(0, 6)), (range(4, 12), range(6, 12))]
    """
    size = min(length, capacity)
    starts = [*range(0, length - size, capacity - capacity // 4), length - size]
    boundaries = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [
        (range(start, start + size), range(*center))
        for start, center in zip(starts, pairwise(boundaries), strict=True)
    ]


def pool_subwords(states: np.ndarray, word_indices: np.ndarray) -> np.ndarray:
    """Average `states` `(windows, subwords, ...)` over each word, giving `(words, ...)`."""
    is_word = word_indices != NO_WORD
    states, counts = states[is_word], np.bincount(word_indices[is_word])
    starts = counts.cumsum() - counts
    pooled = states[starts]
    for word in np.flatnonzero(counts > 1):
        pooled[word] = states[starts[word] : starts[word] + counts[word]].mean(axis=0)
    return pooled
