"""How a file with one word a line is split into sentences, rows and cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from zoo.corpora.formats.schema_inference import is_majority
from zoo.corpora.tag_schemes import is_span_tag

DOCUMENT_MARKER = "-DOCSTART-"
# Enough lines to tell columns from prose.
DETECTION_LINES = 1000
# An optional first line that names the columns of a tab-separated file.
HEADER_PREFIX = "# columns = "

# `str.split` would also split at no-break spaces, which occur inside words.
split_words = re.compile(r"[^ \t]+").findall
_split_tab_cells = re.compile(r"[^\t ](?:[^\t]*[^\t ])?").findall
_METADATA_COMMENT = re.compile(r"# *(?:[\w.:-]+(?: id)? += |new(doc|par)\b)[^\t]*$|# id \S+\s+\w+=")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


class RowGroup(NamedTuple):
    """The rows of one sentence, as lists of cells or as records."""

    starts_document: bool
    lines: list[int]
    rows: list[Any]


class LineTable:
    """The delimiter, width and comment syntax of a file, inferred from its first lines."""

    def __init__(self, head: Sequence[str], column_count: int | None = None) -> None:
        head = head[:DETECTION_LINES]
        has_header = head[0].startswith(HEADER_PREFIX)
        self.header = head[0].removeprefix(HEADER_PREFIX) if has_header else None
        self.first_number = None if has_header else _find_first_number(head)
        self.is_numbered = self.first_number is not None
        lines = [
            line
            for line in head[has_header:]
            if line and not is_document_marker(line) and not self._is_metadata(line)
        ]
        has_tabs = is_majority(["\t" in line.lstrip() for line in lines if line[:2] != "# "])
        self.has_tabs = has_header or has_tabs or column_count == 1
        self.split = _split_tab_cells if self.has_tabs else split_words
        rows = list(map(self.split, lines))
        # In a space-delimited file, a label with spaces makes its row wider.
        outside_rows = [row for row in rows if row[-1] == "O" and len(row) > 1]
        widths = Counter(map(len, outside_rows if 4 * len(outside_rows) >= len(rows) else rows))
        self.width = column_count or (widths.most_common(1)[0][0] if rows else 1)

    def group_rows(self, blocks: Iterable[tuple[int, list[str]]]) -> Iterator[RowGroup]:
        """Yield the rows of each sentence, without comments, markers and whitespace tokens."""
        group = RowGroup(False, [], [])
        for start, block in blocks:
            for number, line in enumerate(block, start):
                row = self.split(line)
                if line[0] == "#" and self._is_comment(line, row):
                    if line.startswith("# newdoc") and not group.rows:
                        group = RowGroup(True, [], [])
                    continue
                is_marker = is_document_marker(line)
                if group.rows and (is_marker or row[0] == self.first_number):
                    yield group
                    group = RowGroup(False, [], [])
                if is_marker:
                    group = RowGroup(True, [], [])
                elif not self._is_non_word(line, row):
                    group.lines.append(number)
                    group.rows.append(row if len(row) <= self.width else self._join_label(row))
            if group.rows:
                yield group
                group = RowGroup(False, [], [])

    def _is_metadata(self, line: str) -> bool:
        if self.header is not None:
            return line == HEADER_PREFIX + self.header
        return line[0] == "#" and (self.is_numbered or bool(_METADATA_COMMENT.match(line)))

    def _is_comment(self, line: str, row: list[str]) -> bool:
        """Where a line starts with its word, "#" may be that word."""
        is_free_text = len(row) < self.width if self.has_tabs else len(row) > self.width
        return self._is_metadata(line) or (line.startswith("# ") and is_free_text)

    def _is_non_word(self, line: str, row: list[str]) -> bool:
        if self.is_numbered:
            return not row[0].isdecimal() and bool(_RANGE_OR_EMPTY_NODE.fullmatch(row[0]))
        # Tokenizers that keep whitespace as tokens leave rows with a label and no word.
        is_short = line[0] in " \t" and len(row) == self.width - 1
        return is_short and (row[-1] == "O" or row[-1].startswith("I-"))

    def _join_label(self, row: list[str]) -> list[str]:
        """Label Studio delimits cells with spaces, and also leaves them in "B-Person name"."""
        label = row[self.width - 1 :]
        if self.has_tabs or label[0][:2] not in ("B-", "I-") or any(map(is_span_tag, label[1:])):
            return row
        return [*row[: self.width - 1], " ".join(label)]


def is_document_marker(line: str) -> bool:
    """Return whether `line` starts a document."""
    return DOCUMENT_MARKER in line and split_words(line)[0] == DOCUMENT_MARKER


def _find_first_number(head: Sequence[str]) -> str | None:
    """Return "1" or "0" if the first column numbers the words of each sentence from there."""
    lines = [line for line in head if not line.startswith("#")]
    rows = [
        (index, row)
        for is_text, block in groupby(map(split_words, lines), bool)
        if is_text
        for index, row in enumerate(r for r in block if not _RANGE_OR_EMPTY_NODE.fullmatch(r[0]))
    ]
    # A few numbers with one label each are more likely to be words.
    if sum(len(row) - 2 for _, row in rows) + len(rows) // 4 > 0:
        for first in (1, 0):
            if is_majority([len(row) > 1 and row[0] == str(first + index) for index, row in rows]):
                return str(first)
    return None
