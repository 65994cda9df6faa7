"""What training does only on the TensorFlow backend. No other backend imports this module."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf

from zoo.blocks.base import Tensor
from zoo.features.base import Arrays

if TYPE_CHECKING:
    from zoo.models.optimizers import ScheduledAdam


@contextmanager
def open_tensorflow_dataset(
    model: keras.Model, iterate_pairs: Callable[[], Iterator[tuple[Arrays, Arrays]]]
) -> Iterator[Any]:
    """Yield a dataset with declared shapes; Keras would infer a generator's from two batches.

    An exception from `iterate_pairs` leaves the block as itself, not as a TensorFlow error.
    """
    inputs = {name: tf.TensorSpec(value.shape, value.dtype) for name, value in model.input.items()}
    targets = {name: tf.TensorSpec((None, None), "int32") for name in model.output}
    errors: list[Exception] = []

    def record_errors() -> Iterator[tuple[Arrays, Arrays]]:
        try:
            yield from iterate_pairs()
        except Exception as error:
            errors.append(error)
            raise

    dataset = tf.data.Dataset.from_generator(record_errors, output_signature=(inputs, targets))
    # Autotuning has nothing to tune here, yet it takes a core for seconds and delays the end.
    options = tf.data.Options()
    options.autotune.enabled = False
    batches = dataset = dataset.with_options(options)
    if (strategy := model.distribute_strategy).num_replicas_in_sync > 1:
        # Each replica takes whole batches: splitting one would separate words from their types.
        dataset = strategy.distribute_datasets_from_function(lambda _: batches)
    try:
        yield dataset
    except tf.errors.OpError:
        if errors:
            raise errors[0] from None
        raise


def trace_step_once(
    model: keras.Model, step: Callable[..., Any], default: Callable[..., Any]
) -> Callable[..., Any]:
    """Like Keras's `default` train or test function, which traces `step` three times over."""
    is_customized = model.run_eagerly or model.jit_compile or model.steps_per_execution > 1
    if is_customized or model.distribute_strategy.num_replicas_in_sync > 1:
        return default
    traced_steps: dict[str, Callable[..., Any]] = {}

    def run_step(iterator: Any) -> Any:
        if not isinstance(iterator, tf.data.Iterator):
            return default(iterator)
        if (key := str(iterator.element_spec)) not in traced_steps:
            signature = [iterator.element_spec]
            traced_steps[key] = tf.function(step, input_signature=signature, autograph=False)
        return traced_steps[key](next(iterator))

    return run_step


def is_distributed() -> bool:
    return tf.distribute.has_strategy()


def apply_fused_adam(
    optimizer: "ScheduledAdam", gradients: list[Tensor], variables: list[keras.Variable]
) -> None:
    """Keras's clipping, weight decay, Adam update and EMA, in a quarter of the operations."""
    gradients = list(map(tf.convert_to_tensor, gradients))
    gradients, _ = tf.clip_by_global_norm(gradients, optimizer.global_clipnorm)
    learning_rate = tf.convert_to_tensor(optimizer.learning_rate)
    decay_factor = 1 - learning_rate * (optimizer.weight_decay or 0)
    step = tf.cast(optimizer.iterations + 1, tf.float32)
    constants = {
        "beta1": tf.constant(optimizer.beta_1),
        "beta2": tf.constant(optimizer.beta_2),
        "beta1_power": optimizer.beta_1**step,
        "beta2_power": optimizer.beta_2**step,
        "epsilon": tf.constant(optimizer.epsilon),
    }
    # The EMA starts at the weights of the first step.
    averaging_rate = tf.where(step == 1, 1.0, 1 - optimizer.ema_momentum)
    for gradient, variable in zip(gradients, variables, strict=True):
        index = optimizer._get_variable_index(variable)
        weight = variable.value if isinstance(variable, keras.Variable) else variable
        if optimizer.weight_decay and optimizer._use_weight_decay(variable):
            weight.assign(weight * decay_factor, read_value=False)
        tf.raw_ops.ResourceApplyAdam(
            var=weight.handle,
            m=optimizer._momentums[index].handle,
            v=optimizer._velocities[index].handle,
            lr=optimizer.scale_learning_rate(learning_rate, variable),
            grad=gradient,
            **constants,
        )
    if optimizer.use_ema:
        averages = optimizer._model_variables_moving_average
        for average, variable in zip(averages, optimizer._trainable_variables, strict=True):
            tf.raw_ops.ResourceApplyGradientDescent(
                var=average.handle, alpha=averaging_rate, delta=average.value - variable
            )
