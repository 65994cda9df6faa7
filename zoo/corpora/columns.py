"""The annotation columns: their names, their priority orders and their missing values."""

from collections.abc import Sequence
from typing import Any

COLUMNS = ("lemmas", "upos", "xpos", "feats", "heads", "deprels", "chunks", "ner")
SPAN_COLUMNS = ("chunks", "ner")
TREE_COLUMNS = ("heads", "deprels")

# A single-column model learns the first of these that the corpus has.
DEFAULT_TARGET_ORDER = ("upos", "xpos", "ner", "chunks", "feats", "lemmas")
SPAN_TARGET_ORDER = ("ner", "chunks", "upos", "xpos", "feats", "lemmas")
# Runs are compared on the first of these that they predict.
PRIMARY_COLUMN_ORDER = ("deprels", "heads", "ner", "chunks", "upos", "xpos", "feats", "lemmas")

# In `feats` this is the value "no features". A missing head is `None`.
MISSING_LABEL = "_"


def get_missing_value(column: str) -> str | None:
    """Return the placeholder of a word that has no value in `column`."""
    return None if column == "heads" else MISSING_LABEL


def has_labels(column: str, values: Sequence[Any] | None) -> bool:
    """Return whether `values` holds anything but the placeholder of `column`."""
    return values is not None and values.count(get_missing_value(column)) < len(values)
