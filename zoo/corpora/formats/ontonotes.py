"""OntoNotes in the CoNLL-2012 layout, with entities in brackets: `(PER*`, `*)`."""

from collections.abc import Iterator, Sequence

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions, wrap_sentences
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.line_table import split_words
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence

_DOCUMENT_START = "#begin document"
_WORD, _TAG, _ENTITY = 3, 4, 10


def detect_ontonotes(source: Source, options: ReadOptions) -> Evidence:
    """Match the comment that starts each document."""
    is_match = next(filter(None, source.head), "").startswith(_DOCUMENT_START)
    return Evidence.SIGNATURE if is_match and not options.columns else Evidence.NONE


def read_ontonotes(source: Source, options: ReadOptions) -> Contents:
    """Read the words, POS tags and entities."""
    return Contents("tokens, xpos, ner", wrap_sentences(_build_sentences(source)))


def _build_sentences(source: Source) -> Iterator[Sentence]:
    starts_document = False
    for start, block in source.blocks():
        starts_document |= any(line.startswith(_DOCUMENT_START) for line in block)
        rows = {n: split_words(line) for n, line in enumerate(block, start) if line[0] != "#"}
        for number, row in rows.items():
            if len(row) <= _ENTITY:
                raise source.make_error(
                    number, f"CoNLL-2012 has 11 or more columns, not {len(row)}"
                )
        if rows:
            words, tags, brackets = ([r[i] for r in rows.values()] for i in (_WORD, _TAG, _ENTITY))
            cells = {"tokens": words, "xpos": tags, "ner": list(_convert_brackets(brackets))}
            sentence = build_sentence(cells, source, list(rows))
            sentence.starts_document, starts_document = starts_document, False
            yield sentence


def _convert_brackets(cells: Sequence[str]) -> Iterator[str]:
    """Yield the IOB2 tags of the outermost spans."""
    depth, span_type = 0, ""
    for cell in cells:
        if depth:
            yield f"I-{span_type}"
        elif cell.startswith("("):
            span_type = cell[1:].partition("(")[0].rstrip("*)")
            yield f"B-{span_type}"
        else:
            yield "_" if cell == "-" else "O"
        depth = max(0, depth + cell.count("(") - cell.count(")"))


FORMATS = [Format(name="ontonotes", detect=detect_ontonotes, read=read_ontonotes)]
