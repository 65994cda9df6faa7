import io
import random
from dataclasses import replace
from itertools import pairwise

import pytest
from udtools import udeval

import zoo
from zoo.corpora import Sentence, Token
from zoo.scoring import score
from zoo.scoring.end_to_end import score_raw_text

OFFICIAL_NAMES = {
    "tokens": "Tokens",
    "sentences": "Sentences",
    "words": "Words",
    "upos": "UPOS",
    "heads": "UAS",
    "deprels": "LAS",
}


def split_randomly(items, rng, probability):
    limits = [index for index in range(1, len(items)) if rng.random() < probability]
    return [items[start:end] for start, end in pairwise([0, *limits, len(items)])]


def annotate_randomly(text, rng):
    sentences = []
    for forms in split_randomly(split_randomly(text, rng, 0.5), rng, 0.2):
        words, tokens = [], []
        for form in forms:
            if rng.random() < 0.4:
                parts = rng.choices(["a", "b", "A", "ab", form], k=rng.randint(2, 3))
                tokens.append(Token(form, len(words), len(words) + len(parts)))
                words += parts
            else:
                words.append(form)
        sentence = Sentence(
            words,
            upos=rng.choices(["NOUN", "VERB"], k=len(words)),
            heads=[rng.randint(min(index, 1), index) for index in range(len(words))],
            deprels=rng.choices(["obl", "obl:tmod", "obj"], k=len(words)),
            multiword_tokens=tokens,
        )
        sentences.append(sentence)
    return sentences


def load_with_udeval(sentences):
    return udeval.load_conllu(io.StringIO(zoo.Document(sentences).to_conllu()), "test", {})


def test_counts_equal_udeval_on_random_multiword_tokens():
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices("abA", k=rng.randint(1, 12)))
        gold, predicted = annotate_randomly(text, rng), annotate_randomly(text, rng)
        official = udeval.evaluate(load_with_udeval(gold), load_with_udeval(predicted))
        scores = score_raw_text(gold, predicted, ["upos", "heads", "deprels"])
        for column, name in OFFICIAL_NAMES.items():
            expected = (
                official[name].correct,
                official[name].system_total,
                official[name].gold_total,
            )
            actual = tuple(map(sum, scores[column]["sentences"].values()))
            assert actual == expected, (column, gold, predicted)


def test_missing_labels_count_as_with_gold_words():
    rng = random.Random(1)
    columns = ["upos", "heads", "deprels", "ner"]
    predicted = annotate_randomly("abab" * 200, rng)
    gold = []
    for sentence in predicted:
        length = len(sentence)
        sentence.ner = rng.choices(["O", "B-X", "I-X"], k=length)
        partial = replace(
            sentence,
            upos=rng.choices(["NOUN", "VERB", "_"], k=length),
            heads=[rng.choice([head, 0, None]) for head in sentence.heads],
            deprels=rng.choices(["obl", "obj", "_"], k=length),
            ner=rng.choices(["O", "B-X", "I-X", "_"], k=length),
        )
        gold.append(replace(partial, **{rng.choice(columns): None}))
    actual, expected = score_raw_text(gold, predicted, columns), score(gold, predicted, columns)
    for column in columns:
        assert 0 < actual[column]["score"] == pytest.approx(expected[column]["score"]), column


def test_unaligned_words_are_masked_only_inside_unlabelled_words():
    gold = [Sentence(["ab", "cd", "e"], upos=["_", "X", "X"], ner=["_", "O", "B-X"])]
    predicted = [Sentence(list("abcde"), upos=["X"] * 5, ner=["B-X", "O", "B-X", "O", "B-X"])]
    scores = score_raw_text(gold, predicted, ["upos", "ner"])
    assert scores["upos"]["sentences"] == {"correct": [1], "predicted": [3], "gold": [2]}
    assert scores["ner"]["sentences"] == {"correct": [1], "predicted": [2], "gold": [1]}
