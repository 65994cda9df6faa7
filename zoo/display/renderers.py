"""Rendering an `Article` as text, HTML, Markdown or PDF, and records as CSV."""

import csv
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import assert_never

from zoo.display.article import Article, Block, Heading, Plot
from zoo.display.page import render_fragment, render_image, render_page
from zoo.display.tables import Table
from zoo.display.text import escape_control_characters, escape_html
from zoo.errors import ZooError
from zoo.utils.filesystem import PathLike, write_atomically
from zoo.utils.spreadsheets import escape_csv_formula

ARTICLE_SUFFIXES = (".html", ".pdf", ".md")

_LINE_WIDTH = 100
# An underscore inside a word is not markup.
_MARKDOWN_PATTERN = re.compile(r"[\\`*<>\[\]|&$~#]|(?<!\w)_|_(?![^\W_])")


def render_text(article: Article) -> str:
    return "\n\n".join(map(_render_text_block, article.blocks))


def render_notebook_html(article: Article) -> str:
    return render_fragment("\n".join(map(_render_html_block, article.blocks)))


def render_html(article: Article) -> str:
    """Return a self-contained page."""
    return render_page("\n".join(map(_render_html_block, article.blocks)), article.title)


def render_markdown(blocks: Iterable[Block]) -> str:
    """Return Markdown, without the plots.

    >>> print(render_markdown([Heading("Scores"), Table(["Label", "F1"], [["NOUN", 96.5]])]))
    ## Scores
    <BLANKLINE>
    | Label | F1 |
    | --- | ---: |
    | NOUN | 96.50 |
    <BLANKLINE>
    """
    parts = (_render_markdown_block(block) for block in blocks if not isinstance(block, Plot))
    return "\n\n".join(parts) + "\n"


def save_article(article: Article, path: PathLike) -> None:
    """Write `path` atomically, in the format of its suffix."""
    suffix = get_suffix(path, ARTICLE_SUFFIXES)
    if suffix == ".pdf":
        from zoo.display.pdf import render_pdf

        write_file(path, render_pdf(article))
    else:
        text = render_html(article) if suffix == ".html" else render_markdown(article.blocks)
        write_file(path, text.encode())


def render_csv(records: Sequence[Mapping[str, object]]) -> str:
    """Return CSV with the first record's keys as its header."""
    stream = StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(records[0])
    writer.writerows(map(_format_csv_cell, record.values()) for record in records)
    return stream.getvalue()


def escape_markdown(text: str) -> str:
    return _MARKDOWN_PATTERN.sub(r"\\\g<0>", escape_control_characters(text))


def get_suffix(path: PathLike, valid_suffixes: Sequence[str]) -> str:
    """Return the lower-case suffix of `path`, or raise `ZooError` if it is not a valid one."""
    if (suffix := Path(path).suffix.lower()) not in valid_suffixes:
        raise ZooError(
            f"Unknown output format of {path}. End its name in {', '.join(valid_suffixes)}"
        )
    return suffix


def write_file(path: PathLike, contents: bytes) -> None:
    """Write `path` atomically, or raise `ZooError`."""
    try:
        with write_atomically(Path(path).expanduser()) as temporary_path:
            temporary_path.write_bytes(contents)
    except OSError as error:
        raise ZooError(f"Cannot write {path}: {error.strerror}") from None


def _render_text_block(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(escape_control_characters(block), _LINE_WIDTH)
    return repr(block)


def _render_html_block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h3>{escape_html(block)}</h3>"
        case str():
            return f'<p class="note" dir="auto" style="max-width:60em">{escape_html(block)}</p>'
        case Table():
            return block.to_html()
        case Plot():
            return f"<p>{render_image(block.figure, block.description)}</p>"
    assert_never(block)


def _render_markdown_block(block: str | Table) -> str:
    if isinstance(block, str):
        return "## " * isinstance(block, Heading) + escape_markdown(block)
    columns = [
        [escape_markdown(header), "---:" if is_right else "---", *map(escape_markdown, cells)]
        for (header, *cells), is_right in block.format_columns()
    ]
    title = f"**{escape_markdown(block.title)}**\n\n" if block.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _format_csv_cell(cell: object) -> object:
    return escape_csv_formula(escape_control_characters(cell)) if isinstance(cell, str) else cell
