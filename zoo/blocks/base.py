"""Types and tensor functions that all blocks share."""

from typing import Any

import keras
from keras import ops

# A symbolic tensor while a model is being built, and a backend tensor inside a layer.
Tensor = Any
Shape = tuple[Any, ...]

# The logit of a masked class.
MASKED_SCORE = -1e9

# Lets `keras.models.load_model` find a class by its name, with no code in the file.
serializable = keras.saving.register_keras_serializable("zoo")


def project(inputs: Tensor, kernel: Tensor) -> Tensor:
    """`(a, b, n) @ (n, m)` as a single matrix product, whose gradient is a single one too."""
    shape = ops.shape(inputs)
    flat = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel)
    return ops.reshape(flat, (*shape[:-1], ops.shape(kernel)[1]))


def batch_gather(rows: Tensor, indices: Tensor) -> Tensor:
    """For each sentence, its `rows` `(batch, n, width)` at its `indices` `(batch, ...)`."""
    batch_size, row_count = ops.shape(rows)[:2]
    offsets = ops.reshape(
        ops.arange(batch_size) * row_count, (-1,) + (1,) * (len(indices.shape) - 1)
    )
    return ops.take(ops.reshape(rows, (-1, rows.shape[-1])), indices + offsets, axis=0)


def prepend_rows(rows: Tensor, inputs: Tensor) -> Tensor:
    """Put the same `rows` `(n, width)` before each sentence of `(batch, words, width)`."""
    return ops.concatenate([ops.tile(rows[None], (ops.shape(inputs)[0], 1, 1)), inputs], axis=1)
