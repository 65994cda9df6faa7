"""Parquet, through PyArrow, with the label names that Hugging Face stores in its metadata."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from zoo.corpora.formats.base import Contents, Format, ReadOptions
from zoo.corpora.formats.record_layouts import read_records
from zoo.corpora.formats.records import Record, Records, convert_to_json
from zoo.corpora.formats.source import Origin, Source, report_library_errors
from zoo.utils.imports import import_optional

_BATCH_ROWS = 1000


def read_parquet(source: Source, options: ReadOptions) -> Contents:
    """Read rows of any layout that `read_records` knows."""
    parquet = import_optional("pyarrow.parquet", "formats")

    def read(peek: bool) -> Iterator[tuple[int, Record]]:
        with source.open_binary() as stream, report_library_errors(source, "Parquet"):
            batches = parquet.ParquetFile(stream).iter_batches(_BATCH_ROWS, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from enumerate(map(convert_to_json, rows), 1)

    with source.open_binary() as stream, report_library_errors(source, "Parquet"):
        metadata = parquet.read_schema(stream).metadata or {}
        info = json.loads(metadata.get(b"huggingface", "{}")).get("info", {})
        label_names = find_label_names(info.get("features", {}))
    return read_records(Records(Origin(source.name, "row"), read, False, label_names), options)


def find_label_names(features: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the names of each list of `ClassLabel`s in Hugging Face's serialized `features`."""
    label_names = {}
    for key, feature in features.items():
        match feature:
            case {"feature": {"names": list() as names}} | [{"names": list() as names}]:
                label_names[key] = names
    return label_names


FORMATS = [
    Format(name="parquet", suffixes=(".parquet", ".pq"), read=read_parquet, accepts_columns=True)
]
