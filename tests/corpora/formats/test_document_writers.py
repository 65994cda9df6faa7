"""The writers of whole documents, with seeded write-then-read property tests."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zoo
from zoo import Document, Sentence, ZooError
from zoo.corpora import from_spans, parse_documents

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

WORDS = ["Ada", "x", "🎉", "a🎉", "e\u0301", "北京", '"', "=1", "-", ",", "\\n", "[]"]
SPACES = [" ", "\r\n", "\n", "\t", "\u2028", "\xa0"]
metadata_values = st.sampled_from(["007", "", "=A1", "a\r\nb", None, 1.5, True, [1], {"a": "é"}])


@st.composite
def draw_documents(draw):
    words = draw(st.lists(st.sampled_from(WORDS), max_size=5))
    text, offsets, spans = "", [], []
    for index, word in enumerate(words):
        offsets.append((len(text), len(text) + len(word)))
        text += word + draw(st.sampled_from(SPACES))
        label = draw(st.sampled_from([None, "PER", "Work of art", "+"]))
        if label and spans and spans[-1][1:] == (index, label):
            spans[-1] = (spans[-1][0], index + 1, label)
        elif label:
            spans.append((index, index + 1, label))
    sentence = Sentence(words, ner=from_spans(spans, len(words)), offsets=offsets)
    metadata = draw(st.dictionaries(st.sampled_from(["id", "a b", "source"]), metadata_values))
    return Document([sentence] if words else [], text, metadata)


documents_strategy = st.lists(draw_documents(), max_size=3)


def format_text(items, format):
    zoo.write(items, stream := io.StringIO(newline=""), format)
    return stream.getvalue()


def list_spans(document):
    return [(e["start_char"], e["end_char"], e["type"]) for e in document.to_dict()["entities"]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("writers") / "output.json"


@pytest.mark.parametrize("format", ["documents", "doccano", "label-studio"])
@seeded
@given(documents=documents_strategy)
def test_write_then_read_keeps_text_metadata_and_spans(path, format, documents):
    zoo.write(documents, path, format)
    actual = list(parse_documents(path))
    assert [(d.text, d.metadata, list_spans(d)) for d in actual] == [
        (d.text, d.metadata, list_spans(d)) for d in documents
    ]
    if format == "documents":
        assert [d.to_dict() for d in actual] == [d.to_dict() for d in documents]


@seeded
@given(documents=documents_strategy)
def test_doccano_offsets_count_utf16_units(documents):
    records = map(json.loads, format_text(documents, "doccano").splitlines())
    for record, document in zip(records, documents, strict=True):
        units = record["text"].encode("utf-16-le")
        covered = [units[2 * s : 2 * e].decode("utf-16-le") for s, e, _ in record["label"]]
        assert covered == [entity.text for entity in document.entities]


@seeded
@given(documents=documents_strategy)
def test_entity_rows_read_back_and_hold_no_formula(documents):
    text = format_text(documents, "entities")
    assert text.startswith("\ufeff") != text.isascii()
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row.values())
    assert [
        (
            int(r["document"]),
            int(r["start_char"]),
            r["text"].removeprefix("'"),
            r["type"].strip("'"),
        )
        for r in rows
    ] == [
        (number, entity.start_char, entity.text, entity.type)
        for number, document in enumerate(documents, 1)
        for entity in document.entities
    ]


def test_entity_rows_have_every_metadata_key():
    documents = [
        Document(text="Ada", metadata=metadata, spans=[(0, 3, "PER")])
        for metadata in ({"id": "007"}, {"type": "@x", "id": "-5"})
    ]
    assert format_text(documents, "entities").splitlines() == [
        "document,id,metadata.type,start_char,end_char,type,text,confidence",
        "1,007,,0,3,PER,Ada,",
        "2,-5,'@x,0,3,PER,Ada,",
    ]


def test_label_studio_task_has_a_prediction_in_code_points():
    sentence = Sentence(["🎉", "Ada"], ner=["O", "B-PER"], confidences={"ner": [1, 0.5]})
    [task] = json.loads(format_text(Document([sentence], metadata={"id": 7}), "label-studio"))
    value = {"start": 2, "end": 5, "text": "Ada", "labels": ["PER"]}
    result = {"from_name": "label", "to_name": "text", "type": "labels", "value": value}
    assert task == {
        "data": {"text": "🎉 Ada", "id": 7},
        "predictions": [
            {
                "model_version": "zoo",
                "score": 0.5,
                "result": [{"id": "entity-0", "score": 0.5, **result}],
            }
        ],
    }


def test_parts_are_written_as_one_document_without_modifying_them():
    parts = [
        Document([Sentence(["Ada"], ner=["B-PER"], offsets=[(0, 3)])], "Ada ", is_continuation=flag)
        for flag in (False, True)
    ]
    expected = {"text": "Ada Ada ", "label": [[0, 3, "PER"], [4, 7, "PER"]]}
    assert [json.loads(format_text(parts, "doccano")) for _ in range(2)] == [expected] * 2


def test_sentences_are_grouped_into_documents():
    sentences = [Sentence(["a"]), Sentence(["b"]), Sentence(["c"], starts_document=True)]
    lines = format_text(sentences, "documents").splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["a b", "c"]


def test_edited_entities_overrule_the_tags(read_text):
    record = Document([Sentence(["Ada", "King"], ner=["B-PER", "O"])]).to_dict()
    record["entities"][0]["end_char"] = 8
    assert read_text("a.jsonl", json.dumps(record))[0].ner == ["B-PER", "I-PER"]


@pytest.mark.parametrize("format", ["conllu", "conll", "jsonl"])
def test_untokenized_text_is_not_dropped_silently(format):
    with pytest.raises(ZooError, match="is not tokenized"):
        format_text([Document(text="Ada sleeps")], format)
