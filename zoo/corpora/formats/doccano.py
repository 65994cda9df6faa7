"""doccano's JSON Lines for sequence labelling. Its offsets count UTF-16 units."""

from collections.abc import Iterable, Iterator

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Format
from zoo.corpora.formats.documents import UNTYPED_LABEL, serialize_documents
from zoo.corpora.formats.json_records import format_json
from zoo.corpora.formats.jsonl import read_json
from zoo.corpora.formats.offsets import make_utf16_converter
from zoo.corpora.formats.records import rename_reserved_keys


def format_doccano(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a line for each document, with its entities as pre-annotations."""
    for _, record in serialize_documents(documents):
        convert = make_utf16_converter(record["text"])
        labels = [
            [convert(each["start_char"]), convert(each["end_char"]), each["type"] or UNTYPED_LABEL]
            for each in record["entities"]
        ]
        metadata = rename_reserved_keys(record["metadata"], ("text", "label"))
        yield format_json({**metadata, "text": record["text"], "label": labels}) + "\n"


FORMATS = [Format(name="doccano", read=read_json, write=format_doccano, output_suffix=".jsonl")]
