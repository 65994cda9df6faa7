"""Subsets of a training set, for learning curves."""

import random
from dataclasses import replace
from itertools import chain

from zoo.corpora import Corpus, Sentence
from zoo.errors import ZooError


def sample_training_set(corpus: Corpus, sentence_count: int) -> Corpus:
    """Return `corpus` with `sentence_count` random training sentences, and all of dev and test.

    The sample is the same in every run, and contains each smaller one. Where the corpus marks
    documents, they are drawn whole, since that is how more data would be labelled.

    Raises:
        ZooError: The training set has no more than `sentence_count` sentences.

    >>> sample_training_set(zoo.load_corpus("sample"), 50)
    <Corpus sample: train 50, dev 30, test 30 sentences; ...>
    """
    if sentence_count >= len(corpus.train):
        raise ZooError(
            f"train_sizes has {sentence_count:,}, but {corpus.name} has only "
            f"{len(corpus.train):,} training sentences. The whole set is always trained on too"
        )
    has_documents = any(sentence.starts_document for sentence in corpus.train[1:])
    groups: list[list[Sentence]] = []
    for sentence in corpus.train:
        if sentence.starts_document or not (has_documents and groups):
            groups.append([])
        groups[-1].append(sentence)
    # Of the generator's methods, only `random` gives the same numbers in every Python version.
    generator = random.Random(0)
    groups.sort(key=lambda _: generator.random())
    return replace(corpus, train=list(chain.from_iterable(groups))[:sentence_count])
