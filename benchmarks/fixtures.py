"""The models and data that the benchmarks measure."""

import hashlib
import os
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import zoo
from zoo.inference.presets import PRESET_VECTORS, load_preset_vectors
from zoo.utils.filesystem import get_cache_directory

REPOSITORY = Path(__file__).parents[1]
EXPERIMENTS_DIRECTORY = REPOSITORY / "experiments"
EWT, CONLL = "ud-english-ewt", "conll2003"
# No model was trained or tuned on this corpus of tweets.
OUT_OF_DOMAIN_CORPUS = "wnut17"
# The packages whose code determines an exported graph.
_GRAPH_PACKAGES = ("architectures", "blocks", "export")

load_corpus = cache(zoo.load_corpus)


class BriefModel(NamedTuple):
    """A model that is trained for one epoch on every `stride`-th sentence, only to be timed.

    Its vocabularies and labels come from the whole corpus, so its layers have their full sizes.
    """

    type: str
    corpus: str = EWT
    options: dict[str, Any] | None = None
    stride: int = 4


def prepare_model(model: BriefModel) -> Path:
    """Return the model's directory in the cache, after training it if necessary."""
    digest = hashlib.sha256(repr(model).encode())
    for package in _GRAPH_PACKAGES:
        for path in sorted((REPOSITORY / "zoo" / package).glob("*.py")):
            digest.update(path.read_bytes())
    directory = get_cache_directory() / "benchmark-models" / digest.hexdigest()[:16]
    if not directory.exists():
        corpus, options = load_corpus(model.corpus), {"vectors": PRESET_VECTORS}
        network = zoo.build_model(model.type, corpus, **options | (model.options or {}))
        sample = replace(corpus, train=corpus.train[:: model.stride], dev=corpus.dev[:20], test=[])
        zoo.train(network, sample, epochs=1, out=directory, overwrite=True, verbose=False)
    return directory


def get_vectors_path() -> Path:
    if "GLOVE" not in os.environ:
        raise zoo.ZooError("This section needs the environment variable GLOVE: a vector file")
    return Path(os.environ["GLOVE"])


def load_sample_vectors(word_count: int) -> tuple[list[str], np.ndarray]:
    """Return lower-cased corpus words, and their vectors in the presets' table."""
    sentences = chain(load_corpus(EWT).train, load_corpus(CONLL).train)
    words = list(dict.fromkeys(word.lower() for each in sentences for word in each.tokens))
    words = words[:word_count]
    return words, load_preset_vectors().look_up(words, seed=0)


def compute_mean_score(recipe: str, label: str, column: str) -> float:
    """Return the mean test score over the seeds of the committed reports."""
    paths = sorted((EXPERIMENTS_DIRECTORY / recipe).glob(f"{label}-seed*.json"))
    return fmean(zoo.Report.load(path)["scores"]["test"][column]["score"] for path in paths)


def load_test_words(corpus_name: str) -> list[list[str]]:
    return [sentence.tokens for sentence in load_corpus(corpus_name).test]
