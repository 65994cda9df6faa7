"""Streaming unlabelled text through the teachers, one cached chunk at a time."""

import hashlib
import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.errors import ZooError
from zoo.inference.loading import load
from zoo.inference.predictor import Predictor
from zoo.training.distillation.exclusion import HeldOutIndex
from zoo.training.distillation.teachers import Teacher, read_chunk

logger = logging.getLogger("zoo")

# An interrupted run loses at most one chunk: a few seconds of a backbone teacher's work.
CHUNK_WORDS = 5_000
# Longer "sentences" are tables or lists, and a parser's memory is quadratic in their length.
MAX_SENTENCE_WORDS = 200
_LOG_INTERVAL_SECONDS = 30


@dataclass
class LabelledText:
    """The cache files of the labelled text: for each chunk, one for each teacher."""

    chunks: list[list[Path]] = field(default_factory=list)
    sentence_count: int = 0
    word_count: int = 0
    excluded_sentence_count: int = 0
    overlong_sentence_count: int = 0
    checksum: str = ""

    def get_counts(self) -> dict[str, int]:
        return {name: value for name, value in vars(self).items() if name.endswith("_count")}


def read_text(
    sources: Iterable[Any],
    teachers: Sequence[Teacher],
    word_limit: int | None,
    read_options: Mapping[str, Any],
) -> Iterator[Sentence]:
    """Yield the sentences of each path, up to `word_limit` words, or each tokenized sentence."""
    tokenizers = (teacher.predictor.tokenizer for teacher in teachers)
    tokenizer = next(filter(None, tokenizers), None) or load("en-tokenizer").tokenizer
    assert tokenizer
    reader = Predictor([tokenizer], threads=teachers[0].predictor.threads)
    for are_paths, group in groupby(sources, lambda source: isinstance(source, str | PathLike)):
        if are_paths:
            for path in group:
                yield from _limit_words(reader.stream_file(path, **read_options), word_limit)
        else:
            yield from _limit_words(reader.stream(group), word_limit)
            if word_limit is not None:
                return  # The iterable may be endless.


def label_text(
    sentences: Iterable[Sentence], teachers: Sequence[Teacher], held_out: HeldOutIndex
) -> LabelledText:
    """Label every sentence that is not held out. Cached chunks cost only their reading.

    Raises:
        ZooError: No sentence is left to label.
    """
    text, digest, log_time = LabelledText(), hashlib.sha256(), time.monotonic()
    # Chunks are cut before filtering, so another test set invalidates only those that it overlaps.
    for chunk in _iterate_chunks(sentences):
        short = [sentence for sentence in chunk if len(sentence) <= MAX_SENTENCE_WORDS]
        included = [sentence for sentence in short if sentence not in held_out]
        text.overlong_sentence_count += len(chunk) - len(short)
        text.excluded_sentence_count += len(short) - len(included)
        if included:
            text.chunks.append([teacher.label_chunk(included) for teacher in teachers])
            text.sentence_count += len(included)
            text.word_count += sum(map(len, included))
            digest.update(b"".join(path.read_bytes() for path in text.chunks[-1]))
        if time.monotonic() - log_time > _LOG_INTERVAL_SECONDS:
            logger.info("Labelled %s words so far", f"{text.word_count:,}")
            log_time = time.monotonic()
    omissions = (
        f"{text.excluded_sentence_count:,} sentences match dev or test data, and "
        f"{text.overlong_sentence_count:,} have over {MAX_SENTENCE_WORDS} words"
    )
    if not text.chunks:
        raise ZooError(f"text has no sentence to label ({omissions})")
    logger.info("Labelled %s words. Omitted: %s", f"{text.word_count:,}", omissions)
    return replace(text, checksum=digest.hexdigest())


def add_teacher_columns(
    sentences: Sequence[Sentence], teachers: Sequence[Teacher], columns: Sequence[str]
) -> list[Sentence]:
    """Return copies of gold sentences with `columns`, which they lack, from the teachers."""
    results = []
    for chunk in _iterate_chunks(sentences):
        paths = [teacher.label_chunk(chunk) for teacher in teachers]
        for gold, predicted in zip(chunk, read_chunk(paths, [*columns, "heads"]), strict=True):
            added = {column: getattr(predicted, column) for column in columns}
            if "deprels" in added and "heads" not in added and gold.heads and predicted.heads:
                # A relation holds only for the head that the teacher chose.
                arcs = zip(added["deprels"], gold.heads, predicted.heads, strict=True)
                added["deprels"] = [label if a == b else MISSING_LABEL for label, a, b in arcs]
            results.append(replace(gold, **added))
    return results


def _limit_words(sentences: Iterable[Sentence], word_limit: int | None) -> Iterator[Sentence]:
    word_count = 0
    for sentence in sentences:
        yield sentence
        word_count += len(sentence)
        if word_limit is not None and word_count >= word_limit:
            return


def _iterate_chunks(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    iterator = (sentence for sentence in sentences if sentence.tokens)
    while chunk := list(_limit_words(iterator, CHUNK_WORDS)):
        yield chunk
