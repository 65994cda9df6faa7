"""Reading and scoring, against the usual libraries."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import conllu
from gensim.models import KeyedVectors
from seqeval.metrics import f1_score

import zoo
from benchmarks import fixtures
from benchmarks.measurements import Row, consume_iterator
from benchmarks.timing import time_candidates
from zoo.datasets.catalog import CORPORA
from zoo.features.vectors.loading import load_vectors
from zoo.scoring import score

_VECTOR_COUNT = 20_000


def benchmark_files() -> Iterator[Row]:
    path = Path(str(CORPORA["ud-english-ewt"].files("train")[0]))

    def read_with_conllu() -> None:
        with path.open(encoding="utf-8") as stream:
            consume_iterator(conllu.parse_incr(stream))

    seconds = time_candidates(
        {"zoo": lambda: consume_iterator(zoo.read(path)), "peer": read_with_conllu}, 3
    )
    yield Row("Reading EWT's training set", "s", seconds["zoo"], "`conllu`", seconds["peer"])

    with TemporaryDirectory() as directory:
        keyed = KeyedVectors(300)
        keyed.add_vectors(*fixtures.load_sample_vectors(_VECTOR_COUNT))
        for file_format in ("text", "binary"):
            keyed.save_word2vec_format(
                file := Path(directory, file_format), binary=file_format == "binary"
            )
            yield _measure_first_load(file, file_format)

    gold = fixtures.load_corpus(fixtures.CONLL).test
    predicted = zoo.load("en-ner").predict(gold)
    tags = [each.ner for each in gold], [each.ner for each in predicted]
    seconds = time_candidates(
        {"zoo": lambda: score(gold, predicted, ["ner"]), "peer": lambda: f1_score(*tags)}, 9
    )
    yield Row(
        "Scoring CoNLL-2003's test set",
        "ms",
        1e3 * seconds["zoo"],
        "seqeval's F1",
        1e3 * seconds["peer"],
    )


def _measure_first_load(file: Path, file_format: str) -> Row:
    def load_with_zoo() -> None:
        with patch.dict(os.environ, ZOO_CACHE=mkdtemp(dir=file.parent)):
            load_vectors(file)

    load_with_gensim = partial(
        KeyedVectors.load_word2vec_format, file, binary=file_format == "binary"
    )
    seconds = time_candidates(
        {"zoo": load_with_zoo, "peer": load_with_gensim}, 3 if file_format == "text" else 9
    )
    description = f"First load of {_VECTOR_COUNT:,} {file_format} vectors"
    return Row(description, "s", seconds["zoo"], "gensim", seconds["peer"])
