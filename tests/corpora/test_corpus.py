import logging
from itertools import product

import pytest

from zoo.corpora import Sentence, check_tree, write
from zoo.datasets.loading import load_corpus
from zoo.errors import ZooError

SENTENCES = [Sentence([f"w{number}"], upos=["X"], feats=["_"]) for number in range(50)]


def test_a_tenth_is_held_out(caplog):
    with caplog.at_level(logging.INFO, "zoo"):
        corpus = load_corpus(train=SENTENCES)
    assert (len(corpus.train), len(corpus.dev), corpus.test) == (45, 5, [])
    assert corpus.dev_is_held_out and "holding out 5" in caplog.text
    assert all((sentence in corpus.train) != (sentence in corpus.dev) for sentence in SENTENCES)
    assert load_corpus(train=SENTENCES).dev == corpus.dev
    assert len(corpus.subset(3).train) == 3


def test_checksums_follow_content_and_not_format(tmp_path):
    write(SENTENCES[:20], tmp_path / "a.conllu")
    write(SENTENCES[20:], tmp_path / "b.jsonl")
    files = [tmp_path / "a.conllu", tmp_path / "b.jsonl"]
    checksums = load_corpus(train=files, dev=SENTENCES, test=SENTENCES[1:]).checksums
    assert checksums["train"] == checksums["dev"] != checksums["test"]


def test_require_names_the_place_and_what_is_there(tmp_path):
    write(SENTENCES, tmp_path / "a.conllu")
    corpus = load_corpus(train=tmp_path / "a.conllu", dev=[Sentence(["No", "tags"])])
    assert corpus.columns == ("upos",)
    with pytest.raises(ZooError, match=r"a\.conllu, line 1: .* no ner\. It has: tokens, upos$"):
        corpus.require("ner")
    with pytest.raises(ZooError, match="'No tags': the dev data has no upos"):
        corpus.require("upos")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give training data"),
        ({"train": []}, "no sentences"),
        ({"train": SENTENCES[:1]}, "one sentence"),
        ({"train": [["a", "b"]]}, "not a Sentence"),
        ({"name": "wnut"}, "Did you mean 'wnut17'"),
        ({"name": "sample", "train": SENTENCES}, "not both"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ZooError, match=message):
        load_corpus(**options)


def test_check_tree_accepts_as_many_trees_as_cayley_counts():
    def is_tree(heads):
        try:
            check_tree(Sentence(list("abcd"), heads=list(heads)))
        except ZooError:
            return False
        return True

    assert sum(map(is_tree, product(range(5), repeat=4))) == 4**3


@pytest.mark.parametrize(
    ("heads", "fault"), [([0, 3, 2], "a cycle"), ([2, 3, 1], "no root"), ([0, 0, 1], "several")]
)
def test_broken_trees(heads, fault):
    with pytest.raises(ZooError, match=f"a.conllu, line 4: the tree has {fault}"):
        check_tree(Sentence(list("abc"), heads=heads, origin=("a.conllu", 4)))
