"""A `TimeDistributed` that works with a dynamic time axis."""

import keras
from keras import ops

from zoo.blocks.base import Tensor, serializable


@serializable
class FlatTimeDistributed(keras.layers.TimeDistributed):
    """Applies the wrapped layer once, to all steps of all sentences as one batch.

    With a dynamic time axis, Keras 3.16's own layer iterates over the batch size instead of the
    length, and returns the wrong shape. `mask_padding` replaces it with this one.
    """

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        steps = ops.reshape(inputs, (-1, *inputs.shape[2:]))
        if mask is not None and isinstance(self.layer, keras.layers.BatchNormalization):
            outputs = self.layer(steps, mask=ops.reshape(mask, (-1,)))
        else:
            outputs = self.layer(steps)
        return ops.reshape(outputs, (*ops.shape(inputs)[:2], *outputs.shape[1:]))
