"""spaCy's `Doc`s, in memory or in a DocBin file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from zoo.corpora.columns import MISSING_LABEL
from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Format, ReadOptions
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.records import convert_to_json
from zoo.corpora.formats.source import Origin, Source, report_library_errors
from zoo.utils.imports import import_optional

_ATTRIBUTE_BY_COLUMN = {
    "lemmas": "LEMMA",
    "upos": "POS",
    "xpos": "TAG",
    "feats": "MORPH",
    "heads": "DEP",
    "deprels": "DEP",
    "ner": "ENT_IOB",
}


def read_docbin(source: Source, options: ReadOptions) -> Contents:
    """Read a `.spacy` file."""
    spacy = import_optional("spacy", "formats")
    with source.open_binary() as stream, report_library_errors(source, "a spaCy DocBin"):
        docbin = spacy.tokens.DocBin(store_user_data=True).from_bytes(stream.read())
    vocab = spacy.blank("xx").vocab
    return convert_docs(lambda: docbin.get_docs(vocab), Origin(source.name, "document"))


def convert_docs(get_docs: Callable[[], Iterable[Any]], origin: Origin) -> Contents:
    """Convert the `Doc`s that each call of `get_docs` yields. Whitespace tokens are dropped."""
    annotated_columns = {
        column
        for doc in get_docs()
        for column, attribute in _ATTRIBUTE_BY_COLUMN.items()
        if len(doc) and doc.has_annotation(attribute)
    }
    columns = [column for column in _ATTRIBUTE_BY_COLUMN if column in annotated_columns]
    documents = (_convert_doc(doc, columns, origin, n) for n, doc in enumerate(get_docs(), 1))
    return Contents(", ".join(["tokens", *columns]), documents)


def _convert_doc(doc: Any, columns: Sequence[str], origin: Origin, number: int) -> Document:
    metadata = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
    document = Document(text=doc.text, metadata=convert_to_json(metadata))
    # An entity may cross a sentence start, and must stay whole.
    starts = [t.i for t in doc[1:] if t.is_sent_start and t.ent_iob_ != "I"]
    for start, end in pairwise([0, *starts, len(doc)]):
        if tokens := [token for token in doc[start:end] if token.text.strip()]:
            labels = dict(_get_labels(tokens))
            cells = {name: [each or MISSING_LABEL for each in labels[name]] for name in columns}
            words = [token.text for token in tokens]
            sentence = build_sentence({"tokens": words, **cells}, origin, [number] * len(words))
            sentence.offsets = [(token.idx, token.idx + len(token)) for token in tokens]
            sentence.starts_document = not document
            document.append(sentence)
    return document


def _get_labels(tokens: Sequence[Any]) -> Iterator[tuple[str, list[str]]]:
    """Yield every column, with an empty string for a missing label."""
    numbers = {token.i: str(number) for number, token in enumerate(tokens, 1)}
    yield "lemmas", [token.lemma_ for token in tokens]
    yield "upos", [token.pos_ for token in tokens]
    yield "xpos", [token.tag_ for token in tokens]
    yield "feats", [str(token.morph) for token in tokens]
    yield (
        "heads",
        [t.dep_ and ("0" if t.head.i == t.i else numbers.get(t.head.i, "")) for t in tokens],
    )
    yield "deprels", ["root" if token.dep_ == "ROOT" else token.dep_ for token in tokens]
    yield (
        "ner",
        [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else t.ent_iob_.strip("BI") for t in tokens],
    )


FORMATS = [Format(name="docbin", suffixes=(".spacy",), read=read_docbin)]
