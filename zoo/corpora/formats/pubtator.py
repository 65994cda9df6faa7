"""PubTator: a title line, an abstract line, and a line for each span."""

import re
from collections.abc import Iterator

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions
from zoo.corpora.formats.offsets import CODE_POINTS, RawSpan, resolve_spans
from zoo.corpora.formats.source import Source

_PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")
_SPAN = re.compile(r"\S+\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+).*")
_RELATION = re.compile(r"\S+\t[^\W\d]\w*\t.*")


def detect_pubtator(source: Source, options: ReadOptions) -> Evidence:
    """Match a title line that is followed by an abstract line."""
    matches = map(_PASSAGE.fullmatch, [line for line in source.head if line][:2])
    is_match = [match and match[2] for match in matches] == ["t", "a"]
    return Evidence.SIGNATURE if is_match else Evidence.NONE


def read_pubtator(source: Source, options: ReadOptions) -> Contents:
    """Read each title and abstract, joined by a space, as a document. Relations are ignored."""
    return Contents("raw text with spans", _build_documents(source))


def _build_documents(source: Source) -> Iterator[Document]:
    document = None
    for number, line in enumerate(source.lines(), 1):
        passage, span = _PASSAGE.fullmatch(line), _SPAN.fullmatch(line)
        if passage and passage[2] == "t":
            if document is not None:
                yield document
            document = Document(text=passage[3], metadata={"id": passage[1]}, spans=[])
        elif document is not None and passage:
            document.text = f"{document.text} {passage[3]}"
        elif document is not None and span:
            raw_span = RawSpan(int(span[1]), int(span[2]), span[4].strip(), span[3])
            with source.locate_errors(number):
                spans = resolve_spans(document.text or "", [raw_span], CODE_POINTS)
            document.spans = [*(document.spans or ()), *spans]
        elif line.strip() and not _RELATION.fullmatch(line):
            raise source.make_error(number, "expected a PubTator title, abstract, span or relation")
    if document is not None:
        yield document


FORMATS = [Format(name="pubtator", detect=detect_pubtator, read=read_pubtator)]
