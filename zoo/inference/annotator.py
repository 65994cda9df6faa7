"""Batched inference of one model over lists of sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zoo.config import ModelConfig
from zoo.corpora import Sentence
from zoo.features.base import Arrays
from zoo.features.batching import bucket_by_length, index_words
from zoo.features.context import ContextWindow
from zoo.inference.word_type_cache import WordTypeCache
from zoo.tasks.base import Batch, Engine

MapFunction = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Windows = Sequence[ContextWindow]

_MAX_BATCH_TOKENS = 1000
# Computing this many padding tokens takes about as long as the fixed cost of another batch.
_MAX_PADDING_TOKENS = 50


class _Job(NamedTuple):
    """One batch. The last job of a chunk has the chunk as `completed_windows`."""

    compute_batch: Callable[[], Batch | None]
    completed_windows: Windows


@dataclass(frozen=True)
class Annotator:
    """A model's configuration, and an engine that runs its network."""

    config: ModelConfig
    engine: Engine

    def annotate(self, windows: Windows, map_function: MapFunction = map) -> None:
        """Set the model's columns in the windows' sentences."""
        list(self.annotate_chunks([windows], map_function))

    def annotate_chunks(
        self, chunks: Iterable[Windows], map_function: MapFunction = map
    ) -> Iterator[Sentence]:
        """Yield the annotated sentences in order. Batches and word types do not span chunks.

        Only the `sentences` stage, which releases the GIL, goes through `map_function`. If that
        runs ahead in threads, it overlaps with decoding, and with reading and writing other chunks.
        """
        jobs = (job for windows in chunks for job in self._iterate_jobs(windows))
        for batch, completed_windows in map_function(_run_job, jobs):
            if batch:
                for task in self.config.decoding_order:
                    task.annotate(batch)
            for window in completed_windows:
                yield window.sentence

    def _iterate_jobs(self, chunk: Windows) -> Iterator[_Job]:
        config = self.config
        config.check_lengths([window.sentence for window in chunk])
        for window in chunk:
            if not window.sentence.tokens:
                for column in config.columns:
                    setattr(window.sentence, column, [])
        windows = [window for window in chunk if window.sentence.tokens]
        if not windows:
            yield _Job(lambda: None, chunk)
            return
        # In batch order, so that each batch needs only a prefix of the word types.
        windows.sort(key=lambda window: -len(window.words))
        word_types, words = index_words([window.words for window in windows])
        word_type_cache = WordTypeCache(config, self.engine, word_types)
        max_type_indices = np.maximum.reduceat(words.values, words.starts)
        sentence_lengths = np.array([len(window.sentence.tokens) for window in windows])

        def compute_batch(rows: np.ndarray, word_type_arrays: Arrays) -> Batch:
            if config.context_size:
                rows = rows[np.argsort(-sentence_lengths[rows], kind="stable")]
            batch_windows = [windows[row] for row in rows.tolist()]
            arrays = config.collate_batch(windows, words, rows) | word_type_arrays
            arrays["lengths"] = words.lengths[rows]
            arrays |= self.engine.run("sentences", arrays)
            if config.context_size:
                arrays |= self._remove_context(arrays, batch_windows)
            sentences = [window.sentence for window in batch_windows]
            return Batch(sentences, sentence_lengths[rows], arrays, self.engine)

        max_padding = _MAX_PADDING_TOKENS if config.allow_padding else 0
        batches = bucket_by_length(words.lengths, _MAX_BATCH_TOKENS, max_padding=max_padding)
        for rows in batches:
            word_type_arrays = word_type_cache.get_rows(max_type_indices[rows].max() + 1)
            completed_windows = chunk if rows is batches[-1] else ()
            yield _Job(partial(compute_batch, rows, word_type_arrays), completed_windows)

    def _remove_context(self, arrays: Arrays, windows: list[ContextWindow]) -> Arrays:
        starts = np.array([window.start for window in windows])
        positions = starts[:, None] + np.arange(len(windows[0].sentence))
        index = np.arange(len(windows))[:, None], positions.clip(max=arrays["words"].shape[1] - 1)
        return {column: arrays[column][index] for column in self.config.columns}


def _run_job(job: _Job) -> tuple[Batch | None, Windows]:
    return job.compute_batch(), job.completed_windows
