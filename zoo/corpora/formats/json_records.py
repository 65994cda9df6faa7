"""JSON Lines and JSON arrays as records, in bounded memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from zoo.corpora.formats.limits import MAX_LINE_CHARACTERS
from zoo.corpora.formats.records import Record, Records, convert_to_json, get_role
from zoo.corpora.formats.source import Source
from zoo.errors import ZooError

# An object, an array of objects, or [text, {...}] pairs with or without an enclosing array.
_JSON_START = re.compile(r'[\[\s]*\{\s*"[^"]*"\s*:|[\[\s]*\[\s*"(?:[^"\\]|\\.)*"\s*,\s*\{')
_ARRAY_START = re.compile(r'\s*\[(?!\s*")')
_LINE_SEPARATOR = re.compile(r"[\s\ufeff]*")
_ARRAY_SEPARATOR = re.compile(r"[\s\ufeff,]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Keys under which an export may wrap all of its records in one object.
_WRAPPER_KEYS = ("annotations", "data", "documents", "examples", "records", "rows", "tasks")
_encode = json.JSONEncoder(ensure_ascii=False, default=convert_to_json).encode


def is_json(source: Source) -> bool:
    """Return whether `source` starts as a file of JSON records does."""
    return bool(_JSON_START.match(next(source.chunks(peek=True), "")))


def open_json_records(source: Source) -> Records:
    """Return the objects of a file. They may be in an array, and may span several lines."""

    def read(peek: bool) -> Iterator[tuple[int, Record]]:
        for line, value in _decode_values(source, peek):
            with source.locate_errors(line):
                records = [
                    convert_to_record(each) for each in _unwrap_records(value) if each is not None
                ]
            yield from ((line, record) for record in records)

    return Records(source, read)


def convert_to_record(value: Any) -> Record:
    """Return an object as it is, and spaCy's `(text, {"entities": ...})` pair as an object."""
    match value:
        case dict():
            return value
        case [str() as text, dict() as annotations]:
            return {"text": text, **annotations}
    raise ZooError('expected an object such as {"tokens": ["Time", "flies"]} or {"text": "Hi"}')


def format_json(value: Any) -> str:
    """Return `value` as JSON without any character that another program takes for a line end."""
    text = _encode(value)
    for mark in "" if text.isascii() else "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text


def _unwrap_records(value: Any) -> list[Any]:
    if isinstance(value, dict):
        for key in _WRAPPER_KEYS:
            items = value.get(key)
            if isinstance(items, list) and any(map(_has_text, items)) and not _has_text(value):
                return items
    return [value]


def _has_text(value: Any) -> bool:
    match value:
        case [str(), dict()] | {"data": dict()}:
            return True
        case dict() if "start" not in value:
            return any(get_role(key) in ("text", "tokens") for key in value)
    return False


def _decode_values(source: Source, peek: bool) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value, or each item of a top-level array, with its line number."""
    decode = json.JSONDecoder().raw_decode
    chunks = source.chunks(peek=peek)
    text, position, line = next(chunks, ""), 0, 1
    is_in_array = False
    while True:
        separator = (_ARRAY_SEPARATOR if is_in_array else _LINE_SEPARATOR).match(text, position)
        assert separator
        line += text.count("\n", position, separator.end())
        position = separator.end()
        if len(text) - position < 1000 and (chunk := next(chunks, "")):
            text, position = text[position:] + chunk, 0
            continue
        if position == len(text):
            if is_in_array:
                raise source.make_error(
                    line, "the JSON array is not closed. Is the file truncated?"
                )
            return
        if text[position] == "]" if is_in_array else _ARRAY_START.match(text, position):
            is_in_array, position = not is_in_array, position + 1
            continue
        try:
            value, end = decode(text, position)
            if _SURROGATE_ESCAPE.search(text, position, end):  # half a pair cannot be written
                _encode(value).encode()
        except (ValueError, RecursionError) as error:
            # The value may continue in the next chunks. Doubling keeps the retries linear.
            size = len(text := text[position:])
            if size > MAX_LINE_CHARACTERS:
                limit = f"a record is longer than {MAX_LINE_CHARACTERS:,} characters"
                raise source.make_error(line, f"invalid JSON, or {limit}") from None
            while len(text) < 2 * size and (chunk := next(chunks, "")):
                text += chunk
            if len(text) == size:
                cause = getattr(error, "msg", error)
                raise source.make_error(line, f"invalid JSON in this record ({cause})") from None
            position = 0
            continue
        yield line, value
        line += text.count("\n", position, end)
        position = end
