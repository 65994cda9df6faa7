"""CSV and TSV, as spreadsheets and pandas save them."""

from functools import partial

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions
from zoo.corpora.formats.conll import sample_head
from zoo.corpora.formats.conll_columns import are_phrases
from zoo.corpora.formats.csv_records import detect_delimiter, open_csv_records, split_line
from zoo.corpora.formats.line_table import LineTable
from zoo.corpora.formats.record_layouts import read_records
from zoo.corpora.formats.records import get_role
from zoo.corpora.formats.schema_inference import is_majority, split_names
from zoo.corpora.formats.source import Source
from zoo.corpora.formats.table_records import HEADER_SEARCH_ROWS, is_header


def detect_table(source: Source, options: ReadOptions, is_tsv: bool) -> Evidence:
    """Look for a header above rows that have as many cells."""
    delimiter = detect_delimiter(source.head, options)
    if is_tsv != (delimiter == "\t" or source.suffix == ".tsv"):
        return Evidence.NONE
    if is_tsv and {"text", "sentence", "document"} & set(split_names(options.columns or ())):
        return Evidence.HEADER
    rows = [split_line(line, delimiter) for line in source.head[:200] if line]
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if options.text_column in row:
            return Evidence.HEADER
        if is_header(row, options) or (index == 0 and _is_text_header(row, source)):
            # Prose may contain "word, tag", but not as many delimiters on most other lines.
            is_regular = [1 < len(each) <= len(row) or len(row) == 1 for each in rows[index:]]
            is_plain = all(cell.count(" ") < 3 for cell in row)
            if is_majority(is_regular) or (index == 0 and is_plain and ", " not in source.head[0]):
                return Evidence.HEADER
    if source.suffix == ".tsv" and not options.columns:
        columns = sample_head(source, LineTable(source.head)).columns
        if any(are_phrases(column, columns[0]) for column in columns):
            return Evidence.HEADER
    return Evidence.NONE


def _is_text_header(row: list[str], source: Source) -> bool:
    """Return whether `row` has the name "id" or "text", and is neither prose nor a tagged word."""
    if len(row) == 1:
        return source.suffix == ".tsv" and get_role(row[0]) == "text"
    has_known_name = any(get_role(cell) in ("id", "text") for cell in row)
    is_plain = all(cell.replace(" ", "_").isidentifier() and cell.count(" ") < 2 for cell in row)
    has_text = any(cell.count(" ") > 1 for line in source.head[1:] for cell in line.split("\t"))
    return has_known_name and is_plain and has_text and ", " not in source.head[0]


def read_table(source: Source, options: ReadOptions) -> Contents:
    """Read rows of words, of word lists or of text."""
    return read_records(open_csv_records(source, options), options)


FORMATS = [
    Format(
        name=name,
        suffixes=suffixes,
        detect=partial(detect_table, is_tsv=name == "tsv"),
        read=read_table,
        accepts_columns=True,
    )
    for name, suffixes in (("csv", (".csv",)), ("tsv", ()))
]
