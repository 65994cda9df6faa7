"""Sentences and corpora: file formats, tag schemes and the named corpora."""

from zoo.corpora.columns import COLUMNS, MISSING_LABEL, SPAN_COLUMNS
from zoo.corpora.corpus import Corpus
from zoo.corpora.document import CharacterSpan, Document, group_documents
from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.discovery import open_sources
from zoo.corpora.formats.limits import MAX_LINE_CHARACTERS, MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from zoo.corpora.formats.registry import (
    OUTPUT_SUFFIXES,
    READ_FORMATS,
    WRITE_FORMATS,
    detect_format,
    parse_documents,
)
from zoo.corpora.formats.source import Source
from zoo.corpora.formats.writing import write
from zoo.corpora.raw_text import join_raw_text
from zoo.corpora.sentence import Sentence, Span, Token
from zoo.corpora.tag_schemes import SCHEMES, convert, from_spans, to_spans
from zoo.corpora.validation import check_tree

__all__ = [
    "COLUMNS",
    "MAX_LINE_CHARACTERS",
    "MAX_SENTENCE_WORDS",
    "MAX_WORD_CHARACTERS",
    "MISSING_LABEL",
    "OUTPUT_SUFFIXES",
    "READ_FORMATS",
    "SCHEMES",
    "SPAN_COLUMNS",
    "WRITE_FORMATS",
    "CharacterSpan",
    "Corpus",
    "Document",
    "ReadOptions",
    "Sentence",
    "Source",
    "Span",
    "Token",
    "check_tree",
    "convert",
    "detect_format",
    "from_spans",
    "group_documents",
    "join_raw_text",
    "open_sources",
    "parse_documents",
    "to_spans",
    "write",
]
