"""UDPipe 1 on gold words. It is only timed, so a brief training is enough."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ufal import udpipe

from zoo.corpora.sentence import Sentence

_FIELDS = {
    "lemmas": "lemma",
    "upos": "upostag",
    "xpos": "xpostag",
    "feats": "feats",
    "heads": "head",
    "deprels": "deprel",
}


def train_udpipe(train: Sequence[Sentence], path: Path) -> None:
    """Write a tagger and parser of default size, trained for one iteration."""
    sentences, error = udpipe.Sentences(), udpipe.ProcessingError()
    for sentence in train:
        sentences.append(_create_labelled_sentence(sentence))
    options = {"tokenizer": "none", "tagger": "iterations=1", "parser": "iterations=1"}
    model = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), *options.values(), error
    )
    if error.occurred():
        raise RuntimeError(error.message)
    path.write_bytes(model)


def annotate_with_udpipe(
    model: udpipe.Model, word_lists: Sequence[Sequence[str]]
) -> list[Sentence]:
    """One tagged and parsed sentence for each word list."""
    annotated = []
    for tokens in word_lists:
        sentence = _create_unlabelled_sentence(tokens)
        model.tag(sentence, model.DEFAULT)
        model.parse(sentence, model.DEFAULT)
        words = list(sentence.words)[1:]
        labels: dict[str, Any] = {
            name: [getattr(word, field) for word in words] for name, field in _FIELDS.items()
        }
        labels["feats"] = [features or "_" for features in labels["feats"]]
        annotated.append(Sentence(list(tokens), **labels))
    return annotated


def _create_unlabelled_sentence(tokens: Sequence[str]) -> udpipe.Sentence:
    sentence = udpipe.Sentence()
    for token in tokens:
        sentence.addWord(token)
    return sentence


def _create_labelled_sentence(gold: Sentence) -> udpipe.Sentence:
    sentence = _create_unlabelled_sentence(gold.tokens)
    rows = zip(*(getattr(gold, column) for column in _FIELDS), strict=True)
    for index, (lemma, upos, xpos, features, head, relation) in enumerate(rows, 1):
        word = sentence.words[index]
        word.lemma, word.upostag, word.xpostag = lemma, upos, xpos
        word.feats = "" if features == "_" else features
        sentence.setHead(index, head, relation)
    return sentence
