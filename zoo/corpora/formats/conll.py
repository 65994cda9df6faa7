"""One word a line, with blank lines between sentences: CoNLL-2003, NLTK's .dp, numbered .iob2."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions, wrap_sentences
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.conll_columns import Sample, are_phrases, infer_columns
from zoo.corpora.formats.conll_writer import format_columns
from zoo.corpora.formats.line_table import DETECTION_LINES, LineTable, RowGroup, is_document_marker
from zoo.corpora.formats.schema_inference import (
    IGNORED,
    PLACEHOLDERS,
    LabelColumn,
    are_pos_tags,
    infer_label_column,
    is_majority,
    parse_column_names,
    report_unknown_upos,
)
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence

_SUFFIXES = (".bio", ".bmes", ".conll", ".iob", ".iob2", ".tsv")
_UNINFORMATIVE_VALUES = PLACEHOLDERS | {"O"}
_SCANNED_SENTENCES = 50
_DISTINCTIVE_TAG = re.compile("O$|B-|[A-Z]{3,}$")
_SENTENCE_END = re.compile(r"\w[.!?,。！？]$")
# A word list has no line with Chinese or Japanese punctuation and letters, and no heading.
_RUNNING_TEXT = re.compile(r"[^\W\d][，、。！？]|[，、。！？][^\W\d]|\A\w+[:：]\n")
# WikiANN writes "en:Paris".
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(-[a-z-]+)?:(?=.)")


def detect_columns(source: Source, options: ReadOptions) -> Evidence:
    """Return the evidence that `source` has one word a line, as opposed to prose."""
    table = LineTable(source.head)
    if table.header:
        return Evidence.SIGNATURE
    if options.columns or any(map(is_document_marker, source.head)):
        return Evidence.LABELS
    sample = sample_head(source, table)
    words, *labels = sample.columns[table.is_numbered :] or [()]
    if sample.regular_fraction > 0.5 and words:
        if labels and _are_labels(words, labels, table.has_tabs):
            return Evidence.LABELS
        is_prose = [len(word) > 20 or bool(_SENTENCE_END.search(word)) for word in words]
        is_word_list = sample.regular_fraction == 1 and not labels and not is_majority(is_prose)
        if is_word_list and len(words) > 1 and not _RUNNING_TEXT.search("\n".join(words)):
            return Evidence.SHAPE
    return Evidence.SUFFIX if source.suffix in _SUFFIXES else Evidence.NONE


def _are_labels(words: Sequence[str], columns: Sequence[Sequence[str]], has_tabs: bool) -> bool:
    if has_tabs:
        return not any(are_phrases(column, words) for column in (words, *columns))
    # Lines of prose can have equal numbers of words, so the labels must be recognizable.
    if len(words) < 2:
        return False
    for column in (words, *columns):
        name = infer_label_column(column).name
        is_distinctive = name != "xpos" and any(map(_DISTINCTIVE_TAG.match, column))
        if is_distinctive and (column is not words or len(set(words)) > 1):
            return True
    tags, *others = columns
    is_upper_case = is_majority([tag.isupper() for tag in tags if tag[0].isalnum()])
    if not is_upper_case or not all(is_majority([c == c.upper() for c in each]) for each in others):
        return False
    # In "call BOB", "visit NASA" the last words are neither known tags nor repeated ones.
    is_caseless = not any(word.lower() != word.upper() for word in words)
    is_repetitive = len(tags) >= 10 and 1 < len(set(tags)) <= 0.6 * len(tags)
    is_tag_set = are_pos_tags(tags) or is_caseless or is_repetitive or "." in words
    return is_tag_set and any(word[0].isalpha() and not word[0].isupper() for word in words)


def sample_head(source: Source, table: LineTable) -> Sample:
    """Return the sentences in the first lines of `source`."""
    blocks = source.split_blocks([source.head[:DETECTION_LINES]])
    return Sample(list(table.group_rows(blocks)), table.width)


def read_columns(source: Source, options: ReadOptions, *, is_ragged: bool = False) -> Contents:
    """Read a file of columns. With `is_ragged`, cells after `options.columns` are ignored."""
    columns = options.columns or LineTable(source.head).header
    names = parse_column_names(columns) if columns else None
    table = LineTable(source.head, len(names) if names else None)

    def read_groups(blocks: Iterable[tuple[int, list[str]]]) -> Iterator[RowGroup]:
        for group in table.group_rows(blocks):
            if is_ragged:
                group.rows[:] = [row[: table.width] for row in group.rows]
            yield group

    sample = Sample(list(read_groups(source.split_blocks([source.head]))), table.width)
    sample = _extend_sample(sample, read_groups(source.blocks(peek=True)), names)
    layout = infer_columns(sample, table, names, options, source)
    words = sample.columns[layout.index(LabelColumn("tokens"))]
    prefix = "" if names else _find_language_prefix(words)
    if not (names or table.is_numbered or "" in source.head[:-1]):
        _check_sentence_breaks(words, source)
    sentences = _build_sentences(read_groups(source.blocks()), layout, prefix, source)
    schema = f"columns {','.join(map(str, layout))}" + f", without {prefix!r}" * bool(prefix)
    return Contents(schema, wrap_sentences(sentences))


def read_dependencies(source: Source, options: ReadOptions) -> Contents:
    """Read NLTK's .dp files: word, tag, head and sometimes a relation."""
    names = ["tokens", "xpos", "heads"] + ["deprels"] * (LineTable(source.head).width == 4)
    return read_columns(source, replace(options, columns=options.columns or names))


