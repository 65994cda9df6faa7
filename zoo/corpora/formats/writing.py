"""Writing documents or sentences to a file or a stream."""

import gzip
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from zoo.corpora.document import Document
from zoo.corpora.formats.cells import check_shape
from zoo.corpora.formats.registry import FORMATS, WRITE_FORMATS
from zoo.corpora.formats.source import get_format_suffix
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError, make_unknown_name_error
from zoo.utils.filesystem import PathLike, write_atomically


def write(
    sentences: Iterable[Sentence | Document],
    destination: PathLike | TextIO,
    format: str | None = None,
) -> None:
    """Stream sentences or documents to a file, which is written atomically, or to a stream.

    Args:
        sentences: One `Document`, or an iterable of documents or of sentences.
        destination: A path, gzipped if it ends in `.gz`, or a text stream.
        format: A name in `WRITE_FORMATS`. By default a path's suffix, or "conllu" for a stream.

    Raises:
        ZooError: If the format is unknown or cannot represent a sentence, or writing fails.

    >>> write([Sentence(["Oslo"], ner=["B-LOC"])], "train.jsonl")
    >>> Path("train.jsonl").read_text()
    '{"tokens": ["Oslo"], "ner": ["B-LOC"]}\\n'
    """
    if not isinstance(destination, str | os.PathLike):
        for text in format_documents(sentences, format or "conllu"):
            destination.write(text)
        return

    path = Path(destination).expanduser()
    texts = format_documents(sentences, format or get_format_suffix(path.name).removeprefix("."))
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            write_atomically(path) as temporary_path,
            opener(temporary_path, "wt", encoding="utf-8", newline="\n") as stream,
        ):
            stream.writelines(texts)
    except (OSError, UnicodeError) as error:
        raise ZooError(f"Cannot write {path}: {getattr(error, 'strerror', error)}") from None


def format_documents(items: Iterable[Sentence | Document], format: str) -> Iterator[str]:
    """Yield the text that `write` writes, in chunks."""
    if format not in WRITE_FORMATS:
        raise make_unknown_name_error("output format", format, WRITE_FORMATS)
    formatter = FORMATS[format].write
    assert formatter
    return formatter(_validate_documents([items] if isinstance(items, Document) else items))


def _validate_documents(items: Iterable[Sentence | Document]) -> Iterator[Document]:
    """Yield each document, and each bare sentence as a part of one."""
    follows_sentence = False
    for item in items:
        if isinstance(item, Sentence):
            is_continuation = follows_sentence and not item.starts_document
            document = Document([item], is_continuation=is_continuation)
        elif isinstance(item, Document):
            document = item
        else:
            raise ZooError(f"Expected sentences or documents to write. Received: {item!r:.60}")
        follows_sentence = document is not item
        for sentence in document:
            check_shape(sentence)
        yield document
