import json
import unicodedata

import numpy as np
import pytest

from tests.backbone_fixtures import FAMILIES, create_tokenizer_json
from zoo import ZooError
from zoo.features.subwords import NO_WORD, SubwordTokenizer, pool_subwords, split_into_windows

DIFFICULT_WORDS = ["the", "\u200b", "", "a b", "x" * 700, "\ud800", "[SEP]", "</s>", "😀", "the"]


@pytest.mark.parametrize("capacity", [1, 2, 7, 30])
def test_window_centers_partition_the_sequence(capacity):
    for length in range(100):
        spans = split_into_windows(length, capacity)
        assert [index for _, center in spans for index in center] == list(range(length))
        for window, center in spans:
            assert len(window) == min(length, capacity)
            assert window.start <= center.start <= center.stop <= window.stop <= length


def test_window_centers_have_context_on_both_sides():
    for window, center in split_into_windows(1000, 64)[1:-1]:
        assert center.start - window.start >= 8
        assert window.stop - center.stop >= 8


@pytest.mark.parametrize("family", FAMILIES)
def test_every_word_keeps_all_its_subwords_in_order(family):
    tokenizer_json = create_tokenizer_json(family)
    ids, indices = SubwordTokenizer(tokenizer_json, 32).tokenize_words(DIFFICULT_WORDS)
    assert ids.shape[0] > 20 and ids.shape[1] == 32
    assert set(ids[:, 0]) == {0} and set(ids[:, -1]) == {2}
    assert (np.diff(indices[indices != NO_WORD]) >= 0).all()
    unwindowed = SubwordTokenizer(tokenizer_json, 10_000)
    for index, word in enumerate(DIFFICULT_WORDS):
        expected = unwindowed.tokenize_words([word]).subword_ids[0, 1:-1]
        assert ids[indices == index].tolist() == expected.tolist() != []
    assert np.count_nonzero(indices == 4) >= 700


def test_roberta_words_get_a_prefix_space():
    tokenizer_json = create_tokenizer_json("roberta")
    expected = json.loads(tokenizer_json)["model"]["vocab"]["Ġthe"]
    ids, _ = SubwordTokenizer(tokenizer_json, 32).tokenize_words(["the", "the"])
    assert ids.tolist() == [[0, expected, expected, 2]]


@pytest.mark.parametrize(("family", "word"), [("bert", "[SEP]"), ("roberta", "</s>")])
def test_special_token_text_is_tokenized_as_text(family, word):
    ids, _ = SubwordTokenizer(create_tokenizer_json(family), 32).tokenize_words([word])
    assert 2 not in ids[0, :-1]


@pytest.mark.parametrize("family", FAMILIES)
def test_decomposed_accents_give_the_same_subwords(family):
    tokenizer = SubwordTokenizer(create_tokenizer_json(family), 32)
    decomposed = tokenizer.tokenize_words([unicodedata.normalize("NFD", "café")])
    np.testing.assert_array_equal(decomposed, tokenizer.tokenize_words(["café"]))


def test_tokenizer_without_special_tokens_is_rejected():
    settings = json.loads(create_tokenizer_json("bert")) | {"post_processor": None}
    with pytest.raises(ZooError, match="adds 0 tokens"):
        SubwordTokenizer(json.dumps(settings), 32)


def test_pooling_averages_a_word_across_windows():
    states = np.arange(8.0).reshape(2, 4, 1)
    word_indices = np.array([[NO_WORD, 0, 1, NO_WORD], [NO_WORD, 1, 2, NO_WORD]])
    assert pool_subwords(states, word_indices).tolist() == [[1.0], [3.5], [6.0]]
