"""Training a trained model on other data."""

import random
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import zoo
from zoo import Sentence
from zoo.cli.app import app
from zoo.models.fine_tuning import find_replaced_columns, is_fine_tuning
from zoo.models.rehearsal import Rehearsal

DRUGS = ["aspirin", "ibuprofen", "metformin", "warfarin", "insulin", "penicillin", "morphine"]
TEMPLATES = [
    "The patient was given @ twice a day .",
    "She takes @ for her pain .",
    "He stopped taking @ because of nausea .",
    "The doctor in London recommended @ after surgery .",
    "Is @ safe during pregnancy ?",
]


def make_drug_sentences(count, names=DRUGS):
    generator = random.Random(0)
    templates = (generator.choice(TEMPLATES).split() for _ in range(count))
    return [
        Sentence(
            [generator.choice(names) if word == "@" else word for word in words],
            ner=["B-DRUG" if word == "@" else "O" for word in words],
        )
        for words in templates
    ]


def keep_tags(sentences):
    return [Sentence(sentence.tokens, upos=sentence.upos) for sentence in sentences]


def get_scores(predictor, sentences):
    return {column: result["score"] for column, result in predictor.evaluate(sentences).items()}


@pytest.fixture(scope="module")
def entity_model():
    return zoo.load_keras("en-ner")


def test_added_words_and_labels_change_no_prediction(format_1_directory, sample):
    model = zoo.load_keras(format_1_directory / "models/joint")
    new = Sentence(
        ["Glorp", "blicks"], upos=["ALIEN", "VERB"], heads=[2, 0], deprels=["zap", "root"]
    )
    larger = model.extend_vocabulary([new] * 2 + sample.train[:60])
    assert "glorp" in larger.config.features.vocabularies["word_ids"].ids
    assert "glorp" not in model.config.features.vocabularies["word_ids"].ids
    assert not larger.untrained_columns
    words = [sentence.tokens for sentence in [new, *sample.test]]
    assert larger.predict(words) == model.predict(words)


def test_joint_model_gains_a_head_for_a_new_column_and_keeps_the_others(format_1_directory, sample):
    model = zoo.load_keras(format_1_directory / "models/joint")
    chunked = [replace(each, chunks=["B-NP"] * len(each)) for each in sample.train[:5]]
    larger = model.extend_vocabulary(chunked)
    assert larger.untrained_columns == {"chunks"}
    words = [sentence.tokens for sentence in sample.test]
    for actual, expected in zip(larger.predict(words), model.predict(words), strict=True):
        assert actual.chunks and replace(actual, chunks=None) == expected


def test_another_tag_set_replaces_the_old_one_and_is_announced(sample, caplog):
    lowered = [replace(each, upos=[tag.lower() for tag in each.upos]) for each in sample.train]
    model = zoo.load_keras("en-pos").extend_vocabulary(lowered)
    assert "another tag set for upos" in caplog.text
    assert all(label.islower() for label in model.config.tasks[0].labels)
    assert not is_fine_tuning(model, lowered)


def test_renamed_entity_types_are_a_replacement_and_an_added_one_is_not(entity_model, sample):
    names = {"PER": "PERSON", "LOC": "GPE", "ORG": "COMPANY", "MISC": "OTHER", "": ""}
    renamed = [replace(s, ner=[tag[:2] + names[tag[2:]] for tag in s.ner]) for s in sample.train]
    assert find_replaced_columns(entity_model, renamed) == {"ner"}
    capitalized = make_drug_sentences(30, [name.capitalize() for name in DRUGS])
    assert not find_replaced_columns(entity_model, capitalized)


def test_rehearsal_restores_unlabelled_types_and_never_contradicts_the_new_labels(entity_model):
    sentences = make_drug_sentences(20)
    rehearsal = Rehearsal(entity_model.extend_vocabulary(sentences), sentences, 1, epoch_count=2)
    tags = {
        pair for each in rehearsal.sentences for pair in zip(each.tokens, each.ner, strict=True)
    }
    assert {pair for pair in tags if pair[1] != "O"} - {(name, "B-DRUG") for name in DRUGS} == {
        ("London", "B-LOC")
    }
    assert all("B-LOC" not in sentence.ner for sentence in sentences)
    first, second = rehearsal
    assert first == rehearsal[0] != second
    pairs = [pair for each in first for pair in zip(each.tokens, each.ner, strict=True)]
    assert {tag for word, tag in pairs if word in DRUGS} == {"_"}
    assert {"B-PER", "B-ORG", "B-LOC"} <= {tag for _, tag in pairs}


@pytest.mark.slow
def test_command_adds_an_entity_type_to_en_and_keeps_all_else(real_corpus, tmp_path):
    zoo.write(make_drug_sentences(60), tmp_path / "drugs.conll")
    arguments = ["train", "en", "--train", tmp_path / "drugs.conll", "--out", tmp_path / "out"]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["drugs.conll", "out"]
    before, after = zoo.load("en"), zoo.load(tmp_path / "out")
    [sentence] = after("Anna takes codeine in London.")
    assert [entity.type for entity in sentence.entities] == ["PER", "DRUG", "LOC"]
    assert sentence.heads == before(sentence.text)[0].heads
    dev = real_corpus("conll2003").dev
    assert get_scores(after, dev)["ner"] > get_scores(before, dev)["ner"] - 2


@pytest.mark.slow
def test_heads_that_the_data_lacks_lose_under_one_point(real_corpus, sample):
    dev = real_corpus("ud-english-ewt").dev
    corpus = zoo.load_corpus(train=keep_tags(sample.train[:40]))
    model = zoo.load_keras("en-parser")
    weights_before = model.get_layer("upos").get_weights()[0]
    before = get_scores(model.create_predictor(dev), dev)
    run = zoo.train(model, corpus, verbose=False)
    assert list(run.report["scores"]["dev"]) == ["upos"]
    assert not np.array_equal(run.model.get_layer("upos").get_weights()[0], weights_before)
    assert get_scores(run.predictor, dev) == pytest.approx(before, abs=1)
