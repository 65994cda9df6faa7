"""A convolutional encoder."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.base import Tensor, project, serializable
from zoo.blocks.encoders import dense, dropout

# The dilation rates that successive layers cycle through.
_DILATION_RATES = (1, 2, 4, 1)


def convolutional(
    words: Tensor, units: int, *, layers: int = 4, kernel_size: int = 3, dropout_rate: float = 0.0
) -> Tensor:
    """Dilated convolutions (Strubell et al. 2017), in pre-norm residual blocks.

    Args:
        words: `(batch, words, width)`.
        units: The number of filters of each convolution.
        layers: The number of convolutions. With the defaults, a word sees 8 words on each side.
        kernel_size: The number of words that each filter reads.
        dropout_rate: The dropout rate of each convolution's output.

    Returns:
        `(batch, words, units)`.

    >>> convolutional(keras.Input((None, 8)), 16).shape
    (None, None, 16)
    """
    states = words if words.shape[-1] == units else dense(words, units, None)
    for index in range(layers):
        dilation_rate = _DILATION_RATES[index % len(_DILATION_RATES)]
        convolution = MaskedConv1D(
            units, kernel_size, padding="same", dilation_rate=dilation_rate, activation="relu"
        )
        residual = convolution(keras.layers.LayerNormalization()(states))
        states = keras.layers.Add()([states, dropout(residual, dropout_rate)])
    return keras.layers.LayerNormalization()(states)


@serializable
class MaskedConv1D(keras.layers.Conv1D):
    """A `Conv1D` with `padding="same"` that reads zeros for masked words, and keeps the mask."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.supports_masking = True

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        if mask is not None:
            inputs = ops.where(mask[..., None], inputs, 0.0)
        # As one matrix product, which trains faster on a CPU than a dilated convolution.
        offsets, pad_widths = compute_kernel_offsets(self)
        padded, length = ops.pad(inputs, ((0, 0), pad_widths, (0, 0))), ops.shape(inputs)[1]
        windows = ops.concatenate([padded[:, start : start + length] for start in offsets], -1)
        kernel = ops.reshape(self.kernel, (-1, self.filters))
        return self.activation(project(windows, kernel) + self.bias)


def compute_kernel_offsets(layer: keras.layers.Conv1D) -> tuple[range, tuple[int, int]]:
    """The offset of each kernel position in the padded input, and the left and right padding."""
    [kernel_size], [dilation_rate] = layer.kernel_size, layer.dilation_rate
    span = (kernel_size - 1) * dilation_rate
    pad_widths = {"valid": (0, 0), "causal": (span, 0), "same": (span // 2, span - span // 2)}
    return range(0, span + 1, dilation_rate), pad_widths[layer.padding]