def _extend_sample(
    sample: Sample, groups: Iterator[RowGroup], names: Sequence[str] | None
) -> Sample:
    """Add sentences from anywhere in the file that have labels in a column that had none."""
    remaining_counts = {
        index: _SCANNED_SENTENCES
        for index, values in enumerate(sample.columns)
        if _UNINFORMATIVE_VALUES.issuperset(values) and not (names and names[index] == IGNORED)
    }
    extra_groups = []
    while remaining_counts and (group := next(groups, None)):
        for index in list(remaining_counts):
            if not _UNINFORMATIVE_VALUES.issuperset(r[index] for r in group.rows if r[index:]):
                extra_groups.append(group)
                remaining_counts[index] -= 1
                if not remaining_counts[index]:
                    del remaining_counts[index]
    return Sample(sample.groups + extra_groups, sample.width)


def _find_language_prefix(words: Sequence[str]) -> str:
    match = _LANGUAGE_PREFIX.match(words[0]) if len(words) > 2 else None
    return match[0] if match and all(word.startswith(match[0]) for word in words) else ""


def _check_sentence_breaks(words: Sequence[str], source: Source) -> None:
    if sum(word == "." and following.istitle() for word, following in pairwise(words)) > 1:
        raise source.make_error(1, "no blank line marks where a sentence ends. Add one after each")


def _build_sentences(
    groups: Iterable[RowGroup], layout: Sequence[LabelColumn], prefix: str, source: Source
) -> Iterator[Sentence]:
    unknown_tags: set[str] = set()
    for starts_document, lines, rows in groups:
        if set(map(len, rows)) != {len(layout)}:
            line, row = next(x for x in zip(lines, rows, strict=True) if len(x[1]) != len(layout))
            names = ",".join(column.name for column in layout)
            cause = f"expected {len(layout)} columns ({names}) but found {len(row)}"
            raise source.make_error(line, cause)
        pairs = zip(layout, zip(*rows, strict=True), strict=True)
        with source.locate_errors(lines[0]):
            cells = {col.name: col.decode(values) for col, values in pairs if col.name != IGNORED}
        if prefix:
            cells["tokens"] = [word.removeprefix(prefix) or word for word in cells["tokens"]]
        sentence = build_sentence(cells, source, lines)
        sentence.starts_document = starts_document
        report_unknown_upos(sentence, unknown_tags)
        yield sentence


_READER = Format(name="columns", read=read_columns, accepts_columns=True)
FORMATS = [
    replace(
        _READER, name="conll", detect=detect_columns, write=format_columns, output_suffix=".conll"
    ),
    _READER,
    replace(_READER, name="iob2"),
    replace(_READER, name="dp", suffixes=(".dp",), read=read_dependencies),
]
