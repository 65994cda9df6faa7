"""Labelled sentences as batches of inputs and targets."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zoo.config import ModelConfig
from zoo.corpora import Sentence
from zoo.features.base import Arrays
from zoo.features.batching import IGNORED, Ragged, bucket_by_length, index_words
from zoo.features.context import ContextWindow, iterate_context_windows
from zoo.features.vocabulary import UNKNOWN
from zoo.models.augmentation import AUGMENTERS

# Lists of sentences, which may be loaded on demand. Each epoch adds one to the training set.
Shards = Sequence[Sequence[Sentence]]

# A small corpus gets smaller batches, so that an epoch still has about this many updates.
_MIN_BATCH_COUNT = 60
_MIN_BATCH_TOKENS = 100


class BatchLimits(NamedTuple):
    max_tokens: int
    max_sentences: int | None


class EncodedSentences:
    """Sentences whose word types and targets are encoded once, for any number of batches."""

    def __init__(
        self, config: ModelConfig, sentences: Sequence[Sentence], is_training: bool = False
    ) -> None:
        self._config = config
        examples = config.create_examples(sentences)
        self.windows = list(iterate_context_windows(examples, config.context_size))
        word_types, self.words = index_words([window.words for window in self.windows])
        # Features of whole sentences would not match the augmented words.
        is_augmented = is_training and not config.sentence_featurizers
        rates = config.options.get_augmentation_rates() if is_augmented else {}
        self._augmenters = [
            create_augmenter(self.windows, word_types, self.words, rates[name])
            for name, create_augmenter in AUGMENTERS.items()
            if rates.get(name)
        ]
        self._word_type_arrays = config.encode_word_types(word_types)
        self._targets = {
            name: _insert_context(rows, self.windows) if config.context_size else rows
            for task in config.tasks
            for name, rows in task.encode_targets(examples).items()
        }
        if (word_ids := self._word_type_arrays.get("word_ids")) is not None:
            self._id_counts = np.bincount(word_ids[self.words.values], minlength=word_ids.max() + 1)

    def bucket_rows(
        self, max_tokens: int, max_sentences: int | None, rng: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        max_padding = math.inf if self._config.allow_padding else 0
        return bucket_by_length(self.words.lengths, max_tokens, max_sentences, rng, max_padding)

    def create_batch(self, rows: np.ndarray, words: Ragged | None = None) -> Arrays:
        """Inputs and targets by name, with a row of features for each of the batch's word types."""
        batch = self._config.collate_batch(self.windows, words or self.words, rows)
        word_types, inverse = np.unique(np.append(0, batch["words"]), return_inverse=True)
        batch["words"] = inverse[1:].reshape(batch["words"].shape).astype(np.int32)
        batch |= {name: array[word_types] for name, array in self._word_type_arrays.items()}
        return batch | {name: steps.pad(rows, IGNORED) for name, steps in self._targets.items()}

    def iterate_training_batches(
        self, buckets: Sequence[np.ndarray], rng: np.random.Generator
    ) -> Iterator[Arrays]:
        """A batch for each bucket, with data augmentation and word dropout."""
        options, words = self._config.options, self.words
        for augmenter in self._augmenters:
            words = augmenter.augment(words, rng)
        for rows in buckets:
            batch = self.create_batch(rows, words)
            if (ids := batch.get("word_ids")) is not None and (alpha := options.word_dropout):
                ids[rng.random(len(ids)) < alpha / (alpha + self._id_counts[ids])] = UNKNOWN
            if (vectors := batch.get("vectors")) is not None:
                vectors[rng.random(len(vectors)) < options.vector_dropout] = 0
            yield batch


class TrainingDataset:
    """The batches of each epoch, which depend only on the seed and the epoch's index.

    `batch_count` is that of the first epoch, rounded up to a multiple of `replica_count`.
    """

    def __init__(
        self,
        config: ModelConfig,
        sentences: Sequence[Sentence],
        seed: int,
        *,
        shards: Shards = (),
        max_sentences: int | None = None,
        shuffle: bool = True,
        replica_count: int = 1,
    ) -> None:
        self._config, self._sentences, self._shards = config, sentences, shards
        self._seed, self._shuffle = seed, shuffle
        self._shard_index, self._encoded = 0, self._encode_with_shard(0)
        token_count = len(self._encoded.words.values)
        max_tokens = max(_MIN_BATCH_TOKENS, token_count // _MIN_BATCH_COUNT)
        max_sentences = max_sentences or config.options.batch_sentences
        # The limits are those of a global batch, as Keras's `batch_size` is.
        self.limits = BatchLimits(
            max(1, min(config.options.batch_words, max_tokens) // replica_count),
            max_sentences and max(1, max_sentences // replica_count),
        )
        bucket_count = len(self._encoded.bucket_rows(*self.limits))
        self.batch_count = bucket_count + -bucket_count % replica_count

    def iterate_batches(self, first_epoch: int = 0) -> Iterator[Arrays]:
        """An endless stream of `batch_count` batches for each epoch."""
        for epoch in itertools.count(first_epoch):
            if self._shards and (index := epoch % len(self._shards)) != self._shard_index:
                self._shard_index, self._encoded = index, self._encode_with_shard(index)
            rng = np.random.default_rng([self._seed, epoch])
            buckets = self._encoded.bucket_rows(*self.limits, rng if self._shuffle else None)
            order = rng.permutation(len(buckets)) if self._shuffle else np.arange(len(buckets))
            buckets = [buckets[index] for index in np.resize(order, self.batch_count)]
            yield from self._encoded.iterate_training_batches(buckets, rng)

    def _encode_with_shard(self, index: int) -> EncodedSentences:
        sentences = [*self._sentences, *self._shards[index]] if self._shards else self._sentences
        return EncodedSentences(self._config, sentences, is_training=True)


def get_first_shard(shards: Shards) -> Sequence[Sentence]:
    """The shard that stands for all of them in vocabularies and in the size of an epoch."""
    return shards[0] if shards else ()


def precompute_features(config: ModelConfig, sentences: Sequence[Sentence], verbose: bool) -> None:
    """Let the featurizers cache what they compute for sentences that every epoch reads."""
    if config.sentence_featurizers and sentences:
        windows = iterate_context_windows(config.create_examples(sentences), config.context_size)
        inputs = [window.to_sentence() for window in windows]
        for featurizer in config.sentence_featurizers:
            featurizer.precompute_features(inputs, verbose)


def _insert_context(targets: Ragged, windows: list[ContextWindow]) -> Ragged:
    """Context words are read but have no target."""
    lengths = np.array([len(window.words) for window in windows])
    starts = lengths.cumsum() - lengths + [window.start for window in windows]
    shifts = starts - targets.starts
    values = np.full(lengths.sum(), IGNORED, np.int32)
    values[np.arange(len(targets.values)) + shifts.repeat(targets.lengths)] = targets.values
    return Ragged(values, lengths)
