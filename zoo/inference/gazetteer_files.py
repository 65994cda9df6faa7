"""Reads the names and entity types of a gazetteer from TSV, CSV, JSON or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any

from zoo.corpora import Source, open_sources
from zoo.errors import ZooError
from zoo.utils.filesystem import PathLike

# The location for error messages, the name and the entity type, both still unvalidated.
Entry = tuple[str, Any, Any]

# In order of priority. "pattern" and "label" are the keys of spaCy's EntityRuler.
_NAME_HEADERS = ("name", "pattern", "text", "term", "phrase", "entity", "word")
_TYPE_HEADERS = ("type", "label", "entity_type", "entity type", "tag", "category", "class")
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


def read_gazetteer_entries(path: PathLike) -> Iterator[Entry]:
    """Yield the entries of a file, or of the files in a directory."""
    for source in open_sources(path):
        if source.suffix == ".json":
            yield from _read_json(source)
        elif source.suffix in (".jsonl", ".ndjson"):
            for line_number, line in enumerate(source.lines(), 1):
                if line.strip():
                    record = _parse_json(line, source, line_number)
                    yield _parse_record(f"{source.name}, line {line_number}", record)
        else:
            yield from _read_table(source)


def _read_json(source: Source) -> Iterator[Entry]:
    content = _parse_json("".join(source.chunks()), source, 1)
    if isinstance(content, dict):
        return ((source.name, name, entity_type) for name, entity_type in content.items())
    records = enumerate(content if isinstance(content, list) else [content], 1)
    return (_parse_record(f"{source.name}, item {number}", record) for number, record in records)


def _parse_json(text: str, source: Source, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise source.make_error(
            first_line + error.lineno - 1, f"invalid JSON: {error.msg}"
        ) from None
    except (RecursionError, ValueError) as error:
        raise source.make_error(first_line, f"invalid JSON: {error}") from None


def _parse_record(location: str, record: Any) -> Entry:
    if isinstance(record, dict) and (indices := _find_header_indices(list(record))):
        values = list(record.values())
        return location, values[indices[0]], values[indices[1]]
    if isinstance(record, list) and len(record) == 2:
        return location, record[0], record[1]
    raise ZooError(f"{location}: expected the keys name and type. Received: {record!r:.60}")


def _read_table(source: Source) -> Iterator[Entry]:
    indices, cell_count = None, 2
    for line_number, cells in _read_rows(source):
        if not "".join(cells).strip():
            continue
        if indices is None:
            if indices := _find_header_indices(cells):
                cell_count = len(cells)
                continue
            indices = 0, 1
        if len(cells) <= max(indices) or "".join(cells[cell_count:]).strip():
            raise source.make_error(
                line_number,
                f"expected {cell_count} cells, with a name and its entity type, separated by a "
                f"tab or comma. Received: {cells!r:.80}",
            )
        yield f"{source.name}, line {line_number}", cells[indices[0]], cells[indices[1]]


def _read_rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    lines = [line for line in source.head if line]
    delimiter = max("\t;,", key=lambda candidate: sum(candidate in line for line in lines))
    if delimiter == "\t":
        # Only spreadsheets quote TSV, so a quote that does not enclose its cell is text.
        for line_number, line in enumerate(source.lines(), 1):
            yield line_number, list(map(_unquote_cell, line.split("\t")))
        return
    reader = csv.reader(
        (line + "\n" for line in source.lines()),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise source.make_error(reader.line_num, f"invalid CSV: {error}") from None


def _unquote_cell(cell: str) -> str:
    match = _QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _find_header_indices(cells: list[str]) -> tuple[int, int] | None:
    """Return the indices of the name and the type, or `None` if `cells` is not a header."""
    headers = [cell.strip().lower() for cell in cells]
    names, types = (
        [headers.index(header) for header in candidates if header in headers]
        for candidates in (_NAME_HEADERS, _TYPE_HEADERS)
    )
    return (names[0], types[0]) if names and types else None
