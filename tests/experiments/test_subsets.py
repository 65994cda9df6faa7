from dataclasses import replace
from itertools import groupby

import pytest

import zoo
from zoo.experiments.subsets import sample_training_set


def create_corpus(document_length):
    sentences = [
        zoo.Sentence([str(index)], starts_document=index % document_length == 0)
        for index in range(100)
    ]
    return zoo.Corpus("numbers", sentences, sentences[:3])


def list_indices(corpus):
    return [int(sentence.tokens[0]) for sentence in corpus.train]


@pytest.mark.parametrize("document_length", [1, 5, 100])
def test_subsets_are_random_and_nested(document_length):
    corpus = create_corpus(document_length)
    small, large = (sample_training_set(corpus, size) for size in (12, 40))
    assert list_indices(small) == list_indices(large)[:12] != list(range(12))
    assert len(set(list_indices(large))) == 40
    assert vars(replace(large, train=corpus.train)) == vars(corpus)


def test_documents_are_drawn_whole():
    indices = list_indices(sample_training_set(create_corpus(5), 12))
    assert [len(list(group)) for _, group in groupby(indices, lambda i: i // 5)] == [5, 5, 2]


def test_size_of_the_whole_set_is_rejected():
    with pytest.raises(zoo.ZooError, match="train_sizes has 100, but numbers has only 100"):
        sample_training_set(create_corpus(5), 100)
