"""Converts sentences to the types of pandas and spaCy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from zoo.corpora.columns import COLUMNS, MISSING_LABEL
from zoo.corpora.sentence import Sentence
from zoo.corpora.tag_schemes import from_spans, to_spans
from zoo.errors import ZooError
from zoo.utils.imports import import_optional

if TYPE_CHECKING:
    import pandas
    import spacy


def convert_to_dataframe(sentences: Sequence[Sentence]) -> "pandas.DataFrame":
    """Return a table with one row for each word."""
    pandas = import_optional("pandas")
    columns = {
        "sentence": [index for index, sentence in enumerate(sentences) for _ in sentence.tokens],
        "id": [index + 1 for sentence in sentences for index in range(len(sentence))],
        "tokens": _concatenate_column(sentences, "tokens"),
        **{name: values for name in COLUMNS if (values := _concatenate_column(sentences, name))},
    }
    if offsets := _concatenate_column(sentences, "offsets"):
        columns["start_char"] = [pair and pair[0] for pair in offsets]
        columns["end_char"] = [pair and pair[1] for pair in offsets]
    # pandas would convert integer columns with missing values to floats.
    integer_columns = ("heads", "start_char", "end_char")
    nullable_columns = [name for name in integer_columns if None in columns.get(name, ())]
    return pandas.DataFrame(columns).astype(dict.fromkeys(nullable_columns, "Int64"))


def convert_to_spacy(
    sentences: Sequence[Sentence], vocab: "spacy.Vocab | None"
) -> "spacy.tokens.Doc":
    """Return a `Doc` with one token for each word. Missing labels stay unset."""
    import numpy as np

    spacy = import_optional("spacy")
    sentence_starts: list[int] = []
    for sentence in sentences:
        sentence_starts += [len(sentence_starts)] * len(sentence)
    # The words of a fused token ("" but for the last) are separated, as in "de el".
    spaces = [form[-1:] in ("", " ") for each in sentences for form in each.surface_forms]
    words, heads = (_concatenate_column(sentences, name) for name in ("tokens", "heads"))
    relations = _collect_labels(sentences, "deprels")
    if heads:
        relations = list(map(_convert_relation, heads, relations or [None] * len(heads)))
    lemmas = [
        "" if lemma == MISSING_LABEL != word else lemma or ""
        for word, lemma in zip(words, _concatenate_column(sentences, "lemmas"), strict=False)
    ]
    head_indices = [
        None if head is None else sentence_starts[index] + head - 1 if head else index
        for index, head in enumerate(heads)
    ]
    try:
        doc = spacy.tokens.Doc(
            spacy.blank("xx").vocab if vocab is None else vocab,
            words=words,
            spaces=spaces and [*spaces[:-1], False],
            lemmas=lemmas or None,
            pos=_collect_labels(sentences, "upos"),
            tags=_collect_labels(sentences, "xpos"),
            morphs=[each or "" for each in _concatenate_column(sentences, "feats")] or None,
            heads=head_indices or None,
            deps=relations,
            ents=[tag for sentence in sentences for tag in _convert_entity_tags(sentence)],
        )
    except ValueError as error:
        raise ZooError(f"spaCy rejects the annotation: {error}") from None
    # Set last, because spaCy derives them from the trees, which some sentences may lack.
    flags = [1 if index == start else -1 for index, start in enumerate(sentence_starts)]
    return doc.from_array("SENT_START", np.array(flags).astype(np.uint64))


def _concatenate_column(sentences: Sequence[Sentence], column: str) -> list[Any]:
    """Return all words' values, with `None` where a sentence lacks `column`; `[]` if all do."""
    rows = [getattr(sentence, column) for sentence in sentences]
    if not any(rows):
        return []
    pairs = zip(rows, sentences, strict=True)
    return [value for row, sentence in pairs for value in row or [None] * len(sentence)]


def _collect_labels(sentences: Sequence[Sentence], column: str) -> list[Any] | None:
    labels = _concatenate_column(sentences, column)
    return ["" if label in (None, MISSING_LABEL) else label for label in labels] or None


def _convert_relation(head: int | None, relation: str | None) -> str | None:
    """spaCy ignores a head without a relation, and its components look for `ROOT`."""
    if head is None:
        return None
    return "ROOT" if head == 0 else relation or "dep"


def _convert_entity_tags(sentence: Sentence) -> list[str | None]:
    """spaCy requires a type on every entity."""
    spans = [(start, end, label or "ENTITY") for start, end, label in to_spans(sentence.ner or ())]
    pairs = zip(from_spans(spans, len(sentence)), sentence.get_label_mask("ner"), strict=True)
    return [tag if has_label else None for tag, has_label in pairs]
