"""Files and standard input as streams of text."""

import codecs
import gzip
import io
import re
import sys
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.resources.abc import Traversable
from itertools import chain
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO
from zipfile import BadZipFile

from zoo.corpora.formats.limits import MAX_LINE_CHARACTERS, MAX_SENTENCE_WORDS
from zoo.errors import ZooError

# A file's format is detected from its first chunk.
CHUNK_BYTES = 1 << 16
# Files joined with `cat` have a byte order mark each. One that fills a cell is a word.
_BYTE_ORDER_MARK = re.compile("^\ufeff(?![ \t])", re.MULTILINE)


def get_format_suffix(name: str) -> str:
    """Return the suffix that indicates a file's format: ".conllu" for "Train.CONLLU.gz"."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


class Origin:
    """The name of an input, and errors that locate a line or row in it."""

    def __init__(self, name: str, unit: str = "line") -> None:
        self.name = name
        self._unit = unit

    def make_error(self, line: int, cause: str) -> ZooError:
        """Return an error that names this input, `line` and `cause`."""
        return ZooError(f"{self.name}, {self._unit} {line}: {cause}")

    @contextmanager
    def locate_errors(self, line: int) -> Iterator[None]:
        """Add this input and `line` to a `ZooError` that the block raises."""
        try:
            yield
        except ZooError as error:
            raise self.make_error(line, str(error)) from None

    def make_length_error(self, line: int) -> ZooError:
        """Return the error for a sentence of more than `MAX_SENTENCE_WORDS` words."""
        return self.make_error(
            line,
            f"the sentence has more than {MAX_SENTENCE_WORDS:,} words, which is the limit. "
            "Are the breaks between sentences missing?",
        )


class Source(Origin):
    """The text of one file, or of standard input (`file=None`).

    Reading consumes a pipe, except through `head` or with `peek=True`: what those read is
    spooled to a temporary file and read again.
    """

    def __init__(self, file: Traversable | None, encoding: str = "utf-8") -> None:
        super().__init__("standard input" if file is None else str(file))
        self.file = file
        self.encoding = encoding
        self.suffix = get_format_suffix(self.name)

    @cached_property
    def head(self) -> list[str]:
        """The complete lines of the first chunk, without trailing spaces and tabs."""
        chunk = next(self.chunks(peek=True), "")
        lines = _BYTE_ORDER_MARK.sub("", chunk).split("\n")
        may_be_truncated = len(lines) > 1 and len(chunk) > CHUNK_BYTES // 8
        return [line.rstrip(" \t") for line in (lines[:-1] if may_be_truncated else lines)]

    def chunks(self, *, peek: bool = False, translate_newlines: bool = True) -> Iterator[str]:
        """Yield all the text in chunks that may end anywhere, by default with LF line ends."""
        try:
            "".encode(self.encoding)  # also rejects codecs that are not text encodings
        except (LookupError, ValueError):
            raise ZooError(f"Unknown encoding {self.encoding!r}") from None
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)(), translate_newlines
        )
        cause = f"this is not {self.encoding} text. Name its encoding with --encoding, such as "
        line = 1
        for index, data in enumerate(chain(self._read_bytes(peek), [b""])):
            try:
                chunk = decoder.decode(data, final=not data)
            except UnicodeError as error:
                line += data.count(b"\n", 0, getattr(error, "start", 0))
                raise self.make_error(line, cause + "latin-1, cp1252 or utf-16") from None
            if "\0" in chunk:
                line += chunk.count("\n", 0, chunk.find("\0"))
                raise self.make_error(line, "found a NUL, so " + cause + "utf-16")
            line += chunk.count("\n")
            yield chunk if index else chunk.removeprefix("\ufeff")

    def lines(self, *, peek: bool = False) -> Iterator[str]:
        """Yield every line, without its line end."""
        return chain.from_iterable(text.split("\n") for text in self.read_whole_lines(peek=peek))

    def blocks(self, *, peek: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yield each run of non-blank lines, with the number of its first line."""
        return self.split_blocks(text.split("\n") for text in self.read_whole_lines(peek=peek))

    def split_blocks(self, batches: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
        """Like `blocks`, for the file's lines in `batches`."""
        number = 1
        block: list[str] = []
        for lines in chain(batches, [[""]]):
            for line in lines:
                if line := line.rstrip(" \t"):
                    block.append(line)
                    continue
                if block:
                    yield number, block
                number += len(block) + 1
                block = []
            if len(block) > 2 * MAX_SENTENCE_WORDS:  # comments and ranges are lines too
                raise self.make_length_error(number)

    def read_whole_lines(
        self, *, peek: bool = False, translate_newlines: bool = True
    ) -> Iterator[str]:
        """Yield the text in chunks that were separated by a line feed, or by a lone CR."""
        line, pending = 1, ""
        for chunk in chain(self.chunks(peek=peek, translate_newlines=translate_newlines), ["\n"]):
            separator = "\n" if "\n" in chunk else "\r"
            if len(pending) + len(chunk.partition(separator)[0]) > MAX_LINE_CHARACTERS:
                limit = f"the limit of {MAX_LINE_CHARACTERS:,} characters"
                raise self.make_error(line, f"the line is longer than {limit}")
            if separator not in chunk:
                pending += chunk
                continue
            text, _, pending = (pending + chunk).rpartition(separator)
            line += text.count(separator) + 1
            yield _BYTE_ORDER_MARK.sub("", text) if "\ufeff" in text else text

    @contextmanager
    def open_binary(self) -> Iterator[IO[bytes]]:
        """Open the decompressed content as a seekable file, for a binary format's library."""
        if isinstance(self.file, Path) and self.file.is_file() and self.file.suffix != ".gz":
            next(self._read_bytes(peek=True), None)  # reports a file that cannot be opened
            with self.file.open("rb") as stream:
                yield stream
            return
        with TemporaryFile() as copy:
            copy.writelines(self._read_bytes(peek=True))
            copy.seek(0)
            yield copy

    def _read_bytes(self, peek: bool) -> Iterator[bytes]:
        try:
            if self.file is None or (isinstance(self.file, Path) and not self.file.is_file()):
                yield from self._read_pipe(peek)
            else:
                yield from self._open_bytes()
        except (OSError, EOFError, zlib.error, BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise ZooError(f"Cannot read {self.name}: {cause}") from None

    def _open_bytes(self) -> Iterator[bytes]:
        if self.file is None:
            yield from _read_chunks(sys.stdin.buffer)
            return
        with self.file.open("rb") as stream:
            is_gzipped = self.name.lower().endswith(".gz")
            yield from _read_chunks(gzip.GzipFile(fileobj=stream) if is_gzipped else stream)

    @cached_property
    def _pipe(self) -> tuple[Iterator[bytes], IO[bytes]]:
        """The unread chunks of a pipe, and the spool of those that were read with `peek`."""
        spool = SpooledTemporaryFile(max_size=CHUNK_BYTES)  # noqa: SIM115
        weakref.finalize(self, spool.close)
        return self._open_bytes(), spool

    def _read_pipe(self, peek: bool) -> Iterator[bytes]:
        unread, spool = self._pipe
        position = 0
        while True:
            spool.seek(position)
            if not (data := spool.read(CHUNK_BYTES)):
                if not (data := next(unread, b"")):
                    return
                if peek:
                    spool.write(data)
            position = spool.tell()
            yield data


@contextmanager
def report_library_errors(source: Source, expected: str) -> Iterator[None]:
    """Report a corrupt binary file, for which libraries raise exceptions of many types."""
    try:
        yield
    except ZooError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise ZooError(f"Cannot read {source.name} as {expected}: {cause}") from error


def _read_chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    while data := stream.read(CHUNK_BYTES):
        yield data
        if len(data) < CHUNK_BYTES:  # a terminal would wait for a second Ctrl-D
            return
