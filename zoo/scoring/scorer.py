"""Compares predicted sentences with gold sentences, column by column."""

from collections.abc import Container, Iterable, Mapping, Sequence
from statistics import fmean

from zoo.corpora import Sentence
from zoo.corpora.columns import COLUMNS, SPAN_COLUMNS, TREE_COLUMNS
from zoo.errors import ZooError, make_unknown_name_error
from zoo.scoring.metrics import (
    Accuracy,
    FeatureAccuracy,
    LabelledAttachmentScore,
    Metric,
    Scores,
    SpanF1,
    TagAccuracy,
    UnlabelledAttachmentScore,
)


class Scorer:
    """Scores a stream of sentences, one chunk at a time. Missing gold labels count in no score.

    Args:
        columns: The columns to score.
        known_words: The training vocabulary, for OOV accuracy.

    Raises:
        ZooError: If a column name is unknown.

    >>> scorer = Scorer(["ner"])
    >>> scorer.add([Sentence(["Ada"], ner=["B-PER"])], [Sentence(["Ada"], ner=["B-PER"])])
    >>> scorer.result()["ner"]["f1"]
    100.0
    """

    def __init__(self, columns: Iterable[str], known_words: Container[str] | None = None) -> None:
        columns = list(dict.fromkeys(columns))
        self._metrics = [_create_metric(name, "heads" in columns, known_words) for name in columns]

    def add(self, gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> None:
        """Count a chunk. Raises `ZooError` if the numbers of sentences or labels differ."""
        if len(gold) != len(predicted):
            raise ZooError(f"{len(gold)} gold sentences, but {len(predicted)} predicted")
        for gold_sentence, predicted_sentence in zip(gold, predicted, strict=True):
            for metric in self._metrics:
                metric.update_state(gold_sentence, predicted_sentence)

    def result(self) -> dict[str, Scores]:
        """Return the scores so far, in percent, of each column that had a gold label."""
        metrics = [metric for metric in self._metrics if metric.sentence_counts["gold"]]
        return {metric.column: metric.compute_result() for metric in metrics}


def score(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    columns: Iterable[str],
    known_words: Container[str] | None = None,
) -> dict[str, Scores]:
    """Score predictions that have the same words as `gold`.

    Args:
        gold: The labelled sentences.
        predicted: One prediction for each.
        columns: The columns to score.
        known_words: The training vocabulary, for OOV accuracy.

    Returns:
        JSON-serializable scores for each column that has a gold label.

    Raises:
        ZooError: If a column name is unknown, or the numbers of sentences or labels differ.

    >>> gold = [Sentence(["Time", "flies", "!"], upos=["NOUN", "VERB", "_"])]
    >>> predicted = [Sentence(["Time", "flies", "!"], upos=["NOUN", "NOUN", "PUNCT"])]
    >>> score(gold, predicted, ["upos"])["upos"]["accuracy"]
    50.0
    """
    scorer = Scorer(columns, known_words)
    scorer.add(gold, predicted)
    return scorer.result()


def headline(scores: Mapping[str, Scores]) -> float:
    """Combine the columns' primary metrics into the value that selects checkpoints.

    Args:
        scores: The result of `score`.

    Returns:
        Their mean, in which a tree weighs as much as all other columns together.

    Raises:
        ZooError: If `scores` is empty.

    >>> headline({"upos": {"score": 90.0}, "ner": {"score": 70.0}})
    80.0
    """
    if not scores:
        raise ZooError("Nothing to score: the gold sentences have none of the predicted columns")
    if "heads" not in scores:
        return fmean(result["score"] for result in scores.values())
    tree_score = scores.get("deprels", scores["heads"])["score"]
    other_scores = [scores[column]["score"] for column in scores if column not in TREE_COLUMNS]
    return (tree_score + fmean(other_scores)) / 2 if other_scores else tree_score


def _create_metric(column: str, with_heads: bool, known_words: Container[str] | None) -> Metric:
    if column not in COLUMNS:
        raise make_unknown_name_error("column", column, COLUMNS)
    if column in SPAN_COLUMNS:
        return SpanF1(column)
    match column:
        case "lemmas":
            return Accuracy(column, known_words)
        case "feats":
            return FeatureAccuracy(column, known_words)
        case "heads":
            return UnlabelledAttachmentScore(column)
        case "deprels" if with_heads:
            return LabelledAttachmentScore(column)
    return TagAccuracy(column, known_words)
