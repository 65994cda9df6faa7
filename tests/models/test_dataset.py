"""Training batches: dropout, data augmentation, missing labels and extra data."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import zoo
from zoo.architectures import get_architecture
from zoo.features.batching import IGNORED, index_words
from zoo.features.context import iterate_context_windows
from zoo.features.vocabulary import UNKNOWN
from zoo.models.augmentation import MentionReplacer, Recaser
from zoo.models.configuration import configure_for_corpus
from zoo.models.dataset import EncodedSentences, TrainingDataset

FAULTS = Path(__file__).parents[1] / "cases/faults"


def configure(name, corpus, vectors=None, **options):
    architecture = get_architecture(name)
    return configure_for_corpus(architecture, architecture.resolve(options), corpus, vectors, ())


@pytest.mark.parametrize("context", [0, 3])
def test_mention_replacement_changes_only_mentions_and_keeps_their_type(sample, context):
    windows = list(iterate_context_windows(sample.train, context))
    word_types, words = index_words([window.words for window in windows])
    replacer = MentionReplacer(windows, word_types, words, 0.5)
    replaced = replacer.augment(words, np.random.default_rng(0))
    mentions = {
        (span.type, *each.tokens[span.start : span.end])
        for each in sample.train
        for span in each.entities
    }
    is_changed = []
    for window, ids in zip(windows, np.split(replaced.values, words.starts[1:]), strict=True):
        actual = [word_types[each] for each in ids]
        for span in window.sentence.entities:
            indices = slice(window.start + span.start, window.start + span.end)
            assert (span.type, *actual[indices]) in mentions
            is_changed.append(actual[indices] != window.words[indices])
            actual[indices] = window.words[indices]
        assert actual == window.words
    assert 0.2 < np.mean(is_changed) < 0.6


def test_recasing_changes_whole_sentences_at_its_rate():
    word_types, words = index_words([["Ada", "Sleeps"]] * 2000)
    recased = Recaser([], word_types, words, 0.2).augment(words, np.random.default_rng(0))
    texts = [" ".join(word_types[each] for each in ids) for ids in recased.values.reshape(-1, 2)]
    fractions = {text: texts.count(text) / 2000 for text in set(texts)}
    expected = {"Ada Sleeps": 0.8, "ada sleeps": 0.1, "ADA SLEEPS": 0.1}
    assert fractions == pytest.approx(expected, abs=0.02)


def test_word_and_vector_dropout_have_their_rates(vector_file):
    sentences = [zoo.Sentence(["zebra"], upos=["NOUN"])] * 2
    corpus = zoo.Corpus("zebras", sentences, sentences)
    config = configure("bilstm", corpus, vector_file, word_dropout=6, vector_dropout=0.3)
    batches = list(islice(TrainingDataset(config, sentences, 1).iterate_batches(), 1000))
    assert np.mean([each["word_ids"][1] == UNKNOWN for each in batches]) == pytest.approx(
        6 / (6 + 2), abs=0.04
    )
    assert np.mean([not each["vectors"][1].any() for each in batches]) == pytest.approx(
        0.3, abs=0.04
    )


def test_each_epoch_adds_the_next_shard(sample):
    config = configure("bilstm", sample)
    shards = [[zoo.Sentence(["a"] * 4, upos=[tag] * 4)] for tag in ("VERB", "ADJ")]
    dataset = TrainingDataset(config, [zoo.Sentence(["b"], upos=["NOUN"])], 1, shards=shards)
    tags = [
        {config.tasks[0].labels[each] for each in batch["upos"].flat if each != IGNORED}
        for batch in islice(dataset.iterate_batches(), 3)
    ]
    assert tags == [{"NOUN", "VERB"}, {"NOUN", "ADJ"}, {"NOUN", "VERB"}]


@pytest.mark.parametrize(
    ("file", "name", "target", "expected"),
    [
        ("partly-tagged.conllu", "bilstm", "upos", [True, False, False, True]),
        ("partial-tree.conllu", "joint", "heads", [True, True, True, False, False]),
        ("partial-tree.conllu", "joint", "deprels", [True, True, True, False, False]),
        ("partial-tree.conllu", "transition-parser", "moves", [False] * 10),
    ],
)
def test_missing_labels_are_masked_in_the_targets(sample, file, name, target, expected):
    sentences = list(zoo.read(FAULTS / file))
    config = configure(name, replace(sample, train=[*sample.train, *sentences]))
    batch = EncodedSentences(config, sentences).create_batch(np.array([0]))
    assert (batch[target][0] != IGNORED).tolist() == expected
