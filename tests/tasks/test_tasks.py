from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo import Sentence
from zoo.corpora import Token, convert
from zoo.decoding.spanning_tree import projectivize
from zoo.tasks import TokenizationTask, TransitionParsingTask, create_tagging_task
from zoo.tasks.base import Batch
from zoo.tasks.edit_rules import EditRule, compute_edit_rule

word_strategy = st.text("abABİıß_-é", min_size=1, max_size=6)


@settings(derandomize=True)
@given(word_strategy, word_strategy)
def test_an_edit_rule_turns_its_word_into_its_lemma(word, lemma):
    rule = EditRule.from_label(compute_edit_rule(word, lemma).label)
    assert rule.apply(word, rule.derive_patterns([word])) == lemma


@pytest.mark.parametrize(
    ("pairs", "word", "expected"),
    [
        ("Cities:city babies:baby flies:fly", "ponies", "pony"),
        ("Cities:city babies:baby flies:fly", "swam", "swam"),
        ("Cities:city babies:baby flies:fly", "a", "a"),
        ("dogs:dog", "Cats", "cat"),
        ("went:go", "Went", "go"),
        ("went:go", "zorp", "zorp"),
        ("Sept:September", "Bill", "Bill"),
        ("1,000:1000 1,200:1200 1,500:1500", "5,000", "5,000"),
        ("1,000:1000 1,200:1200 1,500:1500", "1,200", "1200"),
    ],
)
def test_an_edit_rule_applies_only_to_words_that_it_fits(pairs, word, expected):
    training_words, lemmas = zip(*(pair.split(":") for pair in pairs.split()), strict=True)
    rule = compute_edit_rule(training_words[0], lemmas[0])
    assert rule.apply(word, rule.derive_patterns(training_words)) == expected


def test_a_lemma_that_includes_the_next_word_is_no_exception():
    sentences = [Sentence(["Kim", "Smith", "mice"], lemmas=["KimSmith", "_", "mouse"])]
    assert create_tagging_task("lemmas").extend_labels(sentences).exceptions == {"mice": "mouse"}


@pytest.mark.parametrize("seed", range(5))
def test_softmax_spans_are_the_best_well_formed_ones(seed):
    task = create_tagging_task("ner").extend_labels([Sentence(["a", "b"], ner=["B-X", "B-Y"])])
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(9), (2, 3)).astype(np.float32)
    sentences = [Sentence(["a"] * 3), Sentence(["a"] * 2)]
    task.annotate(Batch(sentences, np.array([3, 2]), {"ner": probabilities}, None))
    for sentence, scores in zip(sentences, probabilities, strict=True):
        paths = [list(path) for path in product(task.labels, repeat=len(sentence))]
        best = max(
            (path for path in paths if convert(path, "bioes") == path),
            key=lambda path: np.prod(
                [scores[i, task.labels.index(tag)] for i, tag in enumerate(path)]
            ),
        )
        assert sentence.ner == convert(best, "iob2")


def test_previous_tags_stop_at_the_start_of_the_sentence():
    sentences = [Sentence(["x"] * 3, upos=["A", "B", "C"]), Sentence(["x"] * 2, upos=["C", "A"])]
    encoded = (
        create_tagging_task("upos", "greedy").extend_labels(sentences).encode_targets(sentences)
    )
    assert encoded["previous_tags"].values.tolist() == [
        [-1, -1],
        [0, -1],
        [1, 0],
        [-1, -1],
        [2, -1],
    ]


def test_the_decoder_sees_the_oracles_features_and_rebuilds_its_trees(sample):
    gold = sorted(sample.train, key=len, reverse=True)
    task = TransitionParsingTask().extend_labels(gold)
    steps = {
        name: rows.pad(np.arange(len(gold)), 0) for name, rows in task.encode_targets(gold).items()
    }

    class Oracle:
        step = -1

        def get_input_names(self, stage):
            return []

        def run(self, stage, arrays):
            self.step += 1
            index = np.s_[: len(arrays["word_slots"]), self.step : self.step + 1]
            for name, array in arrays.items():
                np.testing.assert_array_equal(array, steps[name][index])
            return {"moves": np.eye(task.class_count)[steps["moves"][index]]}

    parsed = [Sentence(sentence.tokens) for sentence in gold]
    task.annotate(Batch(parsed, np.array([*map(len, gold)]), {}, Oracle()))
    assert [each.heads for each in parsed] == [projectivize(each.heads) for each in gold]
    assert [each.deprels for each in parsed] == [each.deprels for each in gold]


def test_multiword_tokens_are_cut_or_looked_up():
    tokens = Token("du", 0, 2), Token("don't", 2, 4)
    task = TokenizationTask().extend_labels(
        [Sentence(["de", "le", "do", "n't"], multiword_tokens=tokens)]
    )
    assert sorted(task.labels) == ["3", "look up", "whole"]
    assert task.split_token("Du", "look up") == ["De", "le"]
    assert task.split_token("can't", "3") == ["ca", "n't"]
    assert task.split_token("n't", "3") == ["n't"]
    assert task.split_token("other", "look up") == ["other"]
