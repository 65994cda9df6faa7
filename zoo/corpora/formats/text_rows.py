"""Records of one raw text each. Every other cell or key is metadata."""

import re
from collections.abc import Collection, Iterator
from statistics import mean

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.records import Record, RecordSample, format_cell, parse_list
from zoo.errors import ZooError

# In scripts without spaces, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<!\S)\W*[^\W\d_]")
_DATA_CELL = re.compile(r"\d+|(\S+ ){3}.*|.* .*[.!?]|.*[。！？]", re.DOTALL)


def read_text_rows(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read a document for each record, including one whose text is empty or missing."""
    key = find_text_key(sample, options)
    return Contents(f"one text a record, from {key!r}", _build_documents(sample, key))


def find_text_key(
    sample: RecordSample, options: ReadOptions, excluded_keys: Collection[str] = ()
) -> str:
    """Return `text_column`, the key named "text", or the only key that holds running text."""
    names = ", ".join(map(repr, list(sample.values)[:20]))
    if options.text_column is not None:
        if options.text_column not in sample.values:
            raise sample.make_error(f"--text-column {options.text_column!r} is none of {names}")
        return options.text_column
    if len(keys := sample.find_keys("text")) == 1:
        return keys[0]
    if sample.records.is_table and any(map(_DATA_CELL.fullmatch, sample.values)):
        raise sample.make_error(
            "the table has no header. Add one, name the columns with --columns (such as _,text), "
            "or pass --text-column if the first row is the header"
        )
    word_counts = {
        key: mean(len(_WORD.findall(text[:1000])) for text in texts)
        for key in keys or sample.values
        if key not in excluded_keys and (texts := _get_texts(sample, key))
    }
    candidates = [key for key, count in word_counts.items() if count >= 3]
    candidates = candidates or [key for key, count in word_counts.items() if count > 1]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        cause = f"the text could be in {' or '.join(map(repr, candidates))}"
        raise sample.make_error(f"{cause}. Choose one with --text-column")
    raise sample.make_error(
        f'no "tokens" or "text" among {names}. Name the text with --text-column, or name all '
        "columns with --columns, such as sentence,tokens,ner"
    )


def get_text(record: Record, key: str) -> str:
    """Return the text of `record`, which is empty if it is missing."""
    if isinstance(record.get(key), list | dict):
        raise ZooError(f"{key!r} must be a string")
    return format_cell(record.get(key))


def _get_texts(sample: RecordSample, key: str) -> list[str]:
    values = sample.get_filled_values(key)
    return [value for value in values if isinstance(value, str) and parse_list(value) is None]


def _build_documents(sample: RecordSample, text_key: str) -> Iterator[Document]:
    for line, record in sample.records.read_rows():
        with sample.records.origin.locate_errors(line):
            text = get_text(record, text_key)
        yield Document(text=text, metadata={k: v for k, v in record.items() if k != text_key})
