"""The features that depend on a word type alone: its vector, its id and its spelling."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from zoo.corpora import Sentence
from zoo.features.base import Arrays, Featurizer, InputSpec, Level
from zoo.features.redaction import is_address, redact_address
from zoo.features.vectors.table import TARGET_STDDEV, VectorTable
from zoo.features.visible_text import normalize_word
from zoo.features.vocabulary import Vocabulary

VECTORS = "vectors.h5"
# A long word keeps this many characters of each end, where the morphology is.
AFFIX_LENGTH = 8
MAX_CHARS = 2 * AFFIX_LENGTH
AFFIX_COUNT = 7

_ROW_SHAPES: dict[str, tuple[int | None, ...]] = {"affixes": (AFFIX_COUNT,), "chars": (None,)}
_ZERO_DIGITS = str.maketrans("123456789", "0" * 9)
_THIRD_REPEAT = re.compile(r"(.)(?=\1\1)", re.DOTALL)


class _CharClasses(dict[int, str]):
    """A translation table for all of Unicode, filled on demand."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = (
            "X" if char.isupper() else "x" if char.isalpha() else "0" if char.isdigit() else char
        )
        return self[code]


_CHAR_CLASSES = _CharClasses()


def compute_shape(word: str) -> str:
    """The pattern of a word's characters: `McCoy-2` is `XxXxx-0`."""
    return _shorten_shape(word.translate(_CHAR_CLASSES))


@lru_cache(maxsize=2**12)
def _shorten_shape(shape: str) -> str:
    return _THIRD_REPEAT.sub("", shape)[:8]


def extract_affixes(word: str) -> tuple[str, ...]:
    """Three prefixes and four suffixes; a tab marks the truncated side."""
    word = word.lower().translate(_ZERO_DIGITS)
    prefixes = word[:1] + "\t", word[:2] + "\t", word[:3] + "\t"
    return *prefixes, "\t" + word[-1:], "\t" + word[-2:], "\t" + word[-3:], "\t" + word[-4:]


def extract_chars(word: str) -> str:
    """At most `MAX_CHARS` characters, start and end markers included."""
    half = AFFIX_LENGTH - 1
    return f"\x02{word}\x03" if len(word) <= 2 * half else f"\x02{word[:half]}{word[-half:]}\x03"


@dataclass(frozen=True)
class LexicalFeaturizer(Featurizer):
    """Encodes word types as `vectors`, `word_ids`, `shapes`, `affixes` and `chars`.

    `vocabularies` has an entry for each input in use, other than `vectors`. With a
    `vector_seed`, a word that the table lacks gets a random vector in place of zeros.
    `context_size` is the number of words of document context on each side of a sentence.
    """

    kind = "lexical"

    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)
    table: VectorTable | None = None
    lowercase: bool = True
    zero_digits: bool = True
    vector_seed: int | None = None
    context_size: int = 0
    max_words: int | None = None
    max_chars: int | None = None

    @property
    def input_specs(self) -> list[InputSpec]:
        specs = [
            InputSpec(name, _ROW_SHAPES.get(name, ()), "int32", Level.WORD_TYPE)
            for name in self.vocabularies
        ]
        if self.table is None:
            return specs
        shape, bound = (self.table.width,), 6 * TARGET_STDDEV
        return [InputSpec("vectors", shape, level=Level.WORD_TYPE, bound=bound), *specs]

    def encode_word_types(self, words: Sequence[str]) -> Arrays:
        words = _normalize_words(words)
        arrays = {
            name: vocabulary.look_up(self._iterate_entries(name, words))
            for name, vocabulary in self.vocabularies.items()
        }
        if "affixes" in arrays:
            arrays["affixes"] = arrays["affixes"].reshape(-1, AFFIX_COUNT)
        if "chars" in arrays:
            lengths = np.fromiter(map(len, words), np.intp) + 2
            padded = np.zeros((len(words), MAX_CHARS), np.int32)
            padded[np.arange(MAX_CHARS) < lengths[:, None]] = arrays["chars"]
            arrays["chars"] = padded
        if self.table is not None:
            arrays["vectors"] = self.table.look_up(words, self.vector_seed)
        return arrays

    def extend_vocabulary(self, sentences: Sequence[Sentence]) -> Self:
        word_counts = Counter(chain.from_iterable(sentence.tokens for sentence in sentences))
        max_sizes = {"word_ids": self.max_words, "chars": self.max_chars}
        vocabularies = {
            name: vocabulary.add_entries(
                self._select_entries(name, word_counts), max_sizes.get(name)
            )
            for name, vocabulary in self.vocabularies.items()
        }
        return replace(self, vocabularies=vocabularies)

    def count_entries(self, name: str, word_counts: Counter[str]) -> Counter[str]:
        """How often each entry occurs: in tokens for `word_ids`, and in word types for the rest."""
        entries = self._iterate_entries(name, _normalize_words(word_counts))
        if name != "word_ids":
            return Counter(entries)
        counts: Counter[str] = Counter()
        for entry, count in zip(entries, word_counts.values(), strict=True):
            counts[entry] += count
        return counts

    def _select_entries(self, name: str, word_counts: Counter[str]) -> list[str]:
        """An entry that occurs once stays OOV, which trains the OOV row."""
        counts = self.count_entries(name, word_counts).most_common()
        if name != "word_ids" or len(self.vocabularies) > 1:
            return [entry for entry, count in counts if count > 1]
        # As the only feature, ids are kept for words seen once too, but not for addresses.
        addresses = set(
            self._iterate_entries(name, _normalize_words(filter(is_address, word_counts)))
        )
        return [entry for entry, count in counts if count > 1 or entry not in addresses]

    def _iterate_entries(self, name: str, words: Sequence[str]) -> Iterator[str]:
        if name == "shapes":
            return map(compute_shape, words)
        if name == "affixes":
            return chain.from_iterable(map(extract_affixes, words))
        if name == "chars":
            return chain.from_iterable(map(extract_chars, words))
        forms = map(str.lower, words) if self.lowercase else iter(words)
        if self.zero_digits:
            forms = (form.translate(_ZERO_DIGITS) for form in forms)
        return map(redact_address, forms)

    def get_config(self) -> dict[str, Any]:
        vocabularies = {name: list(entries.ids) for name, entries in self.vocabularies.items()}
        return vars(self) | {"vocabularies": vocabularies, "table": self.table is not None}

    def save_assets(self, directory: Path) -> None:
        if self.table is not None:
            self.table.save(directory / VECTORS)

    @classmethod
    def from_config(cls, config: dict[str, Any], directory: Path) -> Self:
        vocabularies = {name: Vocabulary(words) for name, words in config["vocabularies"].items()}
        table = VectorTable.load(directory / VECTORS) if config["table"] else None
        return replace(cls(**config), vocabularies=vocabularies, table=table)


def _normalize_words(words: Iterable[str]) -> list[str]:
    return list(map(normalize_word, words))
