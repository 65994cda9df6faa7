"""One entity corpus with the types PER, ORG, LOC and MISC, from corpora that disagree on them.

Where a corpus's conventions do not settle a word's label, the label is missing, and the word
counts in no loss.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import zoo
from zoo.corpora import Corpus, Sentence, from_spans, to_spans
from zoo.corpora.columns import MISSING_LABEL

# From lists of words to annotated sentences, as `Predictor.predict`.
Annotate = Callable[[list[list[str]]], Sequence[Sentence]]

CORPORA_WITH_MISC = ("crossner-ai", "crossner-music", "crossner-politics", "re-docred")
# These label no nationality, and all but WNUT no product, work or event.
CORPORA_WITHOUT_MISC = ("uner-english-ewt", "wnut17", "btc")
ENTITY_CORPORA = (*CORPORA_WITH_MISC, *CORPORA_WITHOUT_MISC)

_SOURCE_TYPES = {
    "PER": "PER person researcher musicalartist politician",
    "ORG": "ORG organisation university band politicalparty corporation group",
    "LOC": "LOC location country",
    "MISC": "MISC misc product programlang song album award event creative-work",
    "O": "TIME NUM",
}
# Any other type, such as `algorithm` or `election`, mixes names and common nouns.
_TYPES = {source: name for name, sources in _SOURCE_TYPES.items() for source in sources.split()}
_HYPHEN_IN_NAME = re.compile(r"(?<=[^\W\d_]{2})(-)(?=[A-Z][^\W\d_])")
_DEV_FRACTION = 0.05


def load_source_sentences(name: str, splits: Sequence[str] = ("train", "dev")) -> list[Sentence]:
    """Return a corpus's sentences, with names tokenized as in Universal Dependencies."""
    corpus = zoo.load_corpus(name)
    return [_retokenize(sentence) for split in splits for sentence in corpus.splits[split]]


def convert_entity_types(sentences: list[Sentence], tagger: Annotate) -> list[Sentence]:
    """Return the sentences with the four types, and with the `upos` that `tagger` predicts."""
    pairs = zip(sentences, tagger([sentence.tokens for sentence in sentences]), strict=True)
    sentences = [replace(gold, upos=tagged.upos) for gold, tagged in pairs]
    adjectives = _find_name_adjectives(sentences)
    return [replace(each, ner=_convert_types(each, adjectives)) for each in sentences]


def merge_entity_corpora(tagger: Annotate) -> Corpus:
    """Convert the training and dev sets of every corpus, and hold out a new dev set."""
    sentences = []
    for name in ENTITY_CORPORA:
        for sentence in convert_entity_types(load_source_sentences(name), tagger):
            tags = _mask_possible_misc(sentence) if name in CORPORA_WITHOUT_MISC else sentence.ner
            sentences.append(Sentence(sentence.tokens, ner=tags))
    random.Random(0).shuffle(sentences)
    dev_size = round(_DEV_FRACTION * len(sentences))
    return Corpus("entities", sentences[dev_size:], sentences[:dev_size], dev_is_held_out=True)


def _retokenize(sentence: Sentence) -> Sentence:
    """Split hyphenated names, and make each handle or hashtag one word that is no entity."""
    words: list[str] = []
    tags: list[str] = []
    for word, tag in zip(sentence.tokens, sentence.ner or (), strict=True):
        if words and words[-1] in ("@", "#") and word[0].isalpha():
            words[-1], tags[-1] = words[-1] + word, "O"
        elif word[0] in "@#":
            words.append(word)
            tags.append("O")
        else:
            parts = _HYPHEN_IN_NAME.split(word) if tag[0] in "BI" else [word]
            words += parts
            tags += [tag, *["I" + tag[1:]] * (len(parts) - 1)]
    return Sentence(words, ner=tags)


def _find_name_adjectives(sentences: list[Sentence]) -> set[str]:
    """Return the one-word mentions that are mostly tagged as adjectives, such as "German"."""
    votes: dict[str, int] = {}
    for sentence in sentences:
        for start, end, _ in to_spans(sentence.ner or ()):
            if end - start == 1 and sentence.upos:
                word = sentence.tokens[start]
                votes[word] = votes.get(word, 0) + (1 if sentence.upos[start] == "ADJ" else -1)
    return {word for word, vote in votes.items() if vote > 0}


def _convert_types(sentence: Sentence, adjectives: set[str]) -> list[str]:
    spans = []
    masked = [index for index, tag in enumerate(sentence.ner or ()) if tag == MISSING_LABEL]
    for start, end, source_type in to_spans(sentence.ner or ()):
        start += sentence.tokens[start] == "the" and end - start > 1
        words, entity_type = sentence.tokens[start:end], _TYPES.get(source_type)
        if entity_type in ("MISC", None) and "".join(words).islower():
            continue
        if entity_type is None:
            masked += range(start, end)
        elif entity_type in ("LOC", "ORG") and _is_demonym(words, adjectives):
            spans.append((start, end, "MISC"))
        elif entity_type != "O":
            spans.append((start, end, entity_type))
    tags = from_spans(spans, len(sentence))
    for index in masked:
        tags[index] = MISSING_LABEL
    return tags


def _is_demonym(words: list[str], adjectives: set[str]) -> bool:
    """Whether a mention is like "German", "Germans" or "South African"."""
    return len(words) <= 2 and not adjectives.isdisjoint([words[-1], words[-1].removesuffix("s")])


def _mask_possible_misc(sentence: Sentence) -> list[str]:
    """Mask unlabelled proper nouns and capitalized adjectives, except titles before a name."""
    tags = list(sentence.ner or ())
    rows = zip(sentence.tokens, sentence.upos or (), [*tags[1:], "O"], strict=True)
    for index, (word, upos, next_tag) in enumerate(rows):
        is_name = upos == "PROPN" and word[0].isalpha() and next_tag != "B-PER"
        is_name_adjective = upos == "ADJ" and word.istitle() and index > 0
        if tags[index] == "O" and (is_name or is_name_adjective):
            tags[index] = MISSING_LABEL
    return tags
