"""One sentence a line, with each word's tags attached: word/TAG or word|POS|tag."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions, wrap_sentences
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.line_table import DETECTION_LINES, DOCUMENT_MARKER, split_words
from zoo.corpora.formats.schema_inference import (
    LabelColumn,
    find_duplicate,
    infer_label_column,
    report_unknown_upos,
)
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence

_TAGGED_WORD = {
    "/": re.compile(r"(?!\w+://).+/((?!\d+$)[^/]+)"),
    "|": re.compile(r".+\|((?!\d+$)[^|]+)"),
}


def detect_tagged_words(source: Source, options: ReadOptions, separator: str) -> Evidence:
    """Return the evidence that most items end in `separator` and a tag."""
    items = _get_head_items(source)
    tags = [match[1] for match in map(_TAGGED_WORD[separator].fullmatch, items) if match]
    # "and/or his/her" is prose, though some tag sets are in lower case.
    is_tag_set = any(map(str.isupper, tags)) or len(tags) > max(
        8, sum(map(bool, source.head[:DETECTION_LINES]))
    )
    if is_tag_set and len(tags) > 0.75 * len(items) and not options.columns:
        return Evidence.HEADER
    return Evidence.SUFFIX if (source.suffix, separator) == (".pos", "/") else Evidence.NONE


def read_tagged_words(source: Source, options: ReadOptions, separator: str) -> Contents:
    """Split each item at its last separators: as many as nearly all items have."""
    items = _get_head_items(source)
    counts = sorted(item.count(separator) for item in items)
    tag_count = max(1, counts[len(counts) // 10]) if counts else 1
    rows = [row for item in items if len(row := item.rsplit(separator, tag_count)) > tag_count]
    columns = [infer_label_column([row[1 + index] for row in rows]) for index in range(tag_count)]
    if duplicate := find_duplicate(column.name for column in columns):
        raise source.make_error(1, f"two tags of each word look like {duplicate}")
    sentences = _build_sentences(source, separator, columns)
    return Contents(separator.join(["tokens", *map(str, columns)]), wrap_sentences(sentences))


def _get_head_items(source: Source) -> list[str]:
    lines = (line for line in source.head[:DETECTION_LINES] if not line.startswith(DOCUMENT_MARKER))
    return [item for line in lines for item in split_words(line)]


def _build_sentences(
    source: Source, separator: str, columns: Sequence[LabelColumn]
) -> Iterator[Sentence]:
    unknown_tags: set[str] = set()
    for number, line in enumerate(source.lines(), 1):
        if not (items := split_words(line)) or line.startswith(DOCUMENT_MARKER):
            continue
        rows = [item.rsplit(separator, len(columns)) for item in items]
        for item, row in zip(items, rows, strict=True):
            if len(row) <= len(columns) or not all(row):
                form = "word" + f"{separator}TAG" * len(columns)
                raise source.make_error(number, f"{item[:40]!r} is not of the form {form}")
        words, *labels = zip(*rows, strict=True)
        cells = {each.name: each.decode(tags) for each, tags in zip(columns, labels, strict=True)}
        sentence = build_sentence({"tokens": words, **cells}, source, [number] * len(words))
        report_unknown_upos(sentence, unknown_tags)
        yield sentence


FORMATS = [
    Format(
        name=name,
        detect=partial(detect_tagged_words, separator=separator),
        read=partial(read_tagged_words, separator=separator),
    )
    for name, separator in (("slashes", "/"), ("pipes", "|"))
]
