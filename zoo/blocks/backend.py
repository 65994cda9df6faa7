"""What the blocks need from the backend and `keras.ops` lacks. It uses Keras's private API."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras.src import backend
from keras.src.backend.common.masking import get_keras_mask, set_keras_mask
from keras.src.losses.loss import scale_loss_for_distribution

from zoo.blocks.base import Tensor


def has_gpu() -> bool:
    """Whether the backend computes on a GPU."""
    return any(device.startswith("gpu") for device in keras.distribution.list_devices())


def get_mask(tensor: Tensor) -> Tensor | None:
    """The padding mask attached to a tensor."""
    return get_keras_mask(tensor)


def attach_mask(tensor: Tensor, mask: Tensor) -> Tensor:
    """`tensor`, with `mask` as its padding mask."""
    set_keras_mask(tensor, mask)
    return tensor


def limit_size(size: int | Tensor, limit: int) -> int | Tensor:
    """The minimum of `size` and `limit`. A static size stays static, as JAX requires of shapes."""
    return min(size, limit) if isinstance(size, int) else keras.ops.minimum(size, limit)


def scan(
    step: Callable[[Any, list[Tensor]], Any],
    initial_state: Any,
    sequences: Sequence[Tensor],
    reverse: bool = False,
) -> Any:
    """Apply `step(state, inputs)` along the first axis of `sequences`, and stack the states."""
    # By index, since TensorFlow would first copy each sequence into a list of steps.
    indices = keras.ops.arange(keras.ops.shape(sequences[0])[0])

    def apply_step(state: Any, index: Tensor) -> Any:
        return step(state, [sequence[index] for sequence in sequences])

    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        # `ops.scan` also keeps each state in a list, which doubles the operations to trace and run.
        return tf.scan(apply_step, indices, initial_state, parallel_iterations=1, reverse=reverse)
    return keras.ops.scan(
        lambda state, index: (apply_step(state, index),) * 2,
        initial_state,
        indices,
        reverse=reverse,
    )[1]


def divide_among_replicas(loss: Tensor) -> Tensor:
    """Divide a mean loss by the number of `tf.distribute` replicas, whose gradients are summed."""
    return scale_loss_for_distribution(loss)


def run_cudnn(cell: keras.Layer, sequences: Tensor, recurrent_kernel: Tensor) -> Tensor:
    """All outputs of an `LSTMCell` or a `GRUCell`, from the backend's fused kernel.

    Raises:
        NotImplementedError: If the backend has no such kernel for this device and cell.
    """
    kernel = backend.rnn.gru if isinstance(cell, keras.layers.GRUCell) else backend.rnn.lstm
    return kernel(
        sequences,
        *cell.get_initial_state(keras.ops.shape(sequences)[0]),
        mask=None,
        kernel=cell.kernel,
        recurrent_kernel=recurrent_kernel,
        bias=cell.bias,
        activation=cell.activation,
        recurrent_activation=cell.recurrent_activation,
        return_sequences=True,
    )[1]
