"""The rows of a table as records: finding the header and naming the cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.line_table import DOCUMENT_MARKER
from zoo.corpora.formats.records import Record, Records, format_cell, get_role
from zoo.corpora.formats.schema_inference import split_names
from zoo.corpora.formats.source import Origin

Row = list[Any]

HEADER_SEARCH_ROWS = 20


def is_header(row: Row, options: ReadOptions) -> bool:
    """Return whether `row` has the column `text_column`, or two known names with the content's."""
    names = [format_cell(cell).strip() for cell in row]
    roles = list(filter(None, map(get_role, names)))
    has_content = not {"tokens", "text", "sentence"}.isdisjoint(roles)
    return options.text_column in names or (len(roles) > 1 and has_content)


def open_table_records(
    origin: Origin, read_rows: Callable[[bool], Iterable[tuple[int, Row]]], options: ReadOptions
) -> Records:
    """Return the rows below the header, keyed by it. Rows above the header are a title."""
    head = list(islice(read_rows(True), 2 * HEADER_SEARCH_ROWS))
    header_line, header = _find_header(head, options)
    if options.columns and not header:
        keys = [f"column {index + 1}" for index in range(len(split_names(options.columns)))]
    else:
        keys = _make_unique_keys(header)

    def read(peek: bool) -> Iterator[tuple[int, Record]]:
        # Spreadsheets pad a table with empty rows, which count only if data follows them.
        empty_rows: Counter[bool] = Counter()
        for line, row in read_rows(peek):
            if line <= header_line:
                continue
            if _is_empty(row):
                empty_rows[len(row) > 1 or len(keys) == 1] += 1
                continue
            for has_cells in empty_rows.elements():
                yield line - 1, dict.fromkeys(keys, "") if has_cells else {}
            empty_rows.clear()
            if row[: len(header)] == header and len(header) > 1:  # concatenated files
                yield line, {}
            elif _is_empty(row[len(keys) :]):
                yield line, dict(zip(keys, row, strict=False))
            elif DOCUMENT_MARKER in row:
                yield line, {keys[0]: DOCUMENT_MARKER}
            else:
                cause = f"expected {len(keys)} columns but found {len(row)}"
                raise origin.make_error(line, f"{cause}. Is a cell with a delimiter not quoted?")

    return Records(origin, read, is_table=True)


def _is_empty(row: Row) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip(" ")) for cell in row)


def _find_header(head: Sequence[tuple[int, Row]], options: ReadOptions) -> tuple[int, Row]:
    rows = [(line, _trim_row(row)) for line, row in head if not _is_empty(row)]
    for line, row in rows[:HEADER_SEARCH_ROWS]:
        if is_header(row, options):
            return line, row
    if options.columns or not rows:
        is_named = rows and any(get_role(format_cell(c)) in ("text", "tokens") for c in rows[0][1])
        return rows[0] if is_named else (0, [])
    # A title fills one cell, unlike the header of a table with several columns.
    is_wide = [sum(not _is_empty([cell]) for cell in row) > 1 for _, row in rows]
    is_titled = 2 * sum(is_wide) >= len(rows) and get_role(format_cell(rows[0][1][-1])) is None
    return rows[is_wide.index(True) if is_titled else 0]


def _trim_row(row: Row) -> Row:
    end = len(row)
    while end and _is_empty(row[end - 1 : end]):
        end -= 1
    return row[:end]


def _make_unique_keys(header: Row) -> list[str]:
    """Number repeated names as pandas does: "note", "note.1"."""
    counts: Counter[str] = Counter()
    keys = []
    for name in (format_cell(cell).strip() for cell in header):
        keys.append(f"{name}.{counts[name]}" if counts[name] else name)
        counts[name] += 1
    return keys
