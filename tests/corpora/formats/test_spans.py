"""Text with character offsets: the units, and each tool's conventions."""

import csv
import io
import json

import pytest

from zoo import ZooError, read
from zoo.corpora import parse_documents

TEXT = "🎉 Hi,\r\n\r\nAda King met 🎉🎉 Bob Stone\r\nin Graz today"
NAMES = ["Ada King", "Bob Stone", "Graz"]


def count_offset(offset, is_utf16, is_crlf_single):
    prefix = TEXT[:offset].replace("\r\n", "\n") if is_crlf_single else TEXT[:offset]
    return len(prefix.encode("utf-16-le")) // 2 if is_utf16 else len(prefix)


def make_task(*annotations, **keys):
    return {"data": {"text": "Ada met Bob"}, "annotations": list(annotations), **keys}


def make_annotation(start, end, **keys):
    value = {"start": start, "end": end, "labels": ["PER"]}
    return {
        "result": [{"value": value}, {"value": {"choices": ["x"]}}, {"type": "relation"}],
        **keys,
    }


@pytest.mark.parametrize("is_crlf_single", [False, True])
@pytest.mark.parametrize("is_utf16", [False, True])
@pytest.mark.parametrize("tool", ["doccano", "spacy", "label-studio", "csv", "brat"])
def test_offsets_in_any_unit_become_code_points(tool, is_utf16, is_crlf_single, create_file):
    expected = [(TEXT.index(name), TEXT.index(name) + len(name), "A b") for name in NAMES]
    spans = [[*(count_offset(o, is_utf16, is_crlf_single) for o in s[:2]), "A b"] for s in expected]
    values = [
        {"start": start, "end": end, "text": name, "labels": [label]}
        for (start, end, label), name in zip(spans, NAMES, strict=True)
    ]
    if tool == "brat":
        lines = [f"T1\tA b {each['start']} {each['end']}\t{each['text']}\r\n" for each in values]
        create_file("a.ann", "".join(lines) + "R1\tKnows Arg1:T1 Arg2:T2\r\n")
        path = create_file("a.txt", TEXT)
    elif tool == "csv":
        csv.writer(stream := io.StringIO()).writerows([["body", "x"], [TEXT, json.dumps(values)]])
        path = create_file("a.csv", stream.getvalue())
    else:
        results = [{"result": [{"value": value} for value in values]}]
        record = {
            "doccano": {"text": TEXT, "label": spans},
            "spacy": [TEXT, {"entities": spans}],
            "label-studio": {"data": {"ner": TEXT}, "annotations": results},
        }[tool]
        path = create_file("a.json", json.dumps(record))
    [document] = parse_documents(path)
    assert (document.text, document.spans) == (TEXT, expected)


def test_undecidable_offsets_follow_the_tool(parse_text):
    text = "🎉今天北京下雨了"
    [doccano] = parse_text("a.jsonl", json.dumps({"text": text, "label": [[4, 6, "LOC"]]}))
    [spacy] = parse_text("a.jsonl", json.dumps([text, {"entities": [[3, 5, "LOC"]]}]))
    assert doccano.spans == spacy.spans == [(3, 5, "LOC")]


def test_stored_text_corrects_a_shifted_span(parse_text):
    record = {
        "text": "Ada met Ada",
        "spans": [{"start": 7, "end": 10, "label": "P", "text": "Ada"}],
    }
    assert parse_text("a.jsonl", json.dumps(record))[0].spans == [(8, 11, "P")]


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ([4, 99, "PER"], "the span 4:99 is empty or outside the text"),
        ([2, 1, "PER"], "the span 2:1 is empty"),
        ({"start": 0, "end": 3, "label": "PER", "text": "Eve"}, "the span 0:3 is 'Eve'"),
        ({"start": 0, "label": "PER"}, ".* is not a span"),
    ],
)
def test_invalid_span_error_names_the_line(parse_text, span, message):
    lines = [{"text": "Ada met Bob", "label": [each]} for each in ([0, 3, "P"], [0, 3, "P"], span)]
    with pytest.raises(ZooError, match=f"line 3: {message}"):
        parse_text("a.jsonl", "\n".join(map(json.dumps, lines)))


