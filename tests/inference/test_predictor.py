import json
import multiprocessing
import pickle
from itertools import count, islice

import joblib
import numpy as np
import pandas as pd
import pytest

import zoo
from zoo import Document, Sentence, ZooError
from zoo.corpora import join_raw_text
from zoo.corpora.document import merge_parts
from zoo.inference import predictor as predictor_module
from zoo.inference import tokenizer

TEXTS = ["Ada Lovelace lives in London.", "  No. It's Paris,\r\n\r\nsaid Bob 👩‍👩‍👧 ", "Hi"]


@pytest.fixture(scope="module")
def english():
    return zoo.load("en-ner", threads=1)


def describe_document(document):
    flags = [(each.starts_document, each.starts_paragraph) for each in document]
    return document.text, document.to_conllu(), [each.offsets for each in document], flags


def test_batched_texts_equal_single_texts(english, sample, monkeypatch):
    monkeypatch.setattr(predictor_module, "_CHUNK_ITEMS", 7)
    monkeypatch.setattr(tokenizer, "BLOCK_CHARACTERS", 500)
    texts = [*TEXTS, "", join_raw_text(sample.dev), " \n", *(each.text for each in sample.test)]
    actual = list(map(describe_document, english.annotate_texts(texts)))
    assert actual == [describe_document(english(text)) for text in texts]


def test_texts_share_engine_calls(english, monkeypatch):
    engine_type, stages = type(english.tokenizer.engine), []
    run = engine_type.run
    monkeypatch.setattr(
        engine_type,
        "run",
        lambda self, stage, arrays: stages.append(stage) or run(self, stage, arrays),
    )
    assert len(list(english.annotate_texts(["Ada sleeps."] * 100))) == 100
    assert stages.count("sentences") == 2


def test_context_does_not_cross_documents(english, monkeypatch):
    windows = []
    iterate_windows = predictor_module.iterate_context_windows

    def record_windows(sentences, _):
        for window in iterate_windows(sentences, 5):
            windows.append(window.words)
            yield window._replace(words=window.sentence.tokens, start=0)

    monkeypatch.setattr(predictor_module, "iterate_context_windows", record_windows)
    list(english.annotate_texts(["Ada", Document([Sentence(["b"]), Sentence(["c"])]), "Bob"]))
    assert windows == [["Ada"], ["b", "c"], ["b", "c"], ["Bob"]]


