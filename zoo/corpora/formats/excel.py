"""Excel workbooks, through openpyxl."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from zoo.corpora.formats.base import Contents, Format, ReadOptions
from zoo.corpora.formats.record_layouts import read_records
from zoo.corpora.formats.records import Record, Records, convert_to_json, get_role
from zoo.corpora.formats.source import Origin, Source, report_library_errors
from zoo.corpora.formats.table_records import Row, open_table_records
from zoo.utils.imports import import_optional

logger = logging.getLogger("zoo")

# Without a known header, the sheet with more rows is the data and the other is notes.
_RANKED_ROWS = 100


def read_workbook(source: Source, options: ReadOptions) -> Contents:
    """Read the sheet that holds the data, and the other visible ones that have its header."""
    origin = Origin(source.name, "row")
    titles = [sheet.title for sheet in _open_sheets(source) if sheet.sheet_state == "visible"]
    sheets = {
        t: open_table_records(origin, partial(_read_rows, source, t), options) for t in titles
    }
    heads = {t: [row for _, row in islice(s.read_rows(), _RANKED_ROWS)] for t, s in sheets.items()}

    def rank_sheet(head: list[Record]) -> tuple[bool, int]:
        roles = ["text" if key == options.text_column else get_role(key) for key in head[0]]
        return "text" in roles or "tokens" in roles, len(head)

    header = list(max(filter(None, heads.values()), key=rank_sheet, default=[{}])[0])
    tables = [sheets[title] for title, head in heads.items() if head and list(head[0]) == header]
    for title, head in heads.items():
        if head and list(head[0]) != header:
            logger.warning("%s: skipping the sheet %r, whose header differs", source.name, title)

    def read(peek: bool) -> Iterator[tuple[int, Record]]:
        return chain.from_iterable(chain(table.read(peek), [(0, {})]) for table in tables)

    return read_records(Records(origin, read, is_table=True), options)


def _open_sheets(source: Source) -> Iterator[Any]:
    openpyxl = import_optional("openpyxl", "formats")
    with source.open_binary() as stream, report_library_errors(source, "an .xlsx workbook"):
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield from workbook.worksheets


def _read_rows(source: Source, title: str, peek: bool) -> Iterator[tuple[int, Row]]:
    unescape = import_optional("openpyxl.utils.escape", "formats").unescape
    for sheet in (sheet for sheet in _open_sheets(source) if sheet.title == title):
        sheet.reset_dimensions()  # some programs store a wrong size, which would drop rows
        width = 0
        with report_library_errors(source, "an .xlsx workbook"):
            for number, cells in enumerate(sheet.iter_rows(), 1):
                row = [
                    unescape(c.value) if isinstance(c.value, str) else _get_value(c) for c in cells
                ]
                width = max(width, len(row))
                yield number, row + [""] * (width - len(row))


def _get_value(cell: Any) -> Any:
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"} and cell.number_format[1:]:
        return str(cell.value).zfill(len(cell.number_format))  # 7, displayed as 007
    return "" if cell.value is None else convert_to_json(cell.value)


FORMATS = [
    Format(
        name="excel", suffixes=(".xlsx", ".xlsm", ".xls"), read=read_workbook, accepts_columns=True
    )
]
