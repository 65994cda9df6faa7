"""Python objects as documents: dictionaries, data frames, Hugging Face data sets, spaCy docs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.docbin import convert_docs
from zoo.corpora.formats.json_records import convert_to_record
from zoo.corpora.formats.parquet import find_label_names
from zoo.corpora.formats.record_layouts import read_records
from zoo.corpora.formats.records import Record, Records, convert_to_json
from zoo.corpora.formats.source import Origin


def is_table(data: object) -> bool:
    """Return whether `data` is a pandas `DataFrame` or a Hugging Face data set."""
    return _is_data_frame(data) or hasattr(data, "features")


def is_record(item: object) -> bool:
    """Return whether `item` is a mapping, a `(text, annotations)` pair or a spaCy `Doc`."""
    match item:
        case Mapping() | [str(), Mapping()]:
            return True
    return _is_spacy_doc(item)


def parse_objects(data: Any, options: ReadOptions, name: str) -> Contents:
    """Read a table, or a list of items that `is_record`. `name` is for error messages."""
    origin = Origin(name, "row")
    label_names = {}
    if _is_data_frame(data):
        data = _list_frame_rows(data)
    elif getattr(data, "features", None):
        label_names = find_label_names(data.features.to_dict())
    if isinstance(data, Sequence) and data and all(map(_is_spacy_doc, data)):
        return convert_docs(lambda: data, origin)

    def read(peek: bool) -> Iterator[tuple[int, Record]]:
        for number, item in enumerate(data, 1):
            with origin.locate_errors(number):
                record = convert_to_record(convert_to_json(item))
            yield number, record

    return read_records(Records(origin, read, label_names=label_names), options)


def _is_data_frame(data: object) -> bool:
    return hasattr(data, "notna") and hasattr(data, "columns")


def _is_spacy_doc(item: object) -> bool:
    return hasattr(item, "has_annotation")


def _list_frame_rows(frame: Any) -> Iterable[Mapping[str, Any]]:
    if any(frame.index.names):  # a named index holds ids
        frame = frame.reset_index(allow_duplicates=True)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
