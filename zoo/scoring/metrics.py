"""Streaming metrics, one for each kind of column. A word without a gold label counts in none."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from itertools import compress
from operator import itemgetter, ne
from statistics import fmean
from typing import Any

from zoo.corpora import MISSING_LABEL, Sentence, to_spans
from zoo.errors import ZooError
from zoo.scoring.keys import compare_words, mask_span_tags, strip_relation_subtype

Scores = dict[str, Any]

# The minimum gold arc length of each group. An arc from the root has length 0.
ARC_LENGTHS = {"root": 0, "1": 1, "2": 2, "3-6": 3, "7+": 7}
# UD's tag and relation, and the Penn punctuation tags that consist of letters.
_PUNCTUATION_LABELS = {"PUNCT", "punct", "-LRB-", "-RRB-", "HYPH", "NFP"}


class Metric(ABC):
    """Accumulates the scores of one column. `name` is the key of its primary metric."""

    name: str
    # The other columns that a sentence needs in order to be scored.
    required_columns: tuple[str, ...] = ()

    def __init__(self, column: str) -> None:
        self.column = column
        self._checked_columns = (*self.required_columns, column)
        self._counts: list[tuple[int, int, int]] = []

    @property
    def sentence_counts(self) -> dict[str, list[int]]:
        """The correct, predicted and gold count of each scored sentence."""
        names = enumerate(("correct", "predicted", "gold"))
        return {name: list(map(itemgetter(index), self._counts)) for index, name in names}

    def update_state(self, gold: Sentence, predicted: Sentence) -> None:
        """Count one sentence, unless `gold` has no label for this metric."""
        for column in self._checked_columns:
            if not (gold_labels := getattr(gold, column)):
                return
            expected, actual = len(gold_labels), len(getattr(predicted, column) or ())
            if actual != expected:
                raise ZooError(f"{gold.location}: {expected} gold {column}, but {actual} predicted")
        if counts := self.count_sentence(gold, predicted):
            self._counts.append(counts)

    @abstractmethod
    def count_sentence(self, gold: Sentence, predicted: Sentence) -> tuple[int, int, int] | None:
        """Return the correct, predicted and gold counts, or `None` if no word has a label."""

    @abstractmethod
    def compute_details(self) -> Scores:
        """Return the scores other than the primary metric."""

    def compute_totals(self) -> Scores:
        """Return precision, recall and F1. With one label for each word, all equal accuracy."""
        return compute_f_scores(*map(sum, self.sentence_counts.values()))

    def compute_result(self) -> Scores:
        """Return all scores, in percent."""
        value = self.compute_totals()["f1"]
        return {
            "metric": self.name,
            "score": value,
            self.name: value,
            **self.compute_details(),
            "sentences": self.sentence_counts,
        }


class WordMetric(Metric):
    """A metric with one decision for each word."""

    def count_sentence(self, gold: Sentence, predicted: Sentence) -> tuple[int, int, int] | None:
        outcomes = compare_words(gold, predicted, self.column, "heads" in self.required_columns)
        if not (label_count := len(outcomes) - outcomes.count(None)):
            return None
        self.count_words(gold, predicted, outcomes)
        return outcomes.count(True), label_count, label_count

    @abstractmethod
    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        """Update the counts behind `compute_details` from the result of `compare_words`."""


class Accuracy(WordMetric):
    """Overall and OOV accuracy. It has no scores by label, because lemmas are corpus text."""

    name = "accuracy"

    def __init__(self, column: str, known_words: Container[str] | None = None) -> None:
        super().__init__(column)
        self.known_words = known_words
        self.oov_outcomes: Counter[bool | None] = Counter()

    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        if self.known_words is not None:
            is_oov = [word not in self.known_words for word in gold.tokens]
            self.oov_outcomes.update(compress(outcomes, is_oov))

    def compute_details(self) -> Scores:
        return {"unseen_accuracy": _compute_accuracy(self.oov_outcomes)}


class TagAccuracy(Accuracy):
    """Accuracy with scores by label and a confusion matrix."""

    def __init__(self, column: str, known_words: Container[str] | None = None) -> None:
        super().__init__(column, known_words)
        self.label_pairs: Counter[tuple[str, str]] = Counter()

    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        # These scores compare whole labels, which in `feats` is stricter than `outcomes`.
        pairs = list(zip(getattr(gold, self.column), getattr(predicted, self.column), strict=True))
        self.label_pairs.update(compress(pairs, gold.get_label_mask(self.column)))
        if self.column == "feats":
            outcomes = [expected == actual for expected, actual in pairs]
        super().count_words(gold, predicted, outcomes)

    def compute_details(self) -> Scores:
        correct, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
        confusion: dict[str, dict[str, int]] = {}
        for (expected, actual), count in sorted(self.label_pairs.items()):
            confusion.setdefault(expected, {})[actual] = count
            correct[expected] += count * (expected == actual)
            predicted[actual] += count
            gold[expected] += count
        labels = _compute_f_scores_by_label(correct, predicted, gold)
        word_f1s = [row["f1"] for label, row in labels.items() if not is_punctuation(label)]
        return {
            "accuracy": _compute_percentage(correct.total(), gold.total()),
            **super().compute_details(),
            "macro_f1": fmean(row["f1"] for row in labels.values()),
            "macro_f1_no_punctuation": fmean(word_f1s) if word_f1s else None,
            "labels": labels,
            "confusion": confusion,
        }


class FeatureAccuracy(TagAccuracy):
    """Whole feature sets are the labels, but UFeats compares only universal features."""

    name = "ufeats"


class AttachmentScore(WordMetric):
    """As in the official UD scorer, punctuation counts and relation subtypes do not."""

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self.outcomes_by_tag: Counter[tuple[str, bool | None]] = Counter()

    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        tags = gold.tokens
        for labels in gold.deprels, gold.xpos, gold.upos:  # in increasing priority
            if labels and MISSING_LABEL in labels:
                pairs = zip(tags, labels, strict=True)
                tags = [tag if label == MISSING_LABEL else label for tag, label in pairs]
            elif labels:
                tags = labels
        self.outcomes_by_tag.update(zip(tags, outcomes, strict=True))

    def compute_details(self) -> Scores:
        outcomes = Counter[bool | None]()
        for (tag, outcome), count in self.outcomes_by_tag.items():
            if not is_punctuation(tag):
                outcomes[outcome] += count
        return {f"{self.name}_no_punctuation": _compute_accuracy(outcomes)}


class UnlabelledAttachmentScore(AttachmentScore):
    """UAS, also by arc length."""

    name = "uas"

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self.outcomes_by_length: Counter[tuple[int, bool | None]] = Counter()

    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        super().count_words(gold, predicted, outcomes)
        heads = enumerate(gold.heads or (), 1)
        lengths = [abs(head - word) if head else 0 for word, head in heads]
        self.outcomes_by_length.update(zip(lengths, outcomes, strict=True))

    def compute_details(self) -> Scores:
        groups = [Counter[bool | None]() for _ in ARC_LENGTHS]
        for (length, outcome), count in self.outcomes_by_length.items():
            groups[bisect_right(list(ARC_LENGTHS.values()), length) - 1][outcome] += count
        arc_lengths = {
            name: {"uas": _compute_accuracy(outcomes), "support": outcomes[True] + outcomes[False]}
            for name, outcomes in zip(ARC_LENGTHS, groups, strict=True)
        }
        return {**super().compute_details(), "arc_lengths": arc_lengths}


class LabelledAttachmentScore(AttachmentScore):
    """LAS, also by relation."""

    name = "las"
    required_columns = ("heads",)

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self.outcomes_by_pair: Counter[tuple[str, str, bool | None]] = Counter()

    def count_words(self, gold: Sentence, predicted: Sentence, outcomes: list[bool | None]) -> None:
        super().count_words(gold, predicted, outcomes)
        rows = zip(gold.deprels or (), predicted.deprels or (), outcomes, strict=True)
        self.outcomes_by_pair.update(rows)

    def compute_details(self) -> Scores:
        correct, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
        for (expected, actual, outcome), count in self.outcomes_by_pair.items():
            if outcome is not None:
                correct[strip_relation_subtype(expected)] += count * outcome
                predicted[strip_relation_subtype(actual)] += count
                gold[strip_relation_subtype(expected)] += count
        relations = _compute_f_scores_by_label(correct, predicted, gold)
        return {**super().compute_details(), "relations": relations}


class SpanF1(Metric):
    """F1 of entities or chunks. A span is correct if its type and both boundaries are."""

    name = "f1"

    def __init__(self, column: str) -> None:
        super().__init__(column)
        # By span type: all gold spans, false negatives and false positives.
        # A `defaultdict` is incremented twice as fast as a `Counter`.
        self.gold, self.missed, self.spurious = (defaultdict[str, int](int) for _ in range(3))
        self.word_count = self.error_count = 0

    def count_sentence(self, gold: Sentence, predicted: Sentence) -> tuple[int, int, int] | None:
        gold_tags = getattr(gold, self.column)
        if not (label_count := len(gold_tags) - gold_tags.count(MISSING_LABEL)):
            return None
        if label_count < len(gold_tags):
            predicted = mask_span_tags(predicted, self.column, gold.get_label_mask(self.column))
        predicted_tags = getattr(predicted, self.column)
        self.word_count += label_count
        gold_spans = to_spans(gold_tags)
        _count_span_types(self.gold, gold_spans)
        if predicted_tags == gold_tags:  # Most sentences are entirely correct.
            return (len(gold_spans),) * 3
        self.error_count += sum(map(ne, gold_tags, predicted_tags))
        expected, actual = set(gold_spans), set(to_spans(predicted_tags))
        _count_span_types(self.missed, expected - actual)
        _count_span_types(self.spurious, actual - expected)
        return len(expected & actual), len(actual), len(expected)

    def compute_details(self) -> Scores:
        gold = Counter(self.gold)
        correct = gold - Counter(self.missed)
        return {
            **self.compute_totals(),
            "accuracy": _compute_percentage(self.word_count - self.error_count, self.word_count),
            "types": _compute_f_scores_by_label(correct, correct + Counter(self.spurious), gold),
        }


def compute_f_scores(correct: int, predicted: int, gold: int) -> Scores:
    """Return precision, recall and F1, each 0 where its denominator is."""
    return {
        "precision": _compute_percentage(correct, predicted) or 0.0,
        "recall": _compute_percentage(correct, gold) or 0.0,
        "f1": _compute_percentage(2 * correct, predicted + gold) or 0.0,
        "support": gold,
    }


def is_punctuation(label: str) -> bool:
    """Return whether `label` marks punctuation. `_` does not."""
    return label in _PUNCTUATION_LABELS or not (
        label == MISSING_LABEL or any(map(str.isalnum, label))
    )


def _count_span_types(counts: dict[str, int], spans: Iterable[tuple[int, int, str]]) -> None:
    for _, _, span_type in spans:
        counts[span_type] += 1


def _compute_percentage(count: int, total: int) -> float | None:
    return 100 * count / total if total else None


def _compute_accuracy(outcomes: Counter[bool | None]) -> float | None:
    return _compute_percentage(outcomes[True], outcomes[True] + outcomes[False])


def _compute_f_scores_by_label(
    correct: Counter[str], predicted: Counter[str], gold: Counter[str]
) -> Scores:
    labels = sorted(gold.keys() | predicted.keys())
    return {key: compute_f_scores(correct[key], predicted[key], gold[key]) for key in labels}
