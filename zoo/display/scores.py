"""Scores as tables."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from zoo.display.tables import Table

if TYPE_CHECKING:
    from zoo.analysis.ranking import Ranking

_METRIC_NAMES = {"f1": "F1", "uas": "UAS", "las": "LAS", "ufeats": "UFeats"}
_SUMMARY_HEADERS = {
    "metric": "Metric",
    "score": "Score",
    "precision": "Precision",
    "recall": "Recall",
    "unseen_accuracy": "OOV",
    "macro_f1": "Macro F1",
    "no_punctuation": "No punct.",
}
_LABEL_HEADERS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "uas": "UAS",
    "support": "Support",
}
_BREAKDOWN_HEADERS = {
    "labels": "Label",
    "types": "Type",
    "relations": "Relation",
    "arc_lengths": "Arc length",
}

Results = Mapping[str, Mapping[str, Any]]


def score_tables(scores: Results, *, detail: bool = False, title: str = "") -> list[Table]:
    """Tabulate the result of `Predictor.evaluate`.

    Args:
        scores: Each column's metrics.
        detail: Whether to add each column's scores by label.
        title: The caption of the first table.

    Returns:
        A table with a row for each column, followed by the tables of `detail`.

    >>> score_tables({"ner": {"metric": "f1", "score": 90.0}})[0]
    Column  Metric  Score
    ner     F1      90.00
    """
    results = {
        column: {
            **result,
            "metric": get_metric_name(result["metric"]),
            "no_punctuation": result.get(f"{result['metric']}_no_punctuation"),
        }
        for column, result in scores.items()
    }
    tables = [_build_table(results, "Column", _SUMMARY_HEADERS, title)]
    if detail:
        tables += [
            _build_table(result[key], header, _LABEL_HEADERS, f"{column} by {header.lower()}")
            for column, result in scores.items()
            for key, header in _BREAKDOWN_HEADERS.items()
            if result.get(key)
        ]
    return tables


def get_metric_name(metric: str) -> str:
    """Return the display name of a primary metric, such as "LAS" for "las"."""
    return _METRIC_NAMES.get(metric, metric)


def format_ranking_title(ranking: "Ranking") -> str:
    return f"{ranking.corpus}: {ranking.column} {get_metric_name(ranking.metric)}"


def _build_table(
    results: Results, name_header: str, headers: Mapping[str, str], title: str
) -> Table:
    """Return a row for each result, and a column for each key of `headers` that one has."""
    keys = [key for key in headers if any(row.get(key) is not None for row in results.values())]
    rows = [[name, *map(row.get, keys)] for name, row in results.items()]
    return Table([name_header, *(headers[key] for key in keys)], rows, title)