def test_label_studio_annotation_is_selected(parse_text):
    ada, bob = make_annotation(0, 3), make_annotation(8, 11)
    tasks = [
        make_task(ada, bob, id=5),
        make_task({**ada, "ground_truth": True}, bob),
        make_task(ada, {**bob, "was_cancelled": True}),
        make_task({**bob, "was_cancelled": True}),
        make_task(predictions=[bob]),
    ]
    documents = parse_text("a.json", json.dumps(tasks))
    assert [each.spans and each.spans[0][0] for each in documents] == [8, 0, 0, None, None]
    assert documents[0].metadata == {"id": 5}


@pytest.mark.parametrize(
    ("accepted", "rejected"),
    [
        ({"spans": [[0, 3, "P"]], "answer": "accept"}, {"spans": [], "answer": "ignore"}),
        ({"annotation": [["P", 0, 3]]}, {"annotation": None, "prediction": [["P", 0, 3, 0.9]]}),
        ({"label": [[0, 3, "P"]], "annotation_id": 1}, {}),
        (
            {"q.responses": [[], [[0, 3, "P"]]], "q.responses.status": ["draft", "submitted"]},
            {"q.responses": None, "q.suggestion": [[0, 3, "P"]]},
        ),
        (
            {"fields": {}, "responses": {"q": [{"value": [{"start": 0, "end": 3, "label": "P"}]}]}},
            {"fields": {}, "responses": {}},
        ),
    ],
)
def test_skipped_text_is_not_annotated(parse_text, accepted, rejected):
    lines = [json.dumps({"text": "Ada sleeps", **keys}) for keys in (accepted, rejected)]
    documents = parse_text("a.jsonl", "\n".join(lines))
    assert [document.spans for document in documents] == [[(0, 3, "P")], None]


def test_first_span_may_come_late(parse_text):
    text = '{"text": "Hi"}\n' * 1000 + '{"text": "Ada", "mentions": [[0, 3, "PER"]]}'
    assert [each.spans for each in parse_text("a.jsonl", text)[-2:]] == [[], [(0, 3, "PER")]]


def test_pairs_wrapped_in_an_object(parse_text):
    export = {"classes": ["PER"], "annotations": [["Ada", {"entities": [[0, 3, "PER"]]}], None]}
    assert [each.spans for each in parse_text("a.json", json.dumps(export))] == [[(0, 3, "PER")]]


def test_brat_discontinuous_span_gives_a_span_for_each_fragment(create_file):
    create_file("a.txt", "North and South America")
    path = create_file("a.ann", "T1\tLOC 0 5;16 23\tNorth America\n")
    assert next(read(path)).ner == ["B-LOC", "O", "O", "B-LOC"]


def test_docred_mentions(read_text):
    mentions = [[{"sent_id": 1, "pos": [0, 2], "type": "PER"}]]
    record = {"sents": [["Hi"], ["Ada", "King", "sleeps"]], "vertexSet": mentions}
    assert [s.ner for s in read_text("a.json", json.dumps([record]))] == [
        ["O"],
        ["B-PER", "I-PER", "O"],
    ]


def test_pipeline_as_tokenizer_adds_no_labels(read_text):
    [sentence] = read_text("a.jsonl", '{"text": "Ada sleeps", "label": []}', tokenizer="en")
    assert sentence.annotation == {"ner": ["O", "O"]}


@pytest.mark.parametrize("span", [[0.0, 3.0, "PER"], {"start": "0", "end": "3", "label": "PER"}])
def test_offsets_may_be_floats_or_strings(parse_text, span):
    [document] = parse_text("a.jsonl", json.dumps({"text": "Ada", "entities": [span]}))
    assert document.spans == [(0, 3, "PER")]
