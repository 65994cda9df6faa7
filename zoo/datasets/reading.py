"""`zoo.read` and `zoo.read_documents`: parsing, then tokenization of raw text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee
from typing import TYPE_CHECKING, Any

from zoo.corpora.alignment import AlignmentReport, align_spans
from zoo.corpora.document import Document, flatten_documents
from zoo.corpora.formats.base import LabelNames, ReadOptions
from zoo.corpora.formats.registry import parse_documents
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError
from zoo.utils.filesystem import PathLike

if TYPE_CHECKING:
    from zoo.inference.predictor import Predictor

DEFAULT_TOKENIZER = "en-tokenizer"


def read_documents(
    source: PathLike | Source,
    *,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    label_names: LabelNames | None = None,
    text_column: str | None = None,
    tokenizer: PathLike | None = DEFAULT_TOKENIZER,
) -> Iterator[Document]:
    """Stream the documents or rows of a file, with their text, metadata and spans.

    Args:
        source: A file, gzipped or not, a directory, or "-" for standard input.
        format: A name in `zoo.corpora.READ_FORMATS`. By default it is detected for each file.
        columns: The name of each column in order, with `_` for one to ignore.
        encoding: The text encoding.
        label_names: The names of integer labels: one list, or a list for each key or column.
        text_column: The column or key that holds raw text.
        tokenizer: The preset or model directory that tokenizes raw text. With `None`, a document
            of raw text has no sentences.

    Returns:
        The documents in order, including empty ones. Span tags are IOB2. A very long document
        comes in parts, of which all but the first have `is_continuation`.

    Raises:
        ZooError: If an option is invalid or a file is malformed, during iteration.

    >>> from pathlib import Path
    >>> _ = Path("export.jsonl").write_text('{"id": 7, "text": "Hi Ada", "label": [[3, 6, "PER"]]}')
    >>> [document] = read_documents("export.jsonl")
    >>> document.metadata, document[0]
    ({'id': 7}, Sentence(['Hi', 'Ada'], ner=['O', 'B-PER']))
    """
    options = ReadOptions(
        format=format,
        columns=columns,
        encoding=encoding,
        label_names=label_names,
        text_column=text_column,
    )
    return tokenize_documents(
        parse_documents(source, options), tokenizer, get_name(source), options
    )


def read(
    source: PathLike | Source, *, tokenizer: PathLike = DEFAULT_TOKENIZER, **options: Any
) -> Iterator[Sentence]:
    """Stream the sentences of a file, a directory or standard input ("-").

    Args:
        source: What to read.
        tokenizer: The preset or model directory that tokenizes raw text.
        **options: `format`, `columns`, `encoding`, `label_names` and `text_column`, as in
            `read_documents`.

    Returns:
        The sentences in order. Span tags are IOB2.

    Raises:
        ZooError: If an option is invalid or a file is malformed, during iteration.

    >>> from pathlib import Path
    >>> _ = Path("train.conll").write_text("Oslo NNP I-NP I-LOC")
    >>> list(read("train.conll", columns="tokens,xpos,_,ner"))
    [Sentence(['Oslo'], xpos=['NNP'], ner=['B-LOC'])]
    """
    read_options = ReadOptions(**options)
    parts = parse_documents(source, read_options, max_part_words=0)
    return flatten_documents(tokenize_documents(parts, tokenizer, get_name(source), read_options))


def get_name(source: PathLike | Source) -> str:
    """Return the name of `source` for messages."""
    return source.name if isinstance(source, Source) else os.fspath(source)


def is_raw_text(document: Document) -> bool:
    """Return whether `document` has a text but no sentences yet."""
    return not document and document.text is not None


def tokenize_documents(
    documents: Iterable[Document], tokenizer: PathLike | None, name: str, options: ReadOptions
) -> Iterator[Document]:
    """Tokenize the documents of raw text, and tag the sentences of those that have `spans`."""
    report = AlignmentReport()
    predictor = None
    for is_raw, group in groupby(documents, is_raw_text):
        if is_raw and tokenizer is not None:
            predictor = predictor or _load_tokenizer(tokenizer)
            group = _add_sentences(group, predictor, by_line=options.format == "lines")
        for document in group:
            if document.spans is not None and document and all(each.offsets for each in document):
                align_spans(document, report)
            yield document
    report.log(name)


def _load_tokenizer(tokenizer: PathLike) -> "Predictor":
    # Tokenized input needs no inference engine, whose import is slow.
    from zoo.inference.loading import load

    if (predictor := load(tokenizer)).tokenizer is None:
        raise ZooError(f"tokenizer={os.fspath(tokenizer)!r} is a model without a tokenizer")
    return predictor


def _add_sentences(
    documents: Iterable[Document], predictor: "Predictor", by_line: bool
) -> Iterator[Document]:
    targets, inputs = tee(documents)
    results = predictor.annotate_texts((each.text for each in inputs), by_line=by_line)
    for document, result in zip(targets, results, strict=True):
        for sentence in result:
            # A pipeline's predictions must not pass for gold labels.
            for column in sentence.annotation:
                setattr(sentence, column, None)
            sentence.confidences = None
            sentence.starts_document &= not document.is_continuation
        document += result
        yield document
