"""Calibration of span confidences: measuring it, and correcting it by temperature scaling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from zoo.corpora import Sentence
from zoo.scoring.keys import mask_span_tags

BIN_COUNT = 10
# Bounds the log-odds of a float32 probability that has rounded to 0 or 1.
_EPSILON = 1e-7
# The precision of a Gaussian prior on the slope and the bias, centered on the identity. It keeps
# both finite on a small dev set, such as one in which every span is correct.
_PRIOR_PRECISION = np.array([4.0, 1.0])
_MAX_TEMPERATURE = 20.0
_FIT_ITERATIONS = 200


class ConfidenceBin(NamedTuple):
    """The predicted spans of one confidence interval. `precision` is the correct fraction."""

    span_count: int
    mean_confidence: float
    precision: float


@dataclass(frozen=True)
class Calibration:
    """The confidence of each predicted span, and whether it equals a gold span.

    >>> calibration = Calibration(np.array([0.95, 0.95]), np.array([True, False]))
    >>> round(calibration.expected_error, 2)
    0.45
    """

    confidences: np.ndarray
    is_correct: np.ndarray

    @classmethod
    def from_predictions(
        cls, gold: Iterable[Sentence], predicted: Iterable[Sentence], column: str
    ) -> Self:
        """Collect the predicted spans of `column` that have a confidence and gold labels."""
        confidences, is_correct = [], []
        for reference, prediction in zip(gold, predicted, strict=True):
            gold_spans = {span[:3] for span in reference.spans(column)}
            masked = mask_span_tags(prediction, column, reference.get_label_mask(column))
            for span in masked.spans(column):
                if span.confidence is not None:
                    confidences.append(span.confidence)
                    is_correct.append(span[:3] in gold_spans)
        return cls(np.array(confidences, float), np.array(is_correct, bool))

    @property
    def bins(self) -> list[ConfidenceBin]:
        """The non-empty bins among `BIN_COUNT` of equal width, by ascending confidence."""
        indices = (self.confidences * BIN_COUNT).astype(int).clip(max=BIN_COUNT - 1)
        masks = (indices == index for index in range(BIN_COUNT))
        return [
            ConfidenceBin(
                int(mask.sum()),
                float(self.confidences[mask].mean()),
                float(self.is_correct[mask].mean()),
            )
            for mask in masks
            if mask.any()
        ]

    @property
    def expected_error(self) -> float:
        """The ECE (Guo et al. 2017): the mean over spans of their bin's calibration error."""
        errors = (
            each.span_count * abs(each.mean_confidence - each.precision) for each in self.bins
        )
        return sum(errors) / max(len(self.confidences), 1)

    def fit_temperature(self) -> tuple[float, float]:
        """Return the `temperature` and `bias` of `scale_confidences` that minimize the log loss."""
        log_odds = _compute_log_odds(self.confidences)
        features = np.stack([log_odds, np.ones_like(log_odds)], axis=1)
        weights = identity = np.array([1.0, 0.0])
        for _ in range(_FIT_ITERATIONS):
            # Logistic regression on the bound of Jaakkola and Jordan. Unlike Newton's method, it
            # cannot diverge when it starts from saturated probabilities.
            margins = np.abs(features @ weights).clip(min=_EPSILON)
            curvatures = np.tanh(margins / 2) / (2 * margins)
            weights = np.linalg.solve(
                features.T * curvatures @ features + np.diag(_PRIOR_PRECISION),
                features.T @ (self.is_correct - 0.5) + _PRIOR_PRECISION * identity,
            )
        # A positive slope preserves the order of confidences.
        return 1 / max(float(weights[0]), 1 / _MAX_TEMPERATURE), float(weights[1])


def scale_confidences(confidences: np.ndarray, temperature: float, bias: float) -> np.ndarray:
    """Return the probabilities whose log-odds are those of `confidences` / `temperature` + `bias`.

    >>> scale_confidences(np.array([0.5, 0.9]), temperature=2.0, bias=0.0).round(2).tolist()
    [0.5, 0.75]
    """
    if (temperature, bias) == (1, 0):
        return confidences
    return (1 + np.tanh((_compute_log_odds(confidences) / temperature + bias) / 2)) / 2


def _compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = probabilities.astype(float).clip(_EPSILON, 1 - _EPSILON)
    return np.log(clipped / (1 - clipped))
