import hashlib
import os
from pathlib import Path

import pytest

from zoo import ZooError, load_corpus, read, write
from zoo.datasets.catalog import CORPORA

needs_data = pytest.mark.skipif(not os.environ.get("ZOO_DATA"), reason="ZOO_DATA is unset")


@pytest.mark.parametrize("name", CORPORA)
def test_test_files_are_not_training_or_dev_files(name):
    splits = CORPORA[name].splits
    assert {*splits.get("train", ()), *splits.get("dev", ())}.isdisjoint(splits["test"])


@needs_data
@pytest.mark.parametrize("name", [name for name, corpus in CORPORA.items() if corpus.url])
def test_every_download_has_the_pinned_checksum(name):
    corpus = CORPORA[name]
    filenames = [file for files in corpus.splits.values() for file in files]
    for filename in [corpus.archive] if corpus.archive else filenames:
        content = Path(os.environ["ZOO_DATA"], corpus.directory, filename).read_bytes()
        assert hashlib.sha256(content).hexdigest() == corpus.checksums[filename]


@needs_data
def test_evaluation_only_corpus_cannot_be_trained_on():
    with pytest.raises(ZooError, match="training"):
        load_corpus("uner-english-ewt").require("ner")


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize(
    ("name", "word_counts"),
    [
        ("ud-english-ewt", [204_577, 25_147, 25_094]),
        ("ud-turkish-imst", [37_522, 10_542, 10_032]),
        ("ud-vietnamese-vtb", [20_215, 26_162, 11_692]),
        ("dependency-treebank", [47_356, 31_183, 15_545]),
        ("conll2000", [211_727 - 21_007, 21_007, 47_377]),
        ("conll2002-es", [264_715, 52_923, 51_533]),
        ("conll2002-nl", [202_644, 37_687, 68_875]),
        ("conll2003", [203_621, 51_362, 46_435]),
        ("wnut17", [62_730, 15_733, 23_394]),
        ("crossner-ai", [3_782, 10_919, 12_991]),
        ("crossner-music", [3_909, 15_591, 19_605]),
        ("crossner-politics", [8_384, 24_624, 27_585]),
        ("btc", [99_933, 15_023, 35_425]),
        ("re-docred", [91_866, 10_104, 98_734]),
        ("uner-english-ewt", [0, 25_149, 25_097]),
        ("ud-english-gum", [0, 28_119, 28_397]),
    ],
)
def test_named_corpus_has_its_published_size(name, word_counts):
    corpus = load_corpus(name)
    assert CORPORA[name].target in corpus.columns
    assert [sum(map(len, sentences)) for sentences in corpus.splits.values()] == word_counts


@needs_data
@pytest.mark.parametrize("name", ["ud-english-ewt", "ud-turkish-imst", "ud-vietnamese-vtb"])
def test_treebanks_are_written_back_byte_for_byte(name, tmp_path):
    [file] = CORPORA[name].files("dev")
    write(read(file), tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_bytes() == file.read_bytes()
