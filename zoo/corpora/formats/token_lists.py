"""Records of one sentence each: a list of words, and a list for each column of labels."""

from collections.abc import Iterator, Mapping
from typing import Any

from zoo.corpora.columns import COLUMNS, MISSING_LABEL
from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.hub_treebank import repair_hub_cells
from zoo.corpora.formats.line_table import split_words
from zoo.corpora.formats.record_labels import describe_columns, select_label_columns
from zoo.corpora.formats.records import Record, RecordSample, format_cell, parse_list
from zoo.corpora.formats.schema_inference import (
    LabelColumn,
    are_integers,
    are_pos_tags,
    infer_label_column,
    is_majority,
)
from zoo.corpora.raw_text import find_offsets
from zoo.errors import ZooError


def read_token_lists(
    sample: RecordSample, options: ReadOptions, requires_labels: bool = False
) -> Contents | None:
    """Read the records if they have this layout, and otherwise return `None`."""
    if (word_key := _find_word_key(sample)) is None:
        return None
    labels_by_key = {}
    for key, role in sample.roles.items():
        if key != word_key and (role in COLUMNS or _has_value_per_word(sample, key, word_key)):
            lists = [_split_labels(value) for value in sample.get_filled_values(key)]
            labels = [label for each in lists for label in each]
            if not any(isinstance(label, dict | list) for label in labels):
                is_list = any(len(each) > 1 for each in lists) or _are_lists(sample, key)
                labels_by_key[key] = labels if is_list or key == role else []
    columns = select_label_columns(sample, labels_by_key, options)
    if requires_labels and not any(column.name == "ner" for column in columns.values()):
        return None
    schema = f"one sentence a record: {describe_columns(word_key, columns)}"
    return Contents(schema, _build_documents(sample, word_key, columns))


def _find_word_key(sample: RecordSample) -> str | None:
    word_keys = sorted(
        sample.find_keys("tokens"), key=lambda key: (-len(sample.values[key]), key != "tokens")
    )
    text_keys = [*sample.find_keys("text"), *sample.find_keys("sentence")]
    for key in (*word_keys, *text_keys):
        if _are_lists(sample, key):
            words = [w for value in sample.get_filled_values(key) for w in parse_list(value) or ()]
            if not any(isinstance(word, dict | list) for word in words):
                return key
    # A string of words counts only beside as many labels, or under a plural name.
    label_keys = [key for key, role in sample.roles.items() if role in (*COLUMNS, "tags")]
    for key in (*word_keys, *text_keys, *sample.roles):
        phrases = [isinstance(v, str) and " " in v.strip() for v in sample.get_filled_values(key)]
        if key in label_keys or not is_majority(phrases) or _are_lists(sample, key):
            continue
        per_word_keys = [other for other in label_keys if _has_value_per_word(sample, other, key)]
        if any(key in word_keys or _are_word_labels(sample, other) for other in per_word_keys):
            return key
        if key.lower() in ("tokens", "words") and not label_keys:
            return key
    return None


def _are_lists(sample: RecordSample, key: str) -> bool:
    return is_majority([parse_list(value) is not None for value in sample.get_filled_values(key)])


def _are_word_labels(sample: RecordSample, key: str) -> bool:
    """In a few records, a text may have as many topic tags as words by coincidence."""
    lists = [labels for value in sample.get_filled_values(key) if (labels := _split_labels(value))]
    labels = [format_cell(label) for each in lists for label in each]
    is_known = (
        are_pos_tags(labels) or are_integers(labels) or infer_label_column(labels).name != "xpos"
    )
    return len(lists) >= 10 or is_known


def _has_value_per_word(sample: RecordSample, key: str, word_key: str) -> bool:
    is_list = _are_lists(sample, key)
    if not is_list and sample.roles[key] not in (*COLUMNS, "tags"):
        return False
    counts = [
        (len(_split_words(record.get(word_key))), len(_split_labels(record[key])))
        for record in sample.head
        if record.get(key) and (is_list or isinstance(record[key], str))
    ]
    matches = [words == labels for words, labels in counts if is_list or words > 1]
    return 2 * sum(matches) >= len(matches) > 0 or (is_list and not counts)


def _split_words(value: Any) -> list[Any]:
    words = parse_list(value)
    return split_words(format_cell(value)) if words is None else words


def _split_labels(value: Any) -> list[Any]:
    labels = _split_words(value)
    is_comma_separated = isinstance(value, str) and len(labels) == 1 and value[0] not in "[,"
    return labels[0].split(",") if is_comma_separated and isinstance(labels[0], str) else labels


def _build_documents(
    sample: RecordSample, word_key: str, columns: Mapping[str, LabelColumn]
) -> Iterator[Document]:
    origin, has_lists = sample.records.origin, _are_lists(sample, word_key)
    text_key = next((key for key in sample.find_keys("text") if key != word_key), "")
    for line, record in sample.records.read_rows():
        with origin.locate_errors(line):
            if word_key not in record and (aliases := record.keys() & sample.find_keys("tokens")):
                record = {**record, word_key: record[min(aliases)]}
            if word_key not in record:
                raise ZooError(f"no {word_key!r} list among the keys {list(record)[:10]}")
            if has_lists and record[word_key] and parse_list(record[word_key]) is None:
                raise ZooError(f"{word_key!r} must be a list of strings")
            cells = _extract_cells(record, word_key, columns)
            multiword_tokens = repair_hub_cells(cells)
        metadata = {k: value for k, value in record.items() if k != word_key and k not in columns}
        document = Document(metadata=metadata)
        if cells["tokens"]:
            document.append(build_sentence(cells, origin, [line] * len(cells["tokens"])))
            document[0].multiword_tokens = multiword_tokens
            text = record.get(text_key)
            if isinstance(text, str) and (offsets := find_offsets(document, text)):
                document.text, document[0].offsets = text, offsets[0]
        yield document


def _extract_cells(
    record: Record, word_key: str, columns: Mapping[str, LabelColumn]
) -> dict[str, list[str]]:
    words = _split_words(record[word_key])
    if not all(isinstance(word, str) for word in words):
        raise ZooError(f"{word_key!r} must be a list of strings")
    cells = {"tokens": words}
    for key, column in columns.items():
        if record.get(key) in (None, ""):
            if column.name != "feats":  # there, "_" would mean "no features"
                cells[column.name] = [MISSING_LABEL] * len(words)
            continue
        labels = _split_labels(record[key])
        if len(labels) != len(words):
            raise ZooError(f"{len(words)} words, but {len(labels)} values for {column.name}")
        cells[column.name] = list(column.decode(list(map(format_cell, labels))))
    return cells
