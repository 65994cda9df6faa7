"""Compact reports, which are small enough to commit for every run of an experiment."""

import base64
import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from zoo.corpora.columns import PRIMARY_COLUMN_ORDER
from zoo.reports.report import Report
from zoo.scoring.metrics import Scores

# The keys under which a column stores its per-label metrics.
LABEL_TABLES = ("labels", "types", "relations")
# As many as a plot shows. A treebank has hundreds of feature sets.
_MAX_LABELS = 20


def get_primary_column(columns: Collection[str]) -> str:
    """Return the column that runs are compared on: a tree, else spans, else tags."""
    return next(column for column in (*PRIMARY_COLUMN_ORDER, *columns) if column in columns)


def compact_report(report: Report) -> Report:
    """Return a copy with every scalar metric, and only the tables that comparisons use."""
    scores = {
        split: {
            column: _compact_scores(result, column == get_primary_column(columns), split == "test")
            for column, result in columns.items()
        }
        for split, columns in report["scores"].items()
    }
    measurements = {key: report[key] for key in ("curves", "training_seconds", "words_per_second")}
    return Report(report | _round_floats(measurements | {"scores": scores}))


def get_sentence_counts(result: Scores) -> np.ndarray | None:
    """Return `(3, sentences)` counts of correct, predicted and gold items, if a column has them."""
    if "sentences" in result:
        return np.array([result["sentences"][key] for key in ("correct", "predicted", "gold")])
    if "packed_sentences" in result:
        return _unpack_counts(result["packed_sentences"])
    return None


def _unpack_counts(packed: str) -> np.ndarray:
    """Decode the compact reports of zoo 0.1: int32 byte planes, with zlib and Base64."""
    planes = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8)
    missed, spurious, gold = planes.reshape(4, -1).T.copy().view("<i4").reshape(3, -1)
    return np.array([gold - missed, gold - missed + spurious, gold])


def _compact_scores(result: Scores, is_primary: bool, is_test: bool) -> Scores:
    omitted_keys = {"confusion", *LABEL_TABLES, *(() if is_primary else ("sentences",))}
    compact = {key: value for key, value in result.items() if key not in omitted_keys}
    for key in result.keys() & LABEL_TABLES if is_primary or is_test else ():
        table = result[key]
        labels = set(sorted(table, key=lambda label: -table[label]["support"])[:_MAX_LABELS])
        compact[key] = {
            label: _round_floats(row, 2) for label, row in table.items() if label in labels
        }
        if is_test and "confusion" in result:
            compact["confusion"] = {
                gold: {predicted: count for predicted, count in row.items() if predicted in labels}
                for gold, row in result["confusion"].items()
                if gold in labels
            }
    return compact


def _round_floats(value: Any, digits: int = 4) -> Any:
    if isinstance(value, dict):
        return {key: _round_floats(item, digits) for key, item in value.items()}
    if isinstance(value, list):
        return [_round_floats(item, digits) for item in value]
    return round(value, digits) if isinstance(value, float) else value
