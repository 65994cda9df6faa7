"""A self-attention encoder that is trained from scratch."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.backend import limit_size
from zoo.blocks.base import MASKED_SCORE, Shape, Tensor, project, serializable
from zoo.blocks.encoders import dense, dropout
from zoo.blocks.rotary import apply_rotary_embedding

_FEEDFORWARD_EXPANSION = 2


def self_attention(
    words: Tensor, units: int, *, layers: int = 2, heads: int = 4, dropout_rate: float = 0.0
) -> Tensor:
    """A pre-norm transformer encoder with rotary position embeddings, for any sentence length.

    Args:
        words: `(batch, words, width)`.
        units: The width of the states.
        layers: The number of transformer layers.
        heads: The number of attention heads.
        dropout_rate: The dropout rate of each sublayer's output.

    Returns:
        `(batch, words, units)`.

    >>> self_attention(keras.Input((None, 8)), 16).shape
    (None, None, 16)
    """
    states = words if words.shape[-1] == units else dense(words, units, None)
    for _ in range(layers):
        attended = RotarySelfAttention(heads)(keras.layers.LayerNormalization()(states))
        states = keras.layers.Add()([states, dropout(attended, dropout_rate)])
        hidden = dense(keras.layers.LayerNormalization()(states), _FEEDFORWARD_EXPANSION * units)
        states = keras.layers.Add()([states, dropout(dense(hidden, units, None), dropout_rate)])
    return keras.layers.LayerNormalization()(states)


@serializable
class RotarySelfAttention(keras.Layer):
    """Multi-head self-attention with rotary position embeddings.

    A sentence longer than `segment_length` is split into segments that attend only to themselves,
    so that memory is linear in its length.
    """

    def __init__(self, heads: int, segment_length: int = 512, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.heads, self.segment_length = heads, segment_length

    def build(self, shape: Shape) -> None:
        self.head_width = 2 * max(1, shape[-1] // (2 * self.heads))  # Rotations need pairs.
        width = self.heads * self.head_width
        self.kernel = self.add_weight((shape[-1], 3 * width), name="kernel")
        # With a bias, a head can attend to a relative position whatever the words are.
        self.bias = self.add_weight((3 * width,), "zeros", name="bias")
        self.output_kernel = self.add_weight((width, shape[-1]), name="output_kernel")

    def call(self, words: Tensor, mask: Tensor = None) -> Tensor:
        batch_size, length = ops.shape(words)[:2]
        segment_length = limit_size(length, self.segment_length)
        pad_width = -length % segment_length
        mask = ops.ones_like(words[..., 0], "bool") if mask is None else mask
        mask = ops.reshape(ops.pad(mask, ((0, 0), (0, pad_width))), (-1, 1, 1, segment_length))

        projected = project(words, self.kernel) + self.bias
        projected = ops.pad(projected, ((0, 0), (0, pad_width), (0, 0)))
        projected = ops.reshape(projected, (-1, segment_length, 3 * self.heads, self.head_width))
        queries, keys, values = ops.split(ops.swapaxes(projected, 1, 2), 3, axis=1)
        queries = apply_rotary_embedding(queries * self.head_width**-0.5)
        scores = ops.matmul(queries, ops.swapaxes(apply_rotary_embedding(keys), 2, 3))
        attended = ops.matmul(ops.softmax(ops.where(mask, scores, MASKED_SCORE)), values)

        shape = batch_size, length + pad_width, self.heads * self.head_width
        attended = ops.reshape(ops.swapaxes(attended, 1, 2), shape)
        return project(attended[:, :length], self.output_kernel)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape
