"""The interface that every format implements."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from zoo.corpora.document import Document
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError

# The names of integer labels: one list, or a list for each key or column.
LabelNames = str | Sequence[str] | Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is `None` is inferred from the file.

    Args:
        format: A name in `READ_FORMATS`.
        columns: The name of each column in order, with `_` for one to ignore.
        encoding: The text encoding.
        label_names: The names of integer labels: one list, or a list for each key or column.
        text_column: The column or key that holds raw text.
    """

    format: str | None = None
    columns: str | Sequence[str] | None = None
    encoding: str = "utf-8"
    label_names: LabelNames | None = None
    text_column: str | None = None


class Evidence(IntEnum):
    """The strongest indication that a file has a format, in increasing order."""

    NONE = 0
    # A suffix that several formats use, such as ".tsv".
    SUFFIX = 1
    # Lines of the expected shape, without recognizable labels.
    SHAPE = 2
    LABELS = 3
    HEADER = 4
    # Content that no other format has.
    SIGNATURE = 5


class Contents(NamedTuple):
    """What was decided about a file, for the log, and its lazily read documents."""

    schema: str
    documents: Iterator[Document]


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file layout: how it is detected, read and written."""

    name: str
    # Suffixes that determine the format, so that `detect` is not called.
    suffixes: tuple[str, ...] = ()
    detect: Callable[[Source, ReadOptions], Evidence] | None = None
    read: Callable[[Source, ReadOptions], Contents] | None = None
    accepts_columns: bool = False
    # Yields the text of the file, in chunks.
    write: Callable[[Iterable[Document]], Iterator[str]] | None = None
    output_suffix: str = ""


def wrap_sentences(sentences: Iterable[Sentence]) -> Iterator[Document]:
    """Yield each sentence as a part of its document, for `merge_parts` to combine."""
    for index, sentence in enumerate(sentences):
        yield Document([sentence], is_continuation=index > 0 and not sentence.starts_document)


def require_sentences(document: Document) -> Document:
    """Return `document`, for a writer that has no way to represent untokenized text."""
    if not document and document.text and not document.text.isspace():
        raise ZooError(f"The text {document.text[:40]!r} is not tokenized. Write documents instead")
    return document
