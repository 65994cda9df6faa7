"""Parsers for GloVe, word2vec and fastText files, one block of rows at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from zoo.errors import ZooError

MAX_LINE_BYTES = 1 << 20
LINES_PER_BLOCK = 512
# Small enough for a chunk and its copies to stay in the CPU cache.
_BINARY_CHUNK_BYTES = 1 << 18

# Words, and their vectors as (word_count, width). `None` is a word truncated in mid-character.
Block = tuple[list[str | None], np.ndarray]


def read_blocks(stream: io.BufferedIOBase, path: Path) -> Iterator[Block]:
    """Parse a vector file. word2vec and fastText start with `COUNT WIDTH`; GloVe has no header.

    Raises:
        ZooError: If a row is malformed. The message names `path` and the line.
    """
    lines = iter(partial(stream.readline, MAX_LINE_BYTES), b"")
    first_line = next(lines, b"").removeprefix(codecs.BOM_UTF8)
    if header := re.fullmatch(rb"\s*(\d{1,12})\s+([1-9]\d{0,4})\s*", first_line):
        expected_count, width = int(header[1]), int(header[2])
        first_line = next(lines, b"")
        if _is_text(first_line, width):
            blocks = _parse_text_blocks(enumerate(chain([first_line], lines), 2), width, path)
        else:
            chunks = iter(partial(stream.read, _BINARY_CHUNK_BYTES), b"")
            blocks = _parse_binary_blocks(chain([first_line], chunks), width, path)
    else:
        expected_count, width = None, _count_trailing_numbers(first_line.split()[1:])
        if not width:
            raise ZooError(f"{path}, line 1: expected a word and its vector, or `COUNT WIDTH`")
        blocks = _parse_text_blocks(enumerate(chain([first_line], lines), 1), width, path)

    row_count = 0
    for words, block in blocks:
        row_count += len(words)
        yield words, block
    if expected_count not in (None, row_count):
        raise ZooError(
            f"{path}, line 1: declares {expected_count} vectors, but the file has {row_count}"
        )


def _is_text(row: bytes, width: int) -> bool:
    """Whether `row` is text, valid or not. Raw floats are almost never printable to a line end."""
    is_printable = re.match(rb"[^ \t]*[ \t][\t -~]{%d,}\r?$" % min(2 * width - 1, 8), row)
    return bool(is_printable) or _count_trailing_numbers(row.split()[1:]) == width


def _parse_text_blocks(
    lines: Iterable[tuple[int, bytes]], width: int, path: Path
) -> Iterator[Block]:
    rows = (
        (line_number, *_split_row(line, width, path, line_number))
        for line_number, line in lines
        if not line.isspace()
    )
    while batch := list(islice(rows, LINES_PER_BLOCK)):
        line_numbers, words, values = zip(*batch, strict=True)
        block = _parse_numbers(values)
        if block is None:
            is_invalid = (_parse_numbers([row]) is None for row in values)
            line_number = next(compress(line_numbers, is_invalid))
            raise ZooError(f"{path}, line {line_number}: a value is not a finite number")
        yield list(words), block


def _split_row(line: bytes, width: int, path: Path, line_number: int) -> tuple[str | None, bytes]:
    """Return the word, which may contain spaces, and the text of its `width` numbers."""
    if len(line) == MAX_LINE_BYTES:
        raise ZooError(f"{path}, line {line_number}: longer than {MAX_LINE_BYTES:,} bytes")
    line = line.rstrip().replace(b"\t", b" ")
    word_field_count = line.count(b" ") - width + 1
    *word_fields, values = line.split(b" ", max(word_field_count, 1))
    if word_field_count < 1 or _count_trailing_numbers(word_fields[1:]):
        actual = _count_trailing_numbers(line.split()[1:])
        raise ZooError(f"{path}, line {line_number}: expected {width} numbers, found {actual}")
    return _decode_word(b" ".join(word_fields), path, "line", line_number), values


def _decode_word(word: bytes, path: Path, unit: str, number: int) -> str | None:
    """Return the word, or `None` if word2vec's limit on its length split its last character."""
    try:
        return word.decode()
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data" and len(word) > 1:
            return None
        raise ZooError(f"{path}, {unit} {number}: the word is not UTF-8") from None


def _count_trailing_numbers(fields: list[bytes]) -> int:
    count = 0
    with suppress(ValueError):
        for text in reversed(fields):
            float(text)
            count += 1
    return count


def _parse_numbers(rows: Iterable[bytes]) -> np.ndarray | None:
    """Return `(row_count, width)`, or `None` unless every value is a finite number."""
    try:
        block = np.loadtxt(rows, np.float32, delimiter=" ", comments=None, ndmin=2)
    except ValueError:
        return None
    return block if np.isfinite(block).all() else None


def _parse_binary_blocks(chunks: Iterable[bytes], width: int, path: Path) -> Iterator[Block]:
    """Parse word2vec's binary rows: a word, a space, raw floats and an optional newline."""
    row_or_remainder = re.compile(rb"\n?([^ ]*) (.{%d})|(.+)" % (4 * width), re.DOTALL)
    remainder, row_count = b"", 0
    for chunk in chunks:
        rows = row_or_remainder.findall(remainder + chunk)
        remainder = rows.pop()[2] if rows and rows[-1][2] else b""
        if rows:
            encoded_words, values, _ = zip(*rows, strict=True)
            words: list[str | None]
            try:
                words = list(map(bytes.decode, encoded_words))
            except UnicodeDecodeError:
                numbered_words = enumerate(encoded_words, row_count + 1)
                words = [_decode_word(word, path, "vector", row) for row, word in numbered_words]
            block = np.frombuffer(b"".join(values), "<f4").reshape(-1, width)
            if not (is_finite := np.isfinite(block).all(axis=1)).all():
                number = row_count + int(is_finite.argmin()) + 1
                raise ZooError(f"{path}, vector {number}: a value is not a finite number")
            row_count += len(rows)
            yield words, block
        if len(remainder) > MAX_LINE_BYTES:
            break
    if remainder.strip():
        raise ZooError(f"{path}, vector {row_count + 1}: expected a word and {width} numbers")
