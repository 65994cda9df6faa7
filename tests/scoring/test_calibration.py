import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve

from zoo import Sentence
from zoo.scoring.calibration import BIN_COUNT, Calibration, scale_confidences


def simulate_spans(temperature, bias, span_count=5000):
    """Return confidences that `temperature` and `bias` would calibrate."""
    generator = np.random.default_rng(0)
    probabilities = expit(generator.normal(2, 2, span_count))
    confidences = expit((logit(probabilities) - bias) * temperature)
    return Calibration(confidences, generator.random(span_count) < probabilities)


def test_bins_match_scikit_learn():
    calibration = simulate_spans(2, 0)
    expected = calibration_curve(calibration.is_correct, calibration.confidences, n_bins=BIN_COUNT)
    span_counts, confidences, precisions = zip(*calibration.bins, strict=True)
    np.testing.assert_allclose([precisions, confidences], expected)
    expected_error = np.average(np.abs(np.subtract(*expected)), weights=span_counts)
    assert calibration.expected_error == pytest.approx(expected_error)


@pytest.mark.parametrize("temperature, bias", [(1, 0), (2, 0), (0.5, 0), (1.5, -1)])
def test_fit_recovers_the_temperature_and_bias(temperature, bias):
    calibration = simulate_spans(temperature, bias)
    scaling = calibration.fit_temperature()
    assert scaling == pytest.approx((temperature, bias), rel=0.1, abs=0.1)
    scaled = scale_confidences(calibration.confidences, *scaling)
    assert Calibration(scaled, calibration.is_correct).expected_error < 0.015


@pytest.mark.parametrize("is_correct", [[True] * 3, [False] * 3, [True, False, False]])
def test_degenerate_dev_set_preserves_the_order_of_confidences(is_correct):
    calibration = Calibration(np.array([0.0, 0.9, 1.0]), np.array(is_correct))
    scaled = scale_confidences(np.array([0.2, 0.5, 0.9]), *calibration.fit_temperature())
    assert 0 < scaled[0] < scaled[1] < scaled[2] < 1


def test_spans_without_gold_labels_are_skipped():
    gold = Sentence(list("abc"), ner=["_", "B-A", "B-A"])
    predicted = Sentence(
        list("abc"), ner=["B-A", "B-A", "B-B"], confidences={"ner": [0.1, 1.0, 0.55]}
    )
    calibration = Calibration.from_predictions([gold], [predicted], "ner")
    assert calibration.bins == [(1, 0.55, 0.0), (1, 1.0, 1.0)]
