"""Sentences as HTML: running text with its entities, the tree, and a table of tags."""

from collections.abc import Iterable, Sequence
from typing import TextIO
from zlib import crc32

from zoo.corpora import Sentence, Span
from zoo.corpora.columns import MISSING_LABEL, SPAN_COLUMNS, has_labels
from zoo.corpora.formats.cells import check_shape
from zoo.display.arcs import draw_arcs, is_right_to_left
from zoo.display.page import render_details, render_fragment, stream_page
from zoo.display.tables import Table
from zoo.display.text import escape_html

# The most frequent types have distinct hues. Other hues are a hash of the type's name.
_HUES = {"PER": 275, "LOC": 135, "ORG": 205, "MISC": 40, "NP": 205, "VP": 10, "PP": 135}


def write_html(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Write a self-contained page, one sentence at a time.

    Args:
        sentences: Sentences with any columns.
        stream: An open text file.

    Raises:
        ZooError: A column's length differs from its sentence's.

    >>> with open("page.html", "w", encoding="utf-8") as stream:
    ...     write_html([Sentence(["Time", "flies"], heads=[2, 0])], stream)
    """
    stream.writelines(stream_page(map(draw_sentence, sentences), "Annotated text"))


def draw_preview(sentences: Sequence[Sentence], limit: int) -> str:
    """Return a notebook fragment with the first `limit` sentences and a count of the others."""
    body = "".join(map(draw_sentence, sentences[:limit]))
    if (count := len(sentences) - limit) > 0:
        body += f'<p class="note">… and {count:,} more. <code>to_html()</code> draws them all.</p>'
    return render_fragment(body or '<p class="note">No sentences</p>')


def draw_sentence(sentence: Sentence) -> str:
    """Return an element with all of the annotation, for `render_page` or `render_fragment`."""
    if not sentence.tokens:
        return '<div class="sentence note">No words</div>\n'
    check_shape(sentence)
    columns = sentence.annotation
    span_lists = [spans for name in SPAN_COLUMNS if (spans := sentence.spans(name))]
    parts = [_draw_running_text(sentence, spans) for spans in span_lists or [[]]]
    if has_labels("heads", sentence.heads):
        table = build_word_table(sentence)
        parts += [draw_arcs(sentence), render_details("Table", table.to_html())]
    elif names := [name for name in columns if name not in (*SPAN_COLUMNS, "heads")]:
        rows = [[name, *columns[name]] for name in names]
        parts.append(Table(["", *sentence.tokens], rows).to_html())
    return f'<div class="sentence">{"".join(parts)}</div>\n'


def build_word_table(sentence: Sentence, excluded_column: str = "") -> Table:
    """Return a table with a row for each word and a column for each annotation column."""
    columns = {"id": range(1, len(sentence) + 1), "tokens": sentence.tokens, **sentence.annotation}
    columns.pop(excluded_column, None)
    if sentence.heads and None in sentence.heads:
        columns["heads"] = [MISSING_LABEL if head is None else head for head in sentence.heads]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), right_aligned=["heads"])


def _draw_running_text(sentence: Sentence, spans: list[Span]) -> str:
    forms, parts, index = sentence.surface_forms, [], 0
    for span in spans:
        parts += [escape_html("".join(forms[index : span.start])), _draw_span(span)]
        # An empty form is a word that is fused with the next, outside the span.
        parts.append(" " if forms[span.end - 1][-1:] in ("", " ") else "")
        index = span.end
    parts.append(escape_html("".join(forms[index:])))
    direction = "rtl" if is_right_to_left(sentence.tokens) else "ltr"
    return f'<p class="text" dir="{direction}">{"".join(parts).removesuffix(" ")}</p>'


def _draw_span(span: Span) -> str:
    span_type = escape_html(span.type)
    hue = _HUES.get(span_type, crc32(span_type.encode()) % 360)
    title = "" if span.confidence is None else f' title="Confidence {span.confidence:.0%}"'
    label = span_type and f"<small><bdi>{span_type}</bdi></small>"
    return f'<mark style="--hue:{hue}"{title}><bdi>{escape_html(span.text)}</bdi>{label}</mark>'
