"""What commands write to standard output: documents in the `--to` format, and tables."""

import sys
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, TextIO

from typer import BadParameter

import zoo
from zoo.corpora import OUTPUT_SUFFIXES, Document
from zoo.errors import make_unknown_name_error

if TYPE_CHECKING:
    from zoo.display.tables import Table

SUFFIX_BY_FORMAT = {**OUTPUT_SUFFIXES, "html": ".html", "table": ".table"}
FORMAT_HELP = f"The output format: {', '.join(SUFFIX_BY_FORMAT)}."


def check_output_format(name: str | None) -> str | None:
    """Validate `--to`."""
    if name is not None and name not in SUFFIX_BY_FORMAT:
        raise BadParameter(str(make_unknown_name_error("format", name, SUFFIX_BY_FORMAT)))
    return name


def print_documents(documents: Iterable[Document], stream: TextIO, format: str) -> None:
    """Write `documents` as they arrive. Control characters are escaped only for a terminal."""
    if format == "html":
        from zoo.display.sentences import write_html

        write_html(chain.from_iterable(documents), stream)
    elif format == "table":
        from rich.console import Console

        from zoo.display import terminal

        terminal.print_sentences(chain.from_iterable(documents), Console(file=stream))
    elif stream.isatty():
        from zoo.corpora.formats.writing import format_documents
        from zoo.display.text import escape_control_characters_in_cells

        texts = format_documents(documents, format)
        stream.writelines(map(escape_control_characters_in_cells, texts))
    else:
        zoo.write(documents, stream, format)
    stream.flush()  # A broken pipe must raise here, where Typer handles it, and not at exit.


def print_tables(tables: Iterable["Table"]) -> None:
    """Print through Rich in a terminal, and as plain text in a pipe."""
    if sys.stdout.isatty():
        import rich

        for table in tables:
            rich.print(table, "")
    else:
        print(*tables, sep="\n\n")
