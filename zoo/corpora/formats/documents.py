"""JSON Lines of `Document.to_dict()`: text, metadata, entities and sentences."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from zoo.corpora.columns import COLUMNS
from zoo.corpora.document import Document, merge_parts
from zoo.corpora.formats.base import Contents, Format, ReadOptions
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.json_records import format_json, open_json_records
from zoo.corpora.formats.limits import MAX_PART_CHARACTERS, MAX_PART_WORDS
from zoo.corpora.formats.offsets import CODE_POINTS, RawSpan, resolve_spans
from zoo.corpora.formats.records import Record, Records, RecordSample
from zoo.corpora.formats.source import Origin, Source
from zoo.corpora.sentence import Sentence, Token
from zoo.errors import ZooError

# For tools that have no entity without a type.
UNTYPED_LABEL = "ENTITY"


def serialize_documents(documents: Iterable[Document]) -> Iterator[tuple[Document, Record]]:
    """Yield each document with its `to_dict()`, after merging parts as far as memory allows."""
    for document in merge_parts(map(_copy_part, documents), MAX_PART_CHARACTERS, MAX_PART_WORDS):
        record = document.to_dict()
        if record["metadata"].get("text") == record["text"]:
            del record["metadata"]["text"]
        yield document, record


def _copy_part(part: Document) -> Document:
    """Merging appends to the first part and shifts the offsets of the others, in place."""
    sentences = map(copy, part) if part.is_continuation and part.text else part
    return Document(
        sentences, part.text, part.metadata, part.spans, is_continuation=part.is_continuation
    )


def format_document_lines(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a line for each document, including empty ones."""
    return (format_json(record) + "\n" for _, record in serialize_documents(documents))


def has_layout(sample: RecordSample) -> bool:
    """Return whether the records have the keys that the writer writes."""
    return sample.values.keys() >= {"text", "metadata", "entities", "sentences"}


def read_layout(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read the records that `has_layout` matched."""
    return Contents("documents", _build_documents(sample.records))


def read_document_lines(source: Source, options: ReadOptions) -> Contents:
    """Read what `format_document_lines` writes."""
    return Contents("documents", _build_documents(open_json_records(source)))


def _build_documents(records: Records) -> Iterator[Document]:
    for line, record in records.read_rows():
        try:
            yield _build_document(record, records.origin, line)
        except ZooError:
            raise
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            cause = 'expected a document with "text", "metadata", "entities" and "sentences"'
            raise records.origin.make_error(line, cause) from None


def _build_document(record: Record, origin: Origin, line: int) -> Document:
    sentences = [_build_sentence(each, origin, line) for each in record.get("sentences") or ()]
    document = Document(sentences, "" + record["text"], record.get("metadata"))
    if sentences:
        sentences[0].starts_document = True
    entities = [
        (each["start_char"], each["end_char"], each["type"])
        for each in record.get("entities") or ()
    ]
    # Entities that the tags do not express were edited, or overlap: they take precedence.
    if entities != [(each.start_char, each.end_char, each.type) for each in document.entities]:
        with origin.locate_errors(line):
            spans = [RawSpan(*entity) for entity in entities]
            document.spans = resolve_spans(record["text"], spans, CODE_POINTS)
    return document


def _build_sentence(record: dict[str, Any], origin: Origin, line: int) -> Sentence:
    cells = {
        name: ["_" if value is None else str(value) for value in record[name]]
        for name in ("tokens", *COLUMNS)
        if record.get(name) is not None
    }
    word_count = len(cells["tokens"])
    if any(
        len(values) != word_count
        for values in (*cells.values(), record["offsets"] or cells["tokens"])
    ):
        raise origin.make_error(line, f"a sentence's columns do not all have {word_count} values")
    sentence = build_sentence(cells, origin, [line] * word_count)
    sentence.offsets = record["offsets"] and [(int(s), int(e)) for s, e in record["offsets"]]
    tokens = [
        Token(str(each["form"]), int(each["start"]), int(each["end"]))
        for each in record.get("multiword_tokens", ())
    ]
    sentence.multiword_tokens = tuple(t for t in tokens if 0 <= t.start < t.end <= word_count)
    return sentence


FORMATS = [
    Format(
        name="documents",
        read=read_document_lines,
        write=format_document_lines,
        output_suffix=".jsonl",
    )
]
