"""DocRED and Re-DocRED: tokenized sentences, and entity mentions grouped by referent."""

from collections.abc import Iterator

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.cells import build_sentence, build_span_document
from zoo.corpora.formats.records import Records, RecordSample


def has_layout(sample: RecordSample) -> bool:
    """Return whether the records have DocRED's keys."""
    return {"sents", "vertexSet"} <= sample.values.keys()


def read_layout(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read the mentions as spans."""
    return Contents("DocRED mentions", _build_documents(sample.records))


def _build_documents(records: Records) -> Iterator[Document]:
    for line, record in records.read_rows():
        try:
            sentences = [
                build_sentence({"tokens": words}, records.origin, [line] * len(words))
                for words in record["sents"]
            ]
            mentions = [mention for entity in record["vertexSet"] for mention in entity]
            spans = [(each["sent_id"], *each["pos"], each["type"]) for each in mentions]
            document = build_span_document(sentences, spans)
        except (IndexError, KeyError, TypeError):
            cause = 'expected DocRED\'s "sents", and "vertexSet" with mentions inside them'
            raise records.origin.make_error(line, cause) from None
        document.metadata = {k: v for k, v in record.items() if k not in ("sents", "vertexSet")}
        yield document
