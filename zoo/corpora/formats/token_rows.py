"""Records of one word each, with sentences marked by an id or by empty rows."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from zoo.corpora.columns import COLUMNS, SPAN_COLUMNS
from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.limits import MAX_SENTENCE_WORDS
from zoo.corpora.formats.line_table import DOCUMENT_MARKER, RowGroup
from zoo.corpora.formats.record_labels import describe_columns, select_label_columns
from zoo.corpora.formats.records import Record, RecordSample, format_cell
from zoo.corpora.formats.schema_inference import (
    LabelColumn,
    are_pos_tags,
    infer_label_column,
    is_majority,
    report_unknown_upos,
)

_SENTENCE_ENDS = frozenset(".!?。！？")


def read_token_rows(sample: RecordSample, options: ReadOptions) -> Contents | None:
    """Read the records if they have this layout, and otherwise return `None`."""
    word_keys = [key for key in sample.find_keys("tokens") if _has_words(sample, key)]
    is_word_level = sample.has_named_columns or _has_word_level_column(sample)
    if not word_keys and is_word_level:
        word_keys = [key for key in sample.find_keys("text") if _has_words(sample, key)]
    if not word_keys or (not is_word_level and _has_text_per_row(sample)):
        return None
    if len(word_keys) > 1:
        raise sample.make_error("two columns look like tokens. Name them with --columns")
    labels_by_key = {key: values for key, values in sample.values.items() if key != word_keys[0]}
    columns = select_label_columns(sample, labels_by_key, options)
    id_keys = _find_id_keys(sample)
    schema = f"one word a row: {describe_columns(word_keys[0], columns)}"
    schema += "".join(f", {role} id from {key!r}" for role, key in id_keys.items())
    columns = {word_keys[0]: LabelColumn("tokens"), **columns}
    return Contents(schema, _build_documents(sample, columns, id_keys))


def _get_cell(record: Record, key: str) -> str:
    return format_cell(record.get(key)).strip(" \t")


def _get_id(record: Record, key: str | None) -> str:
    """Full-width digits are the same id as ASCII ones."""
    return "" if key is None else unicodedata.normalize("NFKC", _get_cell(record, key))


def _has_words(sample: RecordSample, key: str) -> bool:
    """Return whether `key` holds words, as opposed to texts or a count of words."""
    values = sample.get_filled_values(key)
    if sample.has_named_columns or (sample.records.is_table and not values):
        return True
    max_spaces = 1 if sample.roles[key] == "tokens" else 0
    is_word = [format_cell(value).strip().count(" ") <= max_spaces for value in values]
    is_count = all(format_cell(value).isdecimal() for value in values)
    return is_majority(is_word) and not is_count


def _has_word_level_column(sample: RecordSample) -> bool:
    """A column "text" holds words only beside word labels or repeated sentence ids."""
    for key, role in sample.roles.items():
        labels = [_get_cell(record, key) for record in sample.head]
        is_tag = role == "tags" and (
            are_pos_tags(labels) or infer_label_column(labels).notation != "prefix" or "O" in labels
        )
        is_id = role == "sentence" and _has_repeated_ids(labels)
        if is_tag or is_id or role in COLUMNS or infer_label_column(labels).name in SPAN_COLUMNS:
            return True
    return False


def _has_text_per_row(sample: RecordSample) -> bool:
    """Beside a different text in each row, a column such as "form" does not hold the words."""
    columns = ([_get_cell(record, key) for record in sample.head] for key in sample.roles)
    return any(
        is_majority([cell.count(" ") > 1 for cell in cells]) and 2 * len(set(cells)) > len(cells)
        for cells in columns
    )


def _has_repeated_ids(ids: Sequence[str]) -> bool:
    return any(current in ("", previous) for previous, current in pairwise(ids))


def _find_id_keys(sample: RecordSample) -> dict[str, str]:
    """Return the keys of the "document" id, the "sentence" id and the "word" number."""
    keys: dict[str, str] = {}
    # "Sentence #" takes precedence over "Sentence", which may hold the text.
    for key in sorted(sample.roles, key=lambda key: key.lower() == "sentence"):
        role = sample.roles[key]
        if role in ("document", "sentence", "id") and sample.get_filled_values(key):
            if role == "id":
                rows = [record for record in sample.head if any(record.values())]
                is_sentence_id = _has_repeated_ids([_get_id(record, key) for record in rows])
                role = "sentence" if is_sentence_id and not sample.find_keys("sentence") else "word"
            keys.setdefault(role, key)
    return keys


def _group_rows(sample: RecordSample, id_keys: Mapping[str, str]) -> Iterator[RowGroup]:
    group = RowGroup(False, [], [])
    current_document = current_sentence = first_number = ""
    for line, record in sample.records.read(False):
        is_marker = DOCUMENT_MARKER in record.values()
        is_word = not is_marker and any(_get_cell(record, key) for key in record)
        document, sentence, number = (
            _get_id(record, id_keys.get(role)) for role in ("document", "sentence", "word")
        )
        is_new_document = is_marker or document not in ("", current_document)
        is_break = (
            is_new_document
            or sentence not in ("", current_sentence)
            or number == first_number != ""
            or (not is_word and "sentence" not in id_keys)
        )
        if is_break and group.rows:
            yield group
            group = RowGroup(False, [], [])
        if is_new_document:
            group = RowGroup(True, [], [])
        if is_word:
            current_document, current_sentence = document or current_document, sentence
            first_number = first_number or number
            group.lines.append(line)
            group.rows.append(record)
            if len(group.rows) > MAX_SENTENCE_WORDS:
                raise sample.records.origin.make_length_error(group.lines[0])
    if group.rows:
        yield group


def _build_documents(
    sample: RecordSample, columns: Mapping[str, LabelColumn], id_keys: Mapping[str, str]
) -> Iterator[Document]:
    origin = sample.records.origin
    other_keys = [key for key in sample.roles if key not in columns]
    groups = _group_rows(sample, id_keys)
    first_groups = list(islice(groups, 2))
    if len(first_groups) == 1 and "sentence" not in id_keys:
        words = [_get_cell(row, next(iter(columns))) for row in first_groups[0].rows]
        if _has_inner_sentence_end(words):
            raise sample.make_error(
                "nothing marks where a sentence ends. Add a column of sentence ids, headed "
                "Sentence, or an empty row after each sentence"
            )
    unknown_tags: set[str] = set()
    for starts_document, lines, rows in chain(first_groups, groups):
        cells = {}
        for key, column in columns.items():
            values = [_get_cell(row, key) for row in rows]
            for line, row, value in zip(lines, rows, values, strict=True):
                if key not in row and sample.records.is_table:
                    cause = f"expected {len(sample.roles)} columns but found {len(row)}"
                    raise origin.make_error(line, cause)
                if "\n" in value or "\r" in value:
                    cause = f"the {column.name} cell contains a line break. Is a quote unclosed?"
                    raise origin.make_error(line, cause)
            with origin.locate_errors(lines[0]):
                cells[column.name] = values if column.name == "tokens" else column.decode(values)
        sentence = build_sentence(cells, origin, lines)
        sentence.starts_document = starts_document
        report_unknown_upos(sentence, unknown_tags)
        yield Document([sentence], metadata={key: _collect_cells(rows, key) for key in other_keys})


def _has_inner_sentence_end(words: Sequence[str]) -> bool:
    pairs = pairwise(words)
    return any(word in _SENTENCE_ENDS and after.isalpha() for word, after in pairs)


def _collect_cells(rows: Sequence[Record], key: str) -> Any:
    """Return the sentence's value in a column that is not read, or else each word's."""
    first, *others = (row.get(key) for row in rows)
    return first if all(value in (first, "", None) for value in others) else [first, *others]
