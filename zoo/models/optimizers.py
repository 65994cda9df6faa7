"""The default optimizer, its learning rate schedules, and the default number of epochs."""

import math
from collections.abc import Callable
from typing import Any, Self

import keras
from keras import ops
from keras.optimizers import schedules

from zoo.blocks.base import Tensor, serializable
from zoo.models.data_adapter import IS_TENSORFLOW
from zoo.options import TrainingOptions

if IS_TENSORFLOW:
    from zoo.models.tensorflow_adapter import apply_fused_adam, is_distributed

OPTIMIZER_OPTIONS = {"learning_rate", "schedule", "decay", "weight_decay", "averaging"}
_BASE_WORD_COUNT = 200_000
_MAX_EPOCHS_FACTOR = 4
_WARM_UP_FRACTION = 0.03
_EPOCHS_PER_CYCLE = 4


@serializable
class ScheduledAdam(keras.optimizers.Adam):
    """The default optimizer: Adam with decoupled weight decay, gradient clipping and an EMA.

    `learning_rate` can be set, unlike that of an optimizer with a Keras schedule. While `fit`
    trains on sentences it is the peak, and `schedule` gives the factor for each step.
    """

    schedule: Callable[[Tensor], Tensor] | None = None
    is_learning_rate_assigned = False
    # If not empty, a factor on the learning rate for each variable.
    rate_factors: tuple[float, ...] = ()

    @classmethod
    def from_options(cls, options: TrainingOptions, step_count: int = 1) -> Self:
        return cls(
            float(options.learning_rate),
            beta_2=0.95,
            weight_decay=options.weight_decay or None,
            global_clipnorm=1.0,
            use_ema=options.averaging > 0,
            ema_momentum=1 - 1 / max(1, options.averaging * step_count),
        )

    @property
    def learning_rate(self) -> Tensor:
        peak = super().learning_rate
        return peak if self.schedule is None else peak * self.schedule(self.iterations)

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        keras.optimizers.Adam.learning_rate.fset(self, value)
        self.is_learning_rate_assigned = True

    def scale_learning_rate(self, learning_rate: Tensor, variable: Any) -> Tensor:
        """`learning_rate` times the entry of `rate_factors` for `variable`."""
        if not self.rate_factors:
            return learning_rate
        return learning_rate * self.rate_factors[self._get_variable_index(variable)]

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        super().update_step(gradient, variable, self.scale_learning_rate(learning_rate, variable))

    def _backend_apply_gradients(self, gradients: list[Tensor], variables: list[Any]) -> None:
        is_float32 = all(variable.dtype == "float32" for variable in self._trainable_variables)
        is_default = self.global_clipnorm and not self.gradient_accumulation_steps
        if IS_TENSORFLOW and is_float32 and is_default and not is_distributed():
            apply_fused_adam(self, gradients, variables)
        else:
            super()._backend_apply_gradients(gradients, variables)


def count_epochs(options: TrainingOptions, word_count: int, is_fine_tuning: bool = False) -> int:
    """Large corpora need fewer epochs, and small ones more, unless the model is pretrained."""
    factor = min(
        1 if is_fine_tuning else _MAX_EPOCHS_FACTOR, math.sqrt(_BASE_WORD_COUNT / word_count)
    )
    return options.epochs or max(1, round(options.base_epochs * factor))


def create_schedule(
    options: TrainingOptions, epoch_count: int, steps_per_epoch: int
) -> Callable[[Tensor], Tensor] | None:
    """A function from the step to the fraction of the peak learning rate; `None` if constant."""
    step_count = epoch_count * steps_per_epoch
    if options.schedule == "cosine":
        warm_up = math.ceil(_WARM_UP_FRACTION * step_count)
        decay_steps = max(1, step_count - warm_up)
        return schedules.CosineDecay(
            1 / warm_up, decay_steps, 0.02, warmup_target=1.0, warmup_steps=warm_up
        )
    if options.schedule == "inverse-time":
        return schedules.InverseTimeDecay(1.0, 1, options.decay)
    if options.schedule == "cyclical":
        period = min(step_count, _EPOCHS_PER_CYCLE * steps_per_epoch)
        # From 0.1 up to 1 and back in each period (Smith 2017).
        return lambda step: 1 - 0.9 * ops.abs(2 * ops.cast(step % period, "float32") / period - 1)
    return None
