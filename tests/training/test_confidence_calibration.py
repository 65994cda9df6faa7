from dataclasses import replace

import pytest

import zoo
from zoo.inference.presets import get_presets_directory
from zoo.inference.serialization import ExportedModel
from zoo.training.calibration import calibrate_confidences


@pytest.fixture(scope="module")
def exported():
    return ExportedModel.read(get_presets_directory() / "en-ner")


def test_calibration_is_saved_and_changes_no_label(exported, sample, corrupt_labels, tmp_path):
    dev = corrupt_labels(sample.train, ["ner"], 0.3, seed=0)
    calibrated = calibrate_confidences(exported, dev)
    calibrated.write(tmp_path / "model")
    before, after = (
        zoo.analyze_errors(model, dev)
        for model in (exported.create_predictor(), tmp_path / "model")
    )
    assert after.confusions == before.confusions
    assert after.calibration.expected_error < before.calibration.expected_error / 2
    assert calibrate_confidences(calibrated, dev).config.tasks == calibrated.config.tasks


def test_dev_set_without_span_labels_keeps_the_temperature(exported, sample):
    unlabelled = [replace(sentence, ner=None) for sentence in sample.dev]
    assert calibrate_confidences(exported, unlabelled).config.tasks == exported.config.tasks
