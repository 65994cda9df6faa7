import json
import random

import pytest

import zoo
from zoo.corpora import Sentence, Token, to_spans
from zoo.errors import ZooError
from zoo.inference.gazetteer import Gazetteer

NAMES = {"Take That": "BAND", "Café, Inc.": "food chain"}


def match_names(names, words, **fields):
    sentence = Sentence(words.split("|" if "|" in words else None), **fields)
    Gazetteer(names).annotate(sentence)
    return to_spans(sentence.ner)


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("AT&T", "at AT&T", (1, 2)),
        ("AT&T", "at AT & T", (1, 4)),
        ("AT & T", "at AT&T", (1, 2)),
        ("Don't Look Up", "Do n't Look Up", (0, 4)),
        ("McDonald's", "McDonald ’s", (0, 2)),
        ("Café", "Cafe\u0301", (0, 1)),
        ("北京大学", "在 北京 大学", (1, 3)),
        (" Hà  Nội", "ở|Hà Nội", (1, 2)),
        ("Take That", "take that", None),
        ("Take That", "TakeThat", None),
        ("therapist", "the rapist", None),
        ("Ada", "Adam Canada", None),
    ],
)
def test_names_match_on_token_boundaries(name, words, expected):
    assert match_names({name: "X"}, words) == ([(*expected, "X")] if expected else [])


def test_names_match_fused_multiword_tokens():
    names = {"Museo del Prado": "ORG"}
    tokens = [Token("del", 1, 3)]
    assert match_names(names, "Museo de el Prado", multiword_tokens=tokens) == [(0, 4, "ORG")]


def test_matches_equal_brute_force_longest_first():
    rng = random.Random(0)
    for _ in range(300):
        words = rng.choices(["a", "b", "ab"], k=10)
        names = {" ".join(rng.choices(words, k=rng.randint(1, 3))): str(i) for i in range(6)}
        candidates = [
            (start, end, names[name])
            for start in range(10)
            for end in range(start + 1, 11)
            if (name := " ".join(words[start:end])) in names
        ]
        expected = []
        for span in sorted(candidates, key=lambda span: -len("".join(words[span[0] : span[1]]))):
            if all(span[1] <= start or end <= span[0] for start, end, _ in expected):
                expected.append(span)
        assert match_names(names, " ".join(words)) == sorted(expected)


def test_names_replace_only_overlapping_entities():
    tags = ["B-PER", "I-PER", "O", "B-LOC"]
    assert match_names({"b c": "X"}, "a b c d", ner=tags) == [(1, 3, "X"), (3, 4, "LOC")]


def test_names_override_model_entities():
    document = zoo.load("en-ner", gazetteer=NAMES)("She saw Take That in London.")
    band, city = document.entities
    assert band[2:] == ("BAND", "Take That", 1.0, 8, 17)
    assert city.type == "LOC" and city.confidence < 1


def test_name_overrides_predicted_sentence_boundary_but_not_paragraph_break():
    text = "We saw Help! The Movie was long.\n\nWe saw Help!\n\nThe Movie was long."
    assert len(zoo.load("en-tokenizer")(text)) == 4
    document = zoo.load("en-tokenizer", gazetteer={"Help! The Movie": "FILM"})(text)
    assert len(document) == 3
    assert [entity[2:4] for entity in document.entities] == [("FILM", "Help! The Movie")]


def test_gazetteer_without_entity_model_ignores_input_labels():
    predictor = zoo.load("en-pos", gazetteer=NAMES)
    gold = [Sentence(["Take", "That", "Ada"], ner=["B-BAND", "I-BAND", "B-PER"])]
    assert predictor.evaluate(gold)["ner"]["recall"] == 50


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.tsv", "Take That\tBAND\nCafé, Inc.\tfood chain\n"),
        ("a.txt", '\ufeffTake That\tBAND\t\r\n\r\n"Café, Inc."\tfood chain'),
        ("a.csv", 'Take That, BAND\n"Café, Inc.",food chain\nTake That,BAND\n'),
        ("a.csv", "\ufeffid;Type;Name\r\n1;BAND;Take That\r\n2;food chain;Café, Inc.\r\n;;\r\n"),
        ("a.json", json.dumps(NAMES)),
        ("a.json", json.dumps(list(NAMES.items()))),
        ("a.jsonl", "\n".join(json.dumps({"label": t, "pattern": n}) for n, t in NAMES.items())),
    ],
)
def test_file_equals_mapping(tmp_path, file_name, content):
    (path := tmp_path / file_name).write_bytes(content.encode())
    assert match_names(path, "Take That Café , Inc.") == [(0, 2, "BAND"), (2, 5, "food chain")]


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.txt", "Ada\nBob\n", "line 1: expected 2 cells"),
        ("a.csv", "Ada,PER\nApple, Inc.,ORG\n", "line 2: expected 2 cells"),
        ("a.csv", "Ada,PER\nBob,\n", "line 2: expected a name and an entity type"),
        ("a.csv", 'Ada,PER\n"Bob,PER', "line 2: invalid CSV"),
        ("a.tsv", "Ada\tPER\nAda\tLOC\n", "line 2: 'Ada' has two types"),
        ("a.json", '{\n"Ada": }', "line 2: invalid JSON"),
        ("a.jsonl", '\n{"id": 1}', "line 2: expected the keys name and type"),
    ],
)
def test_invalid_file_is_rejected_with_line_number(tmp_path, file_name, content, message):
    (path := tmp_path / file_name).write_text(content)
    with pytest.raises(ZooError, match=f"{file_name}, {message}"):
        Gazetteer(path)


@pytest.mark.parametrize("source", [["Ada"], {"Ada": None}, {" ": "X"}, {"PER": ["Ada"]}, "absent"])
def test_invalid_source_is_rejected(source):
    with pytest.raises(ZooError, match=r"gazetteer|absent"):
        Gazetteer(source)
