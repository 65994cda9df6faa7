"""Conversion between the text of a sentence's cells and a validated `Sentence`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from zoo.corpora.columns import MISSING_LABEL, SPAN_COLUMNS
from zoo.corpora.document import Document
from zoo.corpora.formats.limits import MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from zoo.corpora.formats.source import Origin
from zoo.corpora.raw_text import find_offsets, join_raw_text
from zoo.corpora.sentence import Sentence
from zoo.corpora.tag_schemes import convert, is_span_tag
from zoo.errors import ZooError


def build_sentence(
    cells: Mapping[str, Sequence[str]], origin: Origin, lines: Sequence[int]
) -> Sentence:
    """Build a sentence from columns of equal length. `lines` has each word's line number.

    A column that is a list is not copied.
    """
    words = cells["tokens"]
    if len(words) > MAX_SENTENCE_WORDS:
        raise origin.make_length_error(lines[0])
    if len("".join(words)) > MAX_WORD_CHARACTERS < len(longest := max(words, key=len)):
        cause = f"a word is longer than the limit of {MAX_WORD_CHARACTERS:,} characters"
        raise origin.make_error(lines[words.index(longest)], cause)

    columns: dict[str, Any] = {}
    for name, values in cells.items():
        if not all(values):
            raise origin.make_error(lines[values.index("")], f"the value for {name} is empty")
        if name == "heads":
            columns[name] = _parse_heads(values, origin, lines)
        elif name in SPAN_COLUMNS:
            columns[name] = _parse_span_tags(values, origin, lines)
        else:
            columns[name] = values if isinstance(values, list) else list(values)
    return Sentence(**columns, origin=(origin.name, lines[0]))


def build_span_document(
    sentences: Sequence[Sentence], spans: Iterable[tuple[int, int, int, str]]
) -> Document:
    """Join `sentences` into a text. Each span is (sentence index, start word, end word, type)."""
    text = join_raw_text(sentences)
    offsets = find_offsets(sentences, text) or []
    for index, (sentence, word_offsets) in enumerate(zip(sentences, offsets, strict=True)):
        sentence.offsets, sentence.starts_document = word_offsets, index == 0
    character_spans = {
        (offsets[index][start][0], offsets[index][end - 1][1], span_type)
        for index, start, end, span_type in spans
    }
    return Document(sentences, text, spans=sorted(character_spans))


def _parse_heads(values: Sequence[str], origin: Origin, lines: Sequence[int]) -> list[int | None]:
    valid = _list_valid_heads(len(values))
    try:
        return [valid[value] for value in values]
    except KeyError:  # a head may also be written "02", or in another script's digits
        values = [str(int(each)) if each.isdecimal() and not each[9:] else each for each in values]
    for line, value in zip(lines, values, strict=True):
        if value not in valid:
            cause = f"is neither 0 nor one of the sentence's {len(values)} words"
            raise origin.make_error(line, f"the head {value[:40]!r} {cause}")
    return [valid[value] for value in values]


@lru_cache(maxsize=128)
def _list_valid_heads(word_count: int) -> dict[str, int | None]:
    return {MISSING_LABEL: None, **{str(head): head for head in range(word_count + 1)}}


def _parse_span_tags(values: Sequence[str], origin: Origin, lines: Sequence[int]) -> list[str]:
    try:
        return convert(values, "iob2")
    except ZooError as error:
        pairs = zip(lines, values, strict=True)
        line = next(line for line, tag in pairs if tag != MISSING_LABEL and not is_span_tag(tag))
        raise origin.make_error(line, str(error)) from None


def check_shape(sentence: Sentence) -> None:
    """Reject a sentence that has no words, or a column with too few or too many values."""
    if not sentence.tokens:
        raise ZooError(f"{sentence.location}: it has no words")
    for name, values in sentence.annotation.items():
        if len(values) != len(sentence.tokens):
            raise ZooError(
                f"{sentence.location}: {len(sentence)} words, but {len(values)} values for {name}"
            )


def format_rows(sentence: Sentence, columns: Sequence[Sequence[object] | None]) -> list[str]:
    """Return a line of tab-separated cells for each word, with `_` for a `None` column."""
    cells = [_format_column(values or [MISSING_LABEL] * len(sentence)) for values in columns]
    rows = list(map("\t".join, zip(*cells, strict=True)))
    text = "\t".join(["", *rows, ""])
    has_extra_tab = text.count("\t") != len(rows) * len(columns) + 1
    if has_extra_tab or "\t\t" in text or "\n" in text or "\r" in text or "\0" in text:
        raise ZooError(
            f"{sentence.location}: a word or label is empty or contains a tab, line break or NUL, "
            "which tab-separated columns cannot represent"
        )
    return rows


def _format_column(values: Sequence[Any]) -> Sequence[str]:
    if isinstance(values[0], str):
        return values
    return [MISSING_LABEL if value is None else str(value) for value in values]
