"""Blocks that map `(batch, words, width)` to another vector for each word."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers, ops

from zoo.blocks.base import Shape, Tensor, serializable
from zoo.blocks.rnn import GRU, LSTM, Bidirectional
from zoo.errors import make_unknown_name_error

_CELLS = {"lstm": LSTM, "gru": GRU}


def recurrent(
    words: Tensor,
    cell: str,
    units: int,
    *,
    bidirectional: bool = True,
    backwards: bool = False,
    weight_dropout: float = 0.0,
) -> Tensor:
    """A recurrent layer, whose outputs are in word order for either direction.

    Args:
        words: `(batch, words, width)`.
        cell: `lstm` or `gru`.
        units: The width of each direction's state.
        bidirectional: Whether to concatenate a forward and a backward layer.
        backwards: Whether to use a single backward layer. It overrides `bidirectional`.
        weight_dropout: The dropout rate of the recurrent weights.

    Returns:
        `(batch, words, units)`, or `2 * units` for both directions.

    Raises:
        ZooError: If `cell` is unknown.

    >>> recurrent(keras.Input((None, 8)), "gru", 16).shape
    (None, None, 32)
    """
    if cell not in _CELLS:
        raise make_unknown_name_error("cell", cell, _CELLS)
    layer = _CELLS[cell](units, backwards, weight_dropout)
    if backwards:
        return Reverse()(layer(words))
    return (Bidirectional(layer) if bidirectional else layer)(words)


def dense(words: Tensor, units: int, activation: str | None = "relu", **kwargs: Any) -> Tensor:
    """A position-wise dense layer.

    Args:
        words: `(batch, words, width)`.
        units: The output width.
        activation: The name of a Keras activation, or `None`.
        **kwargs: Other arguments of `keras.layers.Dense`.

    Returns:
        `(batch, words, units)`.

    >>> dense(keras.Input((None, 8)), 16).shape
    (None, None, 16)
    """
    return layers.Dense(units, activation, **kwargs)(words)


def dropout(words: Tensor, rate: float) -> Tensor:
    """A dropout layer.

    Args:
        words: Any tensor.
        rate: The probability of dropping a value.

    Returns:
        The layer's output, or `words` itself if `rate` is 0.

    >>> dropout(keras.Input((None, 8)), 0.3).shape
    (None, None, 8)
    """
    return layers.Dropout(rate)(words) if rate else words


def join(parts: Sequence[Tensor]) -> Tensor:
    """Concatenate vectors.

    Args:
        parts: Tensors that differ only in their last axis.

    Returns:
        Their concatenation, with the mask of the first.

    >>> join([keras.Input((None, 8)), keras.Input((None, 4))]).shape
    (None, None, 12)
    """
    return parts[0] if len(parts) == 1 else MaskedConcatenate()(list(parts))


@serializable
class MaskedConcatenate(layers.Concatenate):
    """`Concatenate` that keeps the first part's mask, where Keras would OR them all."""

    def compute_mask(self, inputs: list[Tensor], mask: Tensor = None) -> Tensor:
        return mask[0] if mask else None


@serializable
class Reverse(keras.Layer):
    """Restores word order after a layer with `go_backwards=True`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(self, inputs: Tensor) -> Tensor:
        return ops.flip(inputs, 1)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape


@serializable
class Window(keras.Layer):
    """Concatenates each word with its neighbours, padded by trained start and end vectors.

    Args:
        reach: The number of neighbours on each side.

    >>> Window(reach=2)(keras.Input((None, 8))).shape
    (None, None, 40)
    """

    def __init__(self, reach: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.reach = reach

    def build(self, shape: Shape) -> None:
        self.start = self.add_weight(shape[-1:], "uniform", name="start")
        self.end = self.add_weight(shape[-1:], "uniform", name="end")

    def call(self, words: Tensor, mask: Tensor = None) -> Tensor:
        mask = ops.ones_like(words[..., 0]) if mask is None else ops.cast(mask, words.dtype)
        pad_widths = ((0, 0), (self.reach, self.reach), (0, 0))
        mask = ops.pad(mask[..., None], pad_widths)
        # On JAX, `ops.where` takes no variables.
        start, end = map(ops.convert_to_tensor, (self.start, self.end))
        boundaries = ops.where(ops.cumsum(mask, axis=1) > 0, end, start)
        padded = ops.where(mask > 0, ops.pad(words, pad_widths), boundaries)
        length = ops.shape(words)[1]
        shifts = range(2 * self.reach + 1)
        return ops.concatenate([padded[:, shift : shift + length] for shift in shifts], axis=-1)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], (2 * self.reach + 1) * shape[-1])
