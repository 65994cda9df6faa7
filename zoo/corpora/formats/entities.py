"""CSV with one entity a row, for spreadsheets."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Format
from zoo.corpora.formats.documents import serialize_documents
from zoo.corpora.formats.json_records import format_json
from zoo.corpora.formats.records import Record, rename_reserved_keys
from zoo.corpora.formats.source import CHUNK_BYTES
from zoo.utils.spreadsheets import escape_csv_formula

_ENTITY_KEYS = ("start_char", "end_char", "type", "text", "confidence")


def format_entities(documents: Iterable[Document]) -> Iterator[str]:
    """Yield the header, then each entity with its document's number and metadata."""
    # The header needs the metadata keys of all documents, so the rows are spooled first.
    keys, is_ascii = {"document": None}, True
    with SpooledTemporaryFile(CHUNK_BYTES, "w+", encoding="utf-8") as spool:
        for metadata, entities in _list_entities(documents):
            keys |= dict.fromkeys(metadata)
            for line in (format_json({**metadata, **entity}) for entity in entities):
                is_ascii &= line.isascii()
                spool.write(line + "\n")
        header = [*keys, *_ENTITY_KEYS]
        # Excel takes a file without a byte order mark to be in the system's legacy encoding.
        yield "\ufeff" * (not is_ascii) + _format_row(header)
        spool.seek(0)
        for row in map(json.loads, spool):
            yield _format_row([row.get(key) for key in header])


def _list_entities(documents: Iterable[Document]) -> Iterator[tuple[Record, list[Record]]]:
    metadata: Record = {"document": 0}
    offset = 0
    for document, record in serialize_documents(documents):
        if not document.is_continuation:
            others = rename_reserved_keys(record["metadata"], ("document", *_ENTITY_KEYS))
            metadata = {"document": metadata["document"] + 1, **{str(k): others[k] for k in others}}
            offset = 0
        for entity in record["entities"]:
            entity["start_char"] += offset
            entity["end_char"] += offset
        offset += len(record["text"])
        yield metadata, record["entities"]


def _format_row(values: Iterable[Any]) -> str:
    cells = (format_json(each) if isinstance(each, list | dict) else each for each in values)
    # The default CRLF terminator makes the writer quote a cell that contains either character.
    csv.writer(buffer := io.StringIO()).writerow(map(escape_csv_formula, cells))
    return buffer.getvalue().removesuffix("\r\n") + "\n"


FORMATS = [Format(name="entities", write=format_entities, output_suffix=".csv")]
