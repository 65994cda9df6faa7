"""The table of formats, format detection, and parsing of any file into documents."""

import logging
from collections.abc import Iterator

from zoo.corpora.document import Document, merge_parts
from zoo.corpora.formats import (
    brat,
    conll,
    conll2009,
    conllu,
    csv,
    docbin,
    doccano,
    documents,
    entities,
    excel,
    hipe,
    jsonl,
    label_studio,
    ontonotes,
    parquet,
    pubtator,
    slashes,
    text,
    webanno,
)
from zoo.corpora.formats.base import Evidence, ReadOptions
from zoo.corpora.formats.discovery import open_sources
from zoo.corpora.formats.limits import MAX_PART_WORDS
from zoo.corpora.formats.source import Source
from zoo.errors import ZooError, make_unknown_name_error
from zoo.utils.filesystem import PathLike

logger = logging.getLogger("zoo")

_MODULES = (
    *(conllu, conll2009, hipe, ontonotes, webanno, brat, pubtator, conll, slashes, text),
    *(jsonl, csv, excel, parquet, docbin, documents, entities, doccano, label_studio),
)
FORMATS = {format.name: format for module in _MODULES for format in module.FORMATS}
READ_FORMATS = tuple(sorted(name for name, format in FORMATS.items() if format.read))
WRITE_FORMATS = tuple(name for name, format in FORMATS.items() if format.write)
OUTPUT_SUFFIXES = {name: FORMATS[name].output_suffix for name in WRITE_FORMATS}


def detect_format(
    source: Source, options: ReadOptions | None = None, fallback_format: str = "words"
) -> str:
    """Return the name of the format of `source`, without consuming any of it.

    Args:
        source: The file.
        options: The reading options. Their `format`, if set, is returned as it is.
        fallback_format: The result for text that matches no format, such as prose.

    Returns:
        A name in `READ_FORMATS`.

    Raises:
        ZooError: If the file cannot be read, or matches two formats equally well.

    >>> from pathlib import Path
    >>> _ = Path("tagged.txt").write_text("Time/NN flies/VBZ")
    >>> detect_format(Source(Path("tagged.txt")))
    'slashes'
    """
    options = options or ReadOptions()
    if options.format is not None:
        if options.format not in READ_FORMATS:
            raise make_unknown_name_error("format", options.format, READ_FORMATS)
        return options.format
    for name, format in FORMATS.items():
        if source.suffix in format.suffixes:
            return name
    evidence = {}
    for name, format in FORMATS.items():
        evidence[name] = format.detect(source, options) if format.detect else Evidence.NONE
        if evidence[name] == Evidence.SIGNATURE:  # no other format can match as well
            return name
    if (strongest := max(evidence.values())) == Evidence.NONE:
        return fallback_format
    name, *others = (name for name in evidence if evidence[name] == strongest)
    if others:
        raise ZooError(f"{source.name} could be {name} or {others[0]}. Choose one with --format")
    return name


def parse_documents(
    path: PathLike | Source,
    options: ReadOptions | None = None,
    fallback_format: str = "words",
    max_part_words: int = MAX_PART_WORDS,
) -> Iterator[Document]:
    r"""Stream the documents of a file, a directory or standard input ("-"), without tokenizing.

    Args:
        path: What to read.
        options: The reading options.
        fallback_format: The format of text that matches no other, such as prose.
        max_part_words: A document that is longer is yielded in parts, of which all but the first
            have `is_continuation`. With 0, each sentence is yielded as soon as it is read.

    Yields:
        Each document. One of raw text has `text` and no sentences.

    Raises:
        ZooError: If an option is invalid or a file is malformed.

    >>> from pathlib import Path
    >>> _ = Path("rows.csv").write_text("id,text\n007,Ada sleeps.")
    >>> [(document.text, document.metadata) for document in parse_documents("rows.csv")]
    [('Ada sleeps.', {'id': '007'})]
    """
    options = options or ReadOptions()
    previous_decision = None
    for source in [path] if isinstance(path, Source) else open_sources(path, options.encoding):
        format = FORMATS[detect_format(source, options, fallback_format)]
        if options.columns and not format.accepts_columns:
            raise ZooError(f"{source.name}: --columns does not apply to the format {format.name}")
        assert format.read
        schema, parts = format.read(source, options)
        is_inferred = not options.format or (format.accepts_columns and not options.columns)
        # A directory of similar files needs one line.
        if is_inferred and (format.name, schema) != previous_decision:
            logger.info("%s: reading as %s (%s)", source.name, format.name, schema)
        previous_decision = (format.name, schema)
        parts = _mark_first_sentence(parts)
        yield from merge_parts(parts, 0, max_part_words) if max_part_words else parts


def _mark_first_sentence(parts: Iterator[Document]) -> Iterator[Document]:
    for part in parts:
        if part:
            part[0].starts_document = True
        yield part
        if part:
            break
    yield from parts
