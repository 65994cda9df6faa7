"""The writer of plain columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from zoo.corpora.columns import COLUMNS, MISSING_LABEL
from zoo.corpora.document import Document
from zoo.corpora.formats.base import require_sentences
from zoo.corpora.formats.cells import format_rows
from zoo.corpora.formats.line_table import DOCUMENT_MARKER, HEADER_PREFIX, is_document_marker
from zoo.corpora.formats.schema_inference import (
    COLUMN_BY_ALIAS,
    infer_label_column,
    is_majority,
    normalize_header,
)
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError

# The first sentences determine the columns.
_SAMPLE_SENTENCES = 1000


def format_columns(documents: Iterable[Document]) -> Iterator[str]:
    """Yield the text of each sentence, after a header unless the columns are conventional."""
    sentences = chain.from_iterable(map(require_sentences, documents))
    sample = list(islice(sentences, _SAMPLE_SENTENCES))
    annotated_columns = {name for sentence in sample for name in sentence.annotation}
    names = ["tokens", *(name for name in COLUMNS if name in annotated_columns)]
    if sample and not _is_conventional(sample, names):
        yield f"{HEADER_PREFIX}{','.join(names)}\n"
    for index, sentence in enumerate(chain(sample, sentences)):
        yield _format_sentence(sentence, names, is_first=index == 0)


def _is_conventional(sample: Sequence[Sentence], names: Sequence[str]) -> bool:
    """Return whether the words are ordinary, and each label column has its usual tag set."""
    words = [word for sentence in sample for word in sentence.tokens]
    for name in names[1:]:
        labels = [label for each in sample for label in getattr(each, name) or [MISSING_LABEL]]
        if name == "heads" or MISSING_LABEL in labels or infer_label_column(labels).name != name:
            return False
        if name == "xpos" and not is_majority([label.isupper() for label in labels]):
            return False
    has_only_words = len(names) == 1
    return (
        is_majority([word.isalpha() and not word.isupper() for word in words])
        and normalize_header(words[0]) not in (*COLUMN_BY_ALIAS, "text", "id")
        and not (has_only_words and (len(sample) == _SAMPLE_SENTENCES or " " in "".join(words)))
    )


def _format_sentence(sentence: Sentence, names: Sequence[str], is_first: bool) -> str:
    if extra_names := [name for name in sentence.annotation if name not in names]:
        raise ZooError(
            f"{sentence.location}: it has {extra_names[0]}, which the first sentences lack. "
            "Plain columns cannot represent that: write conllu or jsonl"
        )
    rows = format_rows(sentence, [getattr(sentence, name) for name in names])
    cells = "\t".join(["", *rows, ""])
    has_marker = DOCUMENT_MARKER in cells and any(map(is_document_marker, rows))
    has_header = HEADER_PREFIX in cells and any(row.startswith(HEADER_PREFIX) for row in rows)
    has_bom = "\ufeff" in cells and any(
        row[0] == "\ufeff" and (row[1:2] != "\t" or (is_first and row is rows[0])) for row in rows
    )
    if " \t" in cells or "\t " in cells or has_marker or has_header or has_bom:
        raise ZooError(
            f"{sentence.location}: plain columns cannot represent a leading or trailing space, "
            f"a leading byte order mark, or the word {DOCUMENT_MARKER}. Write conllu or jsonl"
        )
    if sentence.starts_document and not is_first:
        rows[:0] = [DOCUMENT_MARKER + "\tO" * (len(names) - 1), ""]
    return "\n".join([*rows, "\n"])
