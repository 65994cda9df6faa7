"""The callbacks that `ZooModel.fit` runs before the user's."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from zoo.architectures import is_built_in
from zoo.corpora import Sentence
from zoo.scoring import headline

Logs = dict[str, Any]


class SwapAveragedWeights(keras.callbacks.Callback):
    """Puts the EMA weights in the model from each epoch's validation to the next epoch's start.

    Keras's `SwapEMAWeights` exchanges them with the optimizer's by arithmetic. That rounds them,
    and a run that stops early ends with the weights that are not averaged.
    """

    def __init__(self) -> None:
        super().__init__()
        self.latest_weights: list[np.ndarray] | None = None

    def on_test_begin(self, logs: Logs | None = None) -> None:
        if self.latest_weights is None:
            self.latest_weights = self.model.get_weights()
            self.model.optimizer.finalize_variable_values(self.model.trainable_variables)
            self._copy_weights()

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.on_test_begin()

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        if self.latest_weights is not None and self.model.optimizer.use_ema:
            self.model.set_weights(self.latest_weights)
        self.latest_weights = None

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._copy_weights()

    def _copy_weights(self) -> None:
        """On JAX the weights share the EMA's buffers, which an evaluation step would delete."""
        for variable in self.model.trainable_variables:
            variable.assign(keras.ops.copy(variable))


class ScoreDevSet(keras.callbacks.Callback):
    """Adds `dev_score` to the logs and, with several columns, `dev_upos` and so on."""

    def __init__(self, sentences: Sequence[Sentence], frequency: int | Sequence[int]) -> None:
        super().__init__()
        self._sentences, self._frequency = sentences, frequency

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        frequency = self._frequency
        is_due = (
            (epoch + 1) % frequency == 0 if isinstance(frequency, int) else epoch + 1 in frequency
        )
        if is_due and math.isfinite(logs["loss"]):
            # A built-in type's export is verified later, when the model is saved or predicts.
            sample = () if is_built_in(self.model.config.type) else self._sentences
            scores = self.model.create_predictor(sample).evaluate(self._sentences)
            logs["dev_score"] = headline(scores)
            if len(scores) > 1:
                logs.update({f"dev_{column}": scores[column]["score"] for column in scores})
