"""The scores on the cards: a preset and spaCy's English models, on the same test files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import spacy
from spacy.tokens import Doc

import zoo
from scripts.presets.entity_corpus import Annotate, convert_entity_types, load_source_sentences
from zoo.corpora import Sentence
from zoo.corpora.raw_text import join_raw_text
from zoo.scoring.end_to_end import score_raw_text

PEERS = "en_core_web_sm", "en_core_web_lg"
# spaCy's trees follow another scheme than Universal Dependencies, and its features another subset.
PEER_COLUMNS = "lemmas", "upos", "xpos"
_SPACY_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


@dataclass(frozen=True)
class SpacyPeer:
    """A spaCy pipeline with the methods of a `Predictor` that scoring uses."""

    nlp: spacy.Language

    def predict(self, sentences: list[list[str]]) -> list[Sentence]:
        documents = self.nlp.pipe(Doc(self.nlp.vocab, words) for words in sentences)
        return [_convert_span(document[:]) for document in documents]

    def stream_text(self, texts: list[str]) -> list[Sentence]:
        paragraphs = [paragraph for text in texts for paragraph in text.split("\n\n")]
        spans = (span for document in self.nlp.pipe(paragraphs) for span in document.sents)
        return [sentence for sentence in map(_convert_span, spans) if sentence.tokens]


@cache
def load_system(name: str) -> zoo.Predictor | SpacyPeer:
    return SpacyPeer(spacy.load(name)) if name in PEERS else zoo.load(name)


@cache
def score_treebank(system_name: str, corpus_name: str, is_raw: bool) -> dict[str, float]:
    """The primary metric of each column, and from raw text also of tokens and sentences."""
    system, gold = load_system(system_name), zoo.load_corpus(corpus_name).test
    columns = PEER_COLUMNS if isinstance(system, SpacyPeer) else system.columns
    columns = [column for column in columns if column != "ner"]
    if is_raw:
        scores = score_raw_text(gold, list(system.stream_text([join_raw_text(gold)])), columns)
    else:
        scores = zoo.scoring.score(gold, system.predict([each.tokens for each in gold]), columns)
    return {column: result["score"] for column, result in scores.items()}


@cache
def score_entities(system_name: str, corpus_name: str, recase: Callable[[str], str] = str) -> float:
    return compute_entity_f1(load_system(system_name).predict, load_entities(corpus_name), recase)


@cache
def load_entities(corpus_name: str) -> list[Sentence]:
    """A test set with the presets' types. A peer finds the nationalities, which are MISC."""
    sentences = load_source_sentences(corpus_name, ["test"])
    return convert_entity_types(sentences, load_system(PEERS[0]).predict)


def compute_entity_f1(
    annotate: Annotate, gold: list[Sentence], recase: Callable[[str], str] = str
) -> float:
    """The F1 of PER, ORG and LOC. Corpora disagree on MISC, so it counts as no entity."""
    predicted = annotate([list(map(recase, sentence.tokens)) for sentence in gold])
    gold, predicted = (list(map(_remove_misc, sentences)) for sentences in (gold, predicted))
    return zoo.scoring.score(gold, predicted, ["ner"])["ner"]["f1"]


def _remove_misc(sentence: Sentence) -> Sentence:
    return replace(sentence, ner=["O" if "MISC" in tag else tag for tag in sentence.ner or ()])


def _convert_span(span: spacy.tokens.Span) -> Sentence:
    tokens = [token for token in span if not token.is_space or len(span) == len(span.doc)]
    types = [_SPACY_TYPES.get(token.ent_type_) for token in tokens]
    tags = [
        f"{token.ent_iob_}-{name}" if name else "O"
        for token, name in zip(tokens, types, strict=True)
    ]
    for index, token in enumerate(tokens):
        # OntoNotes includes an article and a possessive in a name, and these corpora do not.
        is_article = token.ent_iob_ == "B" and token.lower_ == "the"
        is_last = index + 1 == len(tokens) or tokens[index + 1].ent_iob_ != "I"
        if is_article or (is_last and token.tag_ == "POS"):
            tags[index] = "O"
    return Sentence(
        [token.text for token in tokens],
        lemmas=[token.lemma_ for token in tokens],
        upos=[token.pos_ for token in tokens],
        xpos=[token.tag_ for token in tokens],
        ner=tags,
    )
