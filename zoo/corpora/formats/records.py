"""Records: the rows of a table or the objects of a JSON file, whichever file type holds them."""

import ast
import datetime
import json
import math
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.schema_inference import (
    COLUMN_BY_ALIAS,
    PLACEHOLDERS,
    normalize_header,
    parse_column_names,
)
from zoo.corpora.formats.source import Origin

Record = dict[str, Any]

_HEAD_RECORDS = 500
_VALUES_PER_KEY = 50
_MAX_KEYS = 1000
_UNINFORMATIVE_VALUES = PLACEHOLDERS | {"O", "[]"}
_ROLE_PATTERNS = {
    "sentence": re.compile(r"(sentence|sent|s)(id|no|nr|num|number|idx|index)|sent(ence)?"),
    "document": re.compile(r"(document|doc)(id|no|nr|num|number|idx|index)?"),
    "id": re.compile("id"),
    "text": re.compile("text"),
}
_LIST_ITEM = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d{1,18}(?!\d)"""
# NumPy prints arrays without commas, which Python would parse as one concatenated string.
_FLAT_LIST = re.compile(rf"\[\s*(?:(?:{_LIST_ITEM})[\s,]*)*\]")


@dataclass(frozen=True)
class Records:
    """An input's records, which can be read more than once."""

    origin: Origin
    # Yields each record with its line or row number. The argument is `peek`, as in `Source`.
    read: Callable[[bool], Iterable[tuple[int, Record]]]
    # In a table, an empty record stands for a blank line.
    is_table: bool = False
    # The names of integer labels by key, if the file stores them.
    label_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def flat_map(self, function: Callable[[Record], Iterable[Record]]) -> "Records":
        """Return the records that `function` makes of each of these."""

        def read(peek: bool) -> Iterator[tuple[int, Record]]:
            for number, record in self.read(peek):
                with self.origin.locate_errors(number):
                    results = list(function(record))
                yield from ((number, result) for result in results)

        return replace(self, read=read)

    def read_rows(self, peek: bool = False) -> Iterator[tuple[int, Record]]:
        """Like `read`, without the blank lines of a table."""
        return (pair for pair in self.read(peek) if pair[1] or not self.is_table)


class RecordSample:
    """The first records, and values of every key from anywhere in the input."""

    def __init__(self, records: Records, options: ReadOptions) -> None:
        self.records = records
        pairs = records.read_rows(peek=True)
        head = list(islice(pairs, _HEAD_RECORDS))
        self.first_line = head[0][0] if head else 1
        self.head = [record for _, record in head]
        self.values: dict[str, list[Any]] = {}
        for record in self.head:
            for key, value in record.items():
                self.values.setdefault(key, []).append(value)
        counts = {key: sum(map(_is_informative, values)) for key, values in self.values.items()}
        for _, record in pairs:
            for key, value in record.items():
                count = counts.get(key, 0 if len(counts) < _MAX_KEYS else _VALUES_PER_KEY)
                if count < _VALUES_PER_KEY and (key not in counts or _is_informative(value)):
                    self.values.setdefault(key, []).append(value)
                    counts[key] = count + 1

        self.roles = {key: get_role(key) for key in self.values}
        self.has_named_columns = bool(options.columns)
        if options.columns:
            names = parse_column_names(options.columns, ("sentence", "document", "text", "spans"))
            if self.head and len(names) != len(self.values):
                cause = f"--columns names {len(names)} columns, but there are {len(self.values)}"
                raise self.make_error(cause)
            self.roles = dict(zip(self.values, names, strict=False))

    def find_keys(self, role: str) -> list[str]:
        """Return the keys whose name, or the option `columns`, gives them `role`."""
        return [key for key, each in self.roles.items() if each == role]

    def get_filled_values(self, key: str) -> list[Any]:
        """Return the sampled values of `key` that are neither null nor empty cells."""
        return [value for value in self.values[key] if value is not None and value != ""]

    def make_error(self, cause: str) -> Exception:
        """Return an error that names the input, its first record and `cause`."""
        return self.records.origin.make_error(self.first_line, cause)


def get_role(key: str) -> str | None:
    """Return the column, or the kind of id, that the header or key `key` stands for."""
    name = normalize_header(key)
    roles = (role for role, pattern in _ROLE_PATTERNS.items() if pattern.fullmatch(name))
    return COLUMN_BY_ALIAS.get(name) or next(roles, None)


def find_id(metadata: Mapping[str, Any], role: str) -> str | None:
    """Return the "sentence", "document" or plain "id" id in `metadata`, on one line."""
    values = (value for key, value in metadata.items() if get_role(str(key)) == role)
    value = next((value for value in values if isinstance(value, str | int)), "")
    return " ".join(str(value).split()) or None


def parse_list(value: Any) -> list[Any] | None:
    """Return a list, or the one that a cell spells in JSON, Python or NumPy. Otherwise `None`."""
    if isinstance(value, list | tuple):
        return list(value)
    if not isinstance(value, str) or not (text := value.strip()).startswith("["):
        return None
    if not text.endswith("]"):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if _FLAT_LIST.fullmatch(text):
            text = f"[{','.join(re.findall(_LIST_ITEM, text))}]"
    parsed = parse_literal(text)
    return parsed if isinstance(parsed, list) else None


def parse_literal(text: str) -> Any:
    """Return the Python literal that `text` spells, or `None`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def format_cell(value: Any) -> str:
    """Return a word, label or text that a spreadsheet or data frame may have made a number."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def convert_to_json(value: Any) -> Any:
    """Convert a value from Excel, Arrow or pandas to JSON types. NaN becomes `None`."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): convert_to_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_json, value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if hasattr(value, "tolist"):  # a NumPy array or scalar
        return convert_to_json(value.tolist())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def rename_reserved_keys(metadata: Mapping[str, Any], reserved: Collection[str]) -> Record:
    """Prefix "metadata." to the keys that an output format uses for something else."""
    return {f"metadata.{key}" if key in reserved else key: each for key, each in metadata.items()}


def _is_informative(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_is_informative, value))
    return value not in _UNINFORMATIVE_VALUES if isinstance(value, str) else value is not None
