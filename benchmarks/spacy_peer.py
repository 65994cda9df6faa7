"""Conversion between `Sentence`s and spaCy's `Doc`s, with gold words and sentence boundaries."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from zoo.corpora.sentence import Sentence

COMPONENT_COLUMNS = {
    "tagger": ("xpos",),
    "morphologizer": ("upos", "feats"),
    "trainable_lemmatizer": ("lemmas",),
    "parser": ("heads", "deprels"),
    "ner": ("ner",),
}
BATCH_SIZE = 256


def get_predicted_columns(nlp: Language) -> list[str]:
    return [column for name in nlp.pipe_names for column in COMPONENT_COLUMNS.get(name, ())]


def run_spacy(nlp: Language, word_lists: Iterable[Sequence[str]]) -> Iterable[Doc]:
    """Run the pipeline, and leave its labels in spaCy's own form."""
    return nlp.pipe(
        (_create_unlabelled_doc(nlp, words) for words in word_lists), batch_size=BATCH_SIZE
    )


def annotate_with_spacy(nlp: Language, word_lists: Sequence[Sequence[str]]) -> list[Sentence]:
    """One annotated sentence for each word list."""
    columns = get_predicted_columns(nlp)
    return [
        Sentence(list(words), **{column: _READERS[column](doc) for column in columns})
        for words, doc in zip(word_lists, run_spacy(nlp, word_lists), strict=True)
    ]


def create_spacy_example(nlp: Language, sentence: Sentence) -> Example:
    """Return the pair that `gold_preproc` makes: the gold words without and with their labels."""
    heads, relations = sentence.heads, sentence.deprels
    reference = Doc(
        nlp.vocab,
        words=sentence.tokens,
        lemmas=sentence.lemmas,
        pos=sentence.upos,
        tags=sentence.xpos,
        morphs=sentence.feats,
        heads=heads and [head - 1 if head else index for index, head in enumerate(heads)],
        deps=relations and ["ROOT" if relation == "root" else relation for relation in relations],
        ents=sentence.ner,
    )
    return Example(_create_unlabelled_doc(nlp, sentence.tokens), reference)


def _create_unlabelled_doc(nlp: Language, words: Sequence[str]) -> Doc:
    # With the boundaries preset, the parser cannot split the sentence.
    return Doc(nlp.vocab, words=list(words), sent_starts=[not index for index in range(len(words))])


@cache
def _sort_features(features: str) -> str:
    """UD sorts features without regard to case, and spaCy with it."""
    return "|".join(sorted(features.split("|"), key=str.lower)) or "_"


_READERS: dict[str, Callable[[Doc], Any]] = {
    "lemmas": lambda doc: [word.lemma_ for word in doc],
    "upos": lambda doc: [word.pos_ for word in doc],
    "xpos": lambda doc: [word.tag_ for word in doc],
    "feats": lambda doc: [
        _sort_features(doc.vocab.strings[key]) for key in doc.to_array("MORPH").tolist()
    ],
    "heads": lambda doc: [
        index + offset if offset else 0
        for index, offset in enumerate(doc.to_array("HEAD").astype(int).tolist(), 1)
    ],
    "deprels": lambda doc: [word.dep_.lower() for word in doc],
    "ner": lambda doc: [
        f"{word.ent_iob_}-{word.ent_type_}" if word.ent_type else "O" for word in doc
    ],
}
