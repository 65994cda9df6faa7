import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import zoo
from zoo.inference.presets import CARD, PRESETS, VECTORS_FILE, get_presets_directory

TEXT = "Ada Lovelace wrote the notes in London. She didn't sign them."
ENTITY_CASES = {
    name: case
    for name, case in json.loads(Path(__file__).with_name("text_cases.json").read_bytes()).items()
    if "entities" in case
}


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_takes_raw_text_and_has_a_card(name):
    first, second = zoo.load(name)(TEXT)
    assert first.text == "Ada Lovelace wrote the notes in London."
    assert second.tokens == ["She", "did", "n't", "sign", "them", "."]
    assert "## Credit and terms" in (get_presets_directory() / name / CARD).read_text("utf-8")


def test_en_predicts_every_column(validate):
    document = zoo.load("en")(TEXT)
    assert document[0].upos[:5] == ["PROPN", "PROPN", "VERB", "DET", "NOUN"]
    assert document[0].lemmas[2:5] == ["write", "the", "note"]
    assert document[1].heads == [4, 4, 4, 0, 4, 4]
    assert document[1].deprels == ["nsubj", "aux", "advmod", "root", "obj", "punct"]
    entities = [(TEXT[each.start_char : each.end_char], each.type) for each in document.entities]
    assert entities == [("Ada Lovelace", "PER"), ("London", "LOC")]
    validate(document.to_conllu())


@pytest.mark.parametrize("recase", [str.lower, str.upper])
def test_entities_are_entities_in_any_case(recase):
    document = zoo.load("en-ner")(recase("Peter Smith flew to Berlin on Monday."))
    assert [entity.type for entity in document.entities] == ["PER", "LOC"]


@pytest.mark.parametrize("name", PRESETS)
def test_keras_weights_export_to_the_shipped_graphs(name, sample):
    exported = zoo.load_keras(name).create_predictor(sample.test)
    shipped = zoo.load(get_presets_directory() / name)
    assert exported.evaluate(sample.test) == shipped.evaluate(sample.test)


def test_fine_tuned_preset_is_saved_with_its_own_vectors(sample, tmp_path):
    model = zoo.load_keras("en-pos")
    run = zoo.train(model, sample, epochs=1, out=tmp_path / "mine", verbose=False)
    assert run.report["scores"]["test"]["upos"]["accuracy"] > 90
    assert (tmp_path / "mine/vectors.h5").exists()
    assert len(zoo.load(tmp_path / "mine")(TEXT)) == 2
    assert np.any(
        zoo.load(tmp_path / "mine").parts[-1].config.encode_word_types(["zebra"])["vectors"]
    )


def test_the_presets_stay_under_50_megabytes():
    files = [get_presets_directory() / VECTORS_FILE]
    files += [file for name in PRESETS for file in (get_presets_directory() / name).iterdir()]
    assert sum(file.stat().st_size for file in files) < 50e6


@pytest.mark.slow
def test_en_holds_its_accuracy_on_raw_text(real_corpus):
    scores = zoo.load("en").evaluate(real_corpus("ud-english-ewt").dev, raw=True)
    floors = {"tokens": 99, "sentences": 86, "upos": 95.5, "deprels": 87}
    assert {name: scores[name]["score"] > floor for name, floor in floors.items()} == dict.fromkeys(
        floors, True
    )


@pytest.mark.slow
def test_en_holds_its_accuracy_in_other_genres(real_corpus):
    assert zoo.load("en").evaluate(real_corpus("ud-english-gum").dev)["deprels"]["score"] > 88


@pytest.mark.slow
@pytest.mark.parametrize("name", ["en", "en-ner"])
def test_entities_hold_their_accuracy_on_news_that_no_model_trained_on(name, real_corpus):
    # Sports tables are left out: this corpus labels a city as its team there.
    prose = [
        sentence
        for sentence in real_corpus("conll2003").dev
        if sum(map(str.islower, sentence.tokens)) > 6
    ]
    assert zoo.load(name).evaluate(prose)["ner"]["f1"] > 84


@pytest.mark.parametrize("name", ENTITY_CASES)
def test_entities_in_mail_lists_and_wrapped_text(name):
    text, expected = ENTITY_CASES[name]["text"], dict(ENTITY_CASES[name]["entities"])
    found = {
        text[each.start_char : each.end_char]: each.type for each in zoo.load("en")(text).entities
    }
    assert expected.keys() <= found.keys()
    if found.get("Rolls-Royce") == "PER":
        pytest.xfail("`en` can take a company that is named after two people for a person")
    assert expected.items() <= found.items()


def test_a_greeting_is_no_part_of_a_name():
    pairs = list(product(["Hi", "Hello", "Dear", "Thanks"], ["Tom", "Priya", "Kenji", "Ngozi"]))
    texts = [f"{greeting} {name},\n\nI sent the report." for greeting, name in pairs]
    documents = zoo.load("en").annotate_texts(texts)
    found = [[(each.text, each.type) for each in document.entities] for document in documents]
    assert found == [[(name, "PER")] for _, name in pairs]


def test_lemmas_hold_no_text_of_another_word():
    words = ["Billy", "paid", "5,000", "to", "Kay", "and", "Stanley", "."]
    [sentence] = zoo.load("en").predict([words])
    assert sentence.lemmas == ["Billy", "pay", "5,000", *words[3:]]


def test_threads_give_the_same_result_when_batches_share_word_types():
    sentences = [[f"word{n * step}" for step in range(1, 2 + n % 30)] for n in range(600)]
    single_threaded = zoo.load("en-pos", threads=1)
    expected = [single_threaded.predict([words])[0] for words in sentences]
    assert zoo.load("en-pos", threads=4).predict(sentences) == expected
