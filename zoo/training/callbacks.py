"""The callbacks that `zoo.train` adds to `fit`, one for each job."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Self

import keras

from zoo.errors import ZooError
from zoo.models.callbacks import Logs, SwapAveragedWeights
from zoo.reports.run_spec import RunSpec
from zoo.training.checkpoint import TrainingState, list_variables, write_checkpoint

if TYPE_CHECKING:
    from zoo.display.progress import View


class RaiseOnNaN(keras.callbacks.Callback):
    """Keras's `TerminateOnNaN` waits for each step's loss, which stalls the input pipeline."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if not math.isfinite(logs["loss"]):
            raise ZooError(
                f"The loss became {logs['loss']} in epoch {epoch + 1}. Try a lower learning_rate"
            )


class RecordState(keras.callbacks.Callback):
    """Adds each epoch to the curves, and keeps the best weights."""

    def __init__(self, state: TrainingState, start_time: float) -> None:
        super().__init__()
        self._state, self._start_time = state, start_time - state.seconds

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        values = {name: value for name, value in logs.items() if name.startswith("dev_")}
        values["dev"], values["loss"] = values.pop("dev_score"), float(logs["loss"])
        values["seconds"] = time.perf_counter() - self._start_time
        for name, value in values.items():
            self._state.curves.setdefault(name, []).append(value)
        if self._state.best_epoch == self._state.epoch_count:
            self._state.best_weights = self.model.get_weights()


class StopEarly(keras.callbacks.Callback):
    """Unlike Keras's `EarlyStopping`, it counts the epochs before a resume too."""

    def __init__(self, state: TrainingState, patience: int) -> None:
        super().__init__()
        self._state, self._patience = state, patience

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self._state.should_stop_early(self._patience):
            self.model.stop_training = True


class Checkpoint(keras.callbacks.Callback):
    """Restores `state.variables` when training begins, and writes the state after each epoch."""

    def __init__(
        self, path: Path, spec: RunSpec, state: TrainingState, averaging: SwapAveragedWeights
    ) -> None:
        super().__init__()
        self._path, self._spec, self._state, self._averaging = path, spec, state, averaging

    def on_train_begin(self, logs: Logs | None = None) -> None:
        if not self.model.optimizer.built:
            self.model.optimizer.build(self.model.trainable_variables)
        if values := self._state.variables:
            variables = list_variables(self.model)
            if [each.shape for each in variables] != [each.shape for each in values]:
                raise ZooError(f"{self._path} is from a run with another network or optimizer")
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        # The model holds the EMA weights now, but training continues from the latest ones.
        weight_ids = map(id, self.model.weights)
        latest = dict(zip(weight_ids, self._averaging.latest_weights or (), strict=True))
        variables = list_variables(self.model)
        self._state.variables = [latest.get(id(each), each.numpy()) for each in variables]
        write_checkpoint(self._path, self._spec, self._state)


class ShowProgress(keras.callbacks.Callback):
    """Draws the progress. As a context manager, it restores the terminal after an error too."""

    async_safe = True  # Otherwise Keras waits for each step's loss before it starts the next.

    def __init__(self, state: TrainingState) -> None:
        super().__init__()
        self._state = state
        self._view: View | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._view:
            self._view.close()

    def on_train_begin(self, logs: Logs | None = None) -> None:
        from zoo.display.progress import open_view

        self._view = open_view(self._state.curves, self.params["epochs"], self.params["steps"])

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        if self._view:
            self._view.show_batch(batch)

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        if self._view:
            self._view.show_epoch()
