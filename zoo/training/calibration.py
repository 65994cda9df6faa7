"""Fitting the temperature of a trained model's span confidences."""

from collections.abc import Sequence
from dataclasses import replace

from zoo.config import ModelConfig
from zoo.corpora import Sentence
from zoo.inference.serialization import ExportedModel
from zoo.scoring.calibration import Calibration
from zoo.tasks import SpanTaggingTask


def calibrate_confidences(exported: ExportedModel, dev: Sequence[Sentence]) -> ExportedModel:
    """Return a copy whose span confidences are calibrated on `dev`. Its labels are the same.

    A column in which `dev` has no labelled predicted span keeps its temperature and bias.
    """
    tasks = exported.config.get_tasks(SpanTaggingTask)
    if not tasks:
        return exported
    identity = _replace_scaling(exported.config, {task.column: (1.0, 0.0) for task in tasks})
    predicted = list(replace(exported, config=identity).create_predictor().stream(dev))
    scalings = {}
    for task in tasks:
        calibration = Calibration.from_predictions(dev, predicted, task.column)
        if calibration.bins:
            scalings[task.column] = calibration.fit_temperature()
    return replace(exported, config=_replace_scaling(exported.config, scalings))


def _replace_scaling(config: ModelConfig, scalings: dict[str, tuple[float, float]]) -> ModelConfig:
    tasks = list(config.tasks)
    for index, task in enumerate(tasks):
        if isinstance(task, SpanTaggingTask) and task.column in scalings:
            temperature, bias = scalings[task.column]
            tasks[index] = replace(task, temperature=temperature, confidence_bias=bias)
    return replace(config, tasks=tuple(tasks))
