"""CSV and TSV as records. Every cell stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial

from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.limits import MAX_LINE_CHARACTERS
from zoo.corpora.formats.records import Records, get_role
from zoo.corpora.formats.source import Source
from zoo.corpora.formats.table_records import (
    HEADER_SEARCH_ROWS,
    Row,
    is_header,
    open_table_records,
)
from zoo.errors import ZooError

_DELIMITERS = "\t,;"
# For a file of one column, in which commas need no quotes.
NO_DELIMITER = "\x1f"
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")+)"')
_SPACES_AFTER_QUOTE = re.compile(r'(?<=") +(?=\r?\n$)')


def open_csv_records(source: Source, options: ReadOptions) -> Records:
    """Return the rows of a file whose cells are delimited by tabs, commas or semicolons."""
    # The limit is global, and by default below the length of a long text.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    delimiter = detect_delimiter(source.head, options)
    is_quoted = delimiter in ",;" or _has_valid_quoting(source, delimiter)
    read_rows = _read_quoted_rows if is_quoted else _read_unquoted_rows
    return open_table_records(source, partial(read_rows, source, delimiter), options)


def detect_delimiter(head: Sequence[str], options: ReadOptions) -> str:
    """Return the delimiter that yields a known header, or else the most regular rows."""
    lines = [line for line in head if line]
    for line in lines[:HEADER_SEARCH_ROWS]:
        for delimiter in _DELIMITERS:
            if delimiter in line and is_header(split_line(line, delimiter), options):
                return delimiter
    first_name = lines[0].strip('"') if lines else ""
    if first_name == options.text_column or get_role(first_name):
        return NO_DELIMITER

    def count_regular_rows(delimiter: str) -> int:
        widths = [len(split_line(line, delimiter)) for line in lines[:100]]
        header_width = next((width for width in widths if width > 1), 0)
        return widths.count(header_width) + 2 * (widths[:1] == [header_width])

    delimiter = max(_DELIMITERS, key=count_regular_rows)
    # A lone first word is the header of one column, unless a row of names follows it.
    cells = next((line.split(delimiter) for line in lines if delimiter in line), [])
    has_names = all(cell.strip('"').isidentifier() for cell in cells)
    is_table = cells and (has_names or not first_name.isidentifier())
    return delimiter if is_table else NO_DELIMITER


def split_line(line: str, delimiter: str) -> Row:
    """Return the cells of one line, for detection."""
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _has_valid_quoting(source: Source, delimiter: str) -> bool:
    """Most TSV is written without quoting, and there a lone quote is an ordinary character."""
    try:
        rows = _read_quoted_rows(source, delimiter, True)
        return not any("\n" in cell and "\t" in cell for _, row in rows for cell in row)
    except ZooError:
        return False


def _read_unquoted_rows(source: Source, delimiter: str, peek: bool) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(source.lines(peek=peek), 1):
        yield number, list(map(_unquote_cell, line.split(delimiter)))


def _unquote_cell(cell: str) -> str:
    return (
        cell[1:-1].replace('""', '"') if cell[:1] == '"' and _QUOTED_CELL.fullmatch(cell) else cell
    )


def _read_quoted_rows(source: Source, delimiter: str, peek: bool) -> Iterator[tuple[int, Row]]:
    # Line ends inside cells are kept, because character offsets count them.
    lines = (
        _SPACES_AFTER_QUOTE.sub("", line) if line[-3:].strip("\r\n")[-1:] == " " else line
        for text in source.read_whole_lines(peek=peek, translate_newlines=False)
        for line in io.StringIO(text + "\n", newline="")
    )
    header = next((line for line in source.head if delimiter in line), "")
    is_padded = header.count(f"{delimiter} ") == header.count(delimiter) > 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
    number = 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise source.make_error(number, f"invalid CSV ({error}). Is a quote unclosed?") from None
