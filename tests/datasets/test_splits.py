"""Corpora from Python objects and from text with character offsets."""

import json

import numpy as np
import pandas
import pytest

import zoo
from zoo import Document, Sentence, ZooError, load_corpus
from zoo.datasets.loading import load_split

ADA = Sentence(["Ada", "King", "sleeps"], ner=["B-PER", "I-PER", "O"])
TEXT = "Ada King sleeps"


class HubDataset:
    """The part of Hugging Face's `Dataset` that is used: its rows and serialized features."""

    class features:
        @staticmethod
        def to_dict():
            names = {"names": ["O", "B-PER", "I-PER"], "_type": "ClassLabel"}
            return {"ner_tags": {"feature": names, "_type": "List"}}

    def __iter__(self):
        yield {"id": "0", "tokens": ADA.tokens, "ner_tags": [1, 2, 0]}


@pytest.mark.parametrize(
    ("data", "tokenizer"),
    [
        ([ADA], None),
        (Document([ADA]), None),
        ([{"tokens": ADA.tokens, "ner_tags": ADA.ner}], None),
        (pandas.DataFrame({"tokens": [np.array(ADA.tokens)], "tags": [np.array(ADA.ner)]}), None),
        (ADA.to_dataframe(), None),
        (HubDataset(), None),
        ([{"text": TEXT, "label": [[0, 8, "PER"]]}], "en-tokenizer"),
        ([(TEXT, {"entities": [(0, 8, "PER")]})], "en-tokenizer"),
        (
            pandas.DataFrame({"text": [TEXT, None], "entities": [[(0, 8, "PER")], None]}),
            "en-tokenizer",
        ),
        ([Document(text=TEXT, spans=[(0, 8, "PER")])], "en-tokenizer"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_objects_give_the_same_sentence(data, tokenizer):
    for split in load_split(data), load_split(load_split(data)):
        assert (split, split.tokenizer) == ([ADA], tokenizer)
    corpus = load_corpus(train=data, dev=data)
    assert (corpus.name, corpus.train, corpus.tokenizer) == ("custom", [ADA], tokenizer)


def test_generator_of_records_is_read_once():
    assert load_split({"tokens": ADA.tokens, "ner": ADA.ner} for _ in range(2)) == [ADA, ADA]


def test_documents_are_not_modified():
    load_split([document := Document(text=TEXT, spans=[])])
    assert not document


def test_spacy_docs_keep_trees_and_sentences():
    sentence = Sentence(["Ada", "sleeps"], upos=["PROPN", "VERB"], ner=["B-PER", "O"])
    sentence.heads, sentence.deprels = [2, 0], ["nsubj", "root"]
    assert load_split([Document([sentence, sentence]).to_spacy()]) == [sentence, sentence]


def test_record_error_names_the_row():
    rows = [{"tokens": ["a"], "ner": ["O"]}, {"tokens": ["a"], "ner": ["O", "O"]}]
    with pytest.raises(ZooError, match="The training data, row 2: 1 words, but 2 values for ner"):
        load_corpus(train=rows)


@pytest.mark.parametrize("data", [7, {"train": []}, [None], [b"a"]])
def test_other_objects_are_rejected(data):
    with pytest.raises(ZooError, match="The input data"):
        load_split(data)


def test_dev_set_is_held_out_by_document(tmp_path):
    records = [{"text": f"It is {n}. She has {n}. We saw {n}.", "label": []} for n in range(20)]
    records += [{"text": "Nobody labelled this.", "label": None}] * 20
    (path := tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, records)))
    corpus = load_corpus(train=path)
    train, dev = (
        {sentence.tokens[2] for sentence in split} for split in (corpus.train, corpus.dev)
    )
    assert (len(train), len(dev), len(corpus.dev)) == (18, 2, 6) and train.isdisjoint(dev)
    assert (corpus.name, corpus.tokenizer) == ("export.jsonl", "en-tokenizer")


def test_predictions_can_be_corrected_and_loaded_again(tmp_path):
    predictions = zoo.load("en-ner").annotate_texts(["🎉 She lives in Paris."])
    zoo.write(predictions, tmp_path / "a.jsonl", "doccano")
    [sentence] = load_split(tmp_path / "a.jsonl")[-1:]
    assert [(entity.text, entity.type) for entity in sentence.entities] == [("Paris", "LOC")]
