"""Text without labels: raw (`text`), one sentence a line (`lines`), or tokenized (`words`)."""

from collections.abc import Iterator

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Format, ReadOptions, wrap_sentences
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.limits import MAX_PART_CHARACTERS
from zoo.corpora.formats.line_table import split_words
from zoo.corpora.formats.source import Source


def read_words(source: Source, options: ReadOptions) -> Contents:
    """Read one sentence a line, with words delimited by spaces."""
    sentences = (
        build_sentence({"tokens": words}, source, [number] * len(words))
        for number, line in enumerate(source.lines(), 1)
        if (words := split_words(line))
    )
    return Contents("one tokenized sentence a line", wrap_sentences(sentences))


def read_text(source: Source, options: ReadOptions) -> Contents:
    """Read the file as one document that is not tokenized yet."""
    return Contents("raw text", _split_text(source))


def _split_text(source: Source) -> Iterator[Document]:
    """Yield a long text in parts, split at the strongest boundary that each has."""
    text, is_continuation = "", False
    for chunk in source.chunks():
        text += chunk
        if len(text) > MAX_PART_CHARACTERS:
            ends = (text.rfind(mark) + len(mark) for mark in ("\n\n", "\n", ". ", " "))
            end = next((end for end in ends if end > len(text) // 2), len(text))
            yield Document(text=text[:end], is_continuation=is_continuation)
            text, is_continuation = text[end:], True
    if text or not is_continuation:
        yield Document(text=text, is_continuation=is_continuation)


FORMATS = [
    Format(name="words", suffixes=(".words",), read=read_words),
    Format(name="text", read=read_text),
    Format(name="lines", read=read_text),
]
