import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo import Sentence
from zoo.features.batching import bucket_by_length
from zoo.features.context import iterate_context_windows
from zoo.features.lexical import LexicalFeaturizer, compute_shape
from zoo.features.pretokenizer import pretokenize_text
from zoo.features.vectors.loading import load_vectors
from zoo.features.vectors.table import TARGET_STDDEV, VectorTable
from zoo.features.vocabulary import Vocabulary

seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(("bits", "error"), [(2, 0.4), (4, 0.13), (8, 0.02)])
def test_saved_table_approximates_the_standardized_vectors(vector_file, tmp_path, bits, error):
    vectors = load_vectors(vector_file)
    VectorTable.select(vectors, 10_000, (), bits).save(tmp_path / "table.h5")
    actual = VectorTable.load(tmp_path / "table.h5").look_up(vectors.words)
    expected = TARGET_STDDEV * (vectors.matrix - vectors.matrix.mean(0)) / vectors.matrix.std(0)
    assert np.std(actual - expected) < error * TARGET_STDDEV


def test_a_table_keeps_common_words_and_training_words(vector_file):
    vectors = load_vectors(vector_file)
    table = VectorTable.select(vectors, 1, [vectors.words[-1]])
    assert table.compute_coverage(["Zebra", vectors.words[-1], vectors.words[-2], "zebra"]) == 75


def test_a_missing_word_gets_a_uniform_vector_from_the_word_and_the_seed(vector_file):
    table = VectorTable.select(load_vectors(vector_file), 1, ())
    words = [f"missing{number}" for number in range(2000)]
    vectors = table.look_up(words, seed=1)
    np.testing.assert_array_equal(table.look_up(words[::-1], seed=1), vectors[::-1])
    assert (table.look_up(words, seed=2) != vectors).mean() > 0.99
    assert np.histogram(vectors, 4)[0] == pytest.approx(5000, rel=0.05)
    assert not table.look_up(words).any()


def test_nfc_and_nfd_give_the_same_features():
    names = "word_ids", "shapes", "affixes", "chars"
    words = ["Zoë", "Việt", "Việt", "zoë", "çà" * 20]
    features = LexicalFeaturizer({name: Vocabulary() for name in names}).extend_vocabulary(
        [Sentence(words)]
    )
    decomposed = features.encode_word_types([unicodedata.normalize("NFD", word) for word in words])
    for name, array in features.encode_word_types(words).items():
        np.testing.assert_array_equal(decomposed[name], array)


def test_word_shapes():
    assert [*map(compute_shape, ["McCoy-2", "1999", "ÉTÉ"])] == ["XxXxx-0", "00", "XX"]


@seeded
@given(st.lists(st.integers(0, 3000)), st.integers(1, 2000))
def test_buckets_hold_every_sentence_once_within_the_max_tokens(lengths, max_tokens):
    lengths = np.array(lengths, int)
    batches = bucket_by_length(lengths, max_tokens, rng=np.random.default_rng(0))
    assert sorted(row for rows in batches for row in rows) == list(np.flatnonzero(lengths))
    for rows in batches:
        longest = lengths[rows[0]]
        assert longest == lengths[rows].max()
        assert len(rows) == 1 or len(rows) * max(longest, longest**2 / 256) <= max_tokens


@seeded
@given(st.lists(st.integers(1, 60)), st.integers(0, 100))
def test_buckets_have_at_most_max_padding_tokens(lengths, max_padding):
    lengths = np.array(lengths, int)
    batches = bucket_by_length(lengths, 1000, max_padding=max_padding)
    assert sum(map(len, batches)) == len(lengths)
    assert all((lengths[rows].max() - lengths[rows]).sum() <= max_padding for rows in batches)


@seeded
@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=5), max_size=3), st.integers(0, 6))
def test_context_has_the_requested_size_and_stays_in_the_document(documents, context_size):
    sentences, expected = [], []
    for name, lengths in enumerate(documents):
        words = [f"{name}.{index}" for index in range(sum(lengths))]
        for number, length in enumerate(lengths):
            start = sum(lengths[:number])
            sentences.append(Sentence(words[start : start + length], starts_document=not number))
            expected.append(
                (
                    words[max(0, start - context_size) : start + length + context_size],
                    min(start, context_size),
                )
            )
    assert [window[1:] for window in iterate_context_windows(sentences, context_size)] == expected


@seeded
@given(st.text())
def test_segments_concatenate_to_the_text(text):
    segments = pretokenize_text(text)
    assert "".join(segments) == text.lstrip()
    assert all(len(piece.split()) == 1 for piece in segments)


def test_segments_keep_emoji_and_accents_whole_and_split_unspaced_scripts():
    assert pretokenize_text("e\u0301a1 👩‍👩‍👧🇳🇴👍🏽 日本") == [
        "e\u0301a",
        "1 ",
        "👩‍👩‍👧",
        "🇳🇴",
        "👍🏽 ",
        "日",
        "本",
    ]
