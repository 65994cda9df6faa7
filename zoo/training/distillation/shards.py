"""The labelled text as `extra_data` for `zoo.train`, loaded one shard at a time."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from zoo.corpora import Corpus, Sentence
from zoo.errors import ZooError
from zoo.training.distillation.labelling import LabelledText
from zoo.training.distillation.teachers import read_chunk

# The most model-labelled words in memory at once, which is also the most in an epoch.
SHARD_WORDS = 200_000


@dataclass(frozen=True)
class Shards(Sequence[list[Sentence]]):
    """Shards of about equal size. Each takes every n-th chunk, so each samples the whole text."""

    text: LabelledText
    columns: Sequence[str]
    omitted_sentences: frozenset[tuple[str, ...]] = frozenset()

    @property
    def checksum(self) -> str:
        """Identifies the labelled text in the run's spec."""
        return self.text.checksum

    def __len__(self) -> int:
        return min(len(self.text.chunks), math.ceil(self.text.word_count / SHARD_WORDS))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return [
            sentence
            for paths in self.text.chunks[range(len(self))[index] :: len(self)]
            for sentence in read_chunk(paths, self.columns)
            if tuple(sentence.tokens) not in self.omitted_sentences
        ]


def sample_corpus(shards: Shards, name: str) -> tuple[Corpus, Shards]:
    """Stand in for gold data with two samples of the first shard, as training and dev set.

    Returns:
        The corpus, and the shards without its dev sentences.

    Raises:
        ZooError: The text has only one distinct sentence.
    """
    distinct = list({tuple(sentence.tokens): sentence for sentence in shards[0]}.values())
    if len(distinct) < 2:
        raise ZooError("text has one distinct sentence, so none can be held out as a dev set")
    random.Random(0).shuffle(distinct)
    size = max(1, len(distinct) // 10)
    corpus = Corpus(name, distinct[size : 2 * size], distinct[:size], dev_is_held_out=True)
    dev_sentences = frozenset(tuple(sentence.tokens) for sentence in corpus.dev)
    return corpus, replace(shards, omitted_sentences=dev_sentences)