@pytest.mark.parametrize("value", [None, "", float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_missing_text_gives_empty_document(english, value):
    documents = list(english.annotate_texts([value, "Hi", value]))
    assert list(map(len, documents)) == [0, 1, 0]
    assert documents[0].to_dict() == {"text": "", "metadata": {}, "entities": [], "sentences": []}


@pytest.mark.parametrize("text", ["", "Hi"])
def test_endless_input_is_read_lazily(english, text, monkeypatch):
    monkeypatch.setattr(predictor_module, "_CHUNK_ITEMS", 10)
    counter = count()
    documents = english.annotate_texts(text for _ in counter)
    assert len(list(islice(documents, 15))) == 15
    assert next(counter) <= 30


@pytest.mark.parametrize("texts", ["Hi", b"Hi", {"a": "Hi"}, pd.DataFrame({"text": ["Hi"]}), None])
def test_non_sequence_of_texts_is_rejected_eagerly(english, texts):
    with pytest.raises(ZooError, match="iterable of strings"):
        english.annotate_texts(texts)


def test_invalid_item_is_named_by_index(english):
    with pytest.raises(ZooError, match=r"texts\[1\].*\['Hi'\] \(list\)"):
        list(english.annotate_texts(["Hi", ["Hi"]]))


def test_documents_keep_metadata_and_are_not_modified(english):
    source = Document(text=TEXTS[0], metadata={"id": "007"}, spans=[(0, 3, "GOLD")])
    [result] = english.annotate_texts([source])
    record = json.loads(json.dumps(result.to_dict()))
    assert record["metadata"] == {"id": "007"}
    assert [(each["text"], each["type"]) for each in record["entities"]] == [
        ("Ada Lovelace", "PER"),
        ("London", "LOC"),
    ]
    assert (len(source), source.spans) == (0, [(0, 3, "GOLD")])


def test_predict_keeps_text_metadata_and_unpredicted_spans(english):
    source = Document(text=TEXTS[0], metadata={"id": 1}, spans=[(0, 3, "GOLD")])
    [tokenized] = zoo.load("en-tokenizer").annotate_texts([source])
    assert tokenized.spans == source.spans
    result = english.predict(tokenized)
    assert (result.text, result.metadata, result.spans) == (TEXTS[0], {"id": 1}, None)
    assert result == english(TEXTS[0])
    assert tokenized[0].ner is None


@pytest.mark.parametrize("raw", [False, True])
def test_scoring_stored_predictions_equals_evaluate(english, sample, raw):
    predicted = list(english.predict_gold(sample.test, raw=raw))
    expected = english.evaluate(iter(sample.test), raw=raw)
    assert english.score_predictions(sample.test, predicted, raw=raw) == expected


@pytest.mark.parametrize("raw", [False, True])
def test_evaluate_rejects_empty_gold_data(english, raw):
    with pytest.raises(ZooError, match="empty"):
        english.evaluate([], raw=raw)


def test_pickle_round_trip_keeps_gazetteer_and_scores(sample):
    original = zoo.load("en-ner", gazetteer={"London": "CITY"})
    restored = pickle.loads(pickle.dumps(original))
    document = pickle.loads(pickle.dumps(restored(TEXTS[0])))
    assert document.to_dict() == original(TEXTS[0]).to_dict()
    assert document.entities[1].type == "CITY"
    assert restored.evaluate(sample.test) == original.evaluate(sample.test)


def test_predictor_runs_in_spawned_process(english):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(english, TEXTS, chunksize=3) == list(map(english, TEXTS))


def test_predictor_runs_under_joblib(english):
    documents = joblib.Parallel(n_jobs=2)(joblib.delayed(english)(text) for text in TEXTS)
    assert documents == list(map(english, TEXTS))


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.csv", "id,text\n007,She lives in Paris.\n8,\n9,it rains\n"),
        (
            "a.jsonl",
            '{"id": "007", "tokens": ["She", "lives", "in", "Paris", "."]}\n'
            '{"id": "8", "tokens": []}\n{"id": "9", "tokens": ["it", "rains"]}\n',
        ),
    ],
)
def test_annotate_file_yields_every_row_with_metadata(english, tmp_path, file_name, content):
    (path := tmp_path / file_name).write_text(content)
    documents = list(english.annotate_file(path))
    assert [each.metadata["id"] for each in documents] == ["007", "8", "9"]
    assert [[span.text for span in each.entities] for each in documents] == [["Paris"], [], []]


def test_long_prose_file_is_annotated_in_parts(english, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(tokenizer, "BLOCK_CHARACTERS", 500)
    text = " ".join(sentence.text for sentence in sample.dev)
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    parts = list(english.annotate_file(path))
    assert len(parts) > 2 and max(len(part.text) for part in parts) <= 500
    expected = describe_document(english(text))
    assert list(map(describe_document, merge_parts(parts))) == [expected]
    assert describe_document(Document(english.stream_file(path), text)) == expected


def test_empty_prose_file_needs_no_tokenizer(english, tmp_path):
    (path := tmp_path / "a.txt").touch()
    for predictor in english, zoo.Predictor(english.annotators):
        [document] = predictor.annotate_file(path)
        assert (document, document.text) == ([], "")


def test_annotate_file_keeps_gold_entities_that_are_not_predicted(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "Hi Ada", "label": [[3, 6, "X"]]}')
    [sentence] = zoo.load("en-pos").stream_file(path)
    assert (sentence.upos[1], sentence.ner) == ("PROPN", ["O", "B-X"])


@pytest.mark.parametrize("format", ["doccano", "documents"])
def test_written_predictions_are_read_back_as_labels(english, tmp_path, format):
    documents = list(english.annotate_texts(TEXTS))
    zoo.write(documents, path := tmp_path / "a.jsonl", format)
    assert [each.ner for each in zoo.read(path)] == [s.ner for each in documents for s in each]
