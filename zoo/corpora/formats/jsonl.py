"""JSON Lines, and JSON arrays. The writer writes one sentence a line."""

from collections.abc import Iterable, Iterator

from zoo.corpora.columns import COLUMNS
from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions, require_sentences
from zoo.corpora.formats.json_records import format_json, is_json, open_json_records
from zoo.corpora.formats.record_layouts import read_records
from zoo.corpora.formats.records import rename_reserved_keys
from zoo.corpora.formats.source import Source
from zoo.errors import ZooError


def detect_json(source: Source, options: ReadOptions) -> Evidence:
    """Match the start of a JSON record."""
    return Evidence.SIGNATURE if is_json(source) else Evidence.NONE


def read_json(source: Source, options: ReadOptions) -> Contents:
    """Read objects of any layout that `read_records` knows."""
    return read_records(open_json_records(source), options)


def format_jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a line for each sentence and each empty record, with the document's metadata."""
    for document in map(require_sentences, documents):
        metadata = rename_reserved_keys(document.metadata, ("tokens", *COLUMNS))
        if not document and (metadata or document.text is None):
            yield format_json({**metadata, "tokens": []}) + "\n"
        for sentence in document:
            if not all(sentence.tokens):
                raise ZooError(f"{sentence.location}: a word is empty")
            keys = {} if sentence.from_conllu else metadata
            yield format_json({**keys, "tokens": sentence.tokens, **sentence.annotation}) + "\n"


FORMATS = [
    Format(
        name="jsonl",
        suffixes=(".jsonl", ".ndjson", ".json"),
        detect=detect_json,
        read=read_json,
        accepts_columns=True,
        write=format_jsonl,
        output_suffix=".jsonl",
    )
]
