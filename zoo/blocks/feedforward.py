"""The hidden layer of a feed-forward model that fills slots with words and labels.

Chen and Manning (2014) concatenate the embeddings in all slots and multiply by one matrix. That
equals a sum over the slots of each embedding times its slot's part of the matrix, and those
products are computed only once, however many steps read them.
"""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from zoo.blocks.base import Shape, Tensor, batch_gather, prepend_rows, project, serializable


def word_slots(words: Tensor, slot_count: int, units: int) -> Tensor:
    """The hidden layer's term for the words that a decoder selects at each step.

    It adds the input `word_slots`: word indices from 1, with 0 for the root and -1 for no word.

    Args:
        words: `(batch, words, width)`.
        slot_count: The number of words selected at each step.
        units: The width of the hidden layer.

    Returns:
        `(batch, steps, units)`.

    >>> word_slots(keras.Input((None, 8)), 6, 16).shape
    (None, None, 16)
    """
    indices = keras.Input((None, slot_count), dtype="int32", name="word_slots")
    return SumSlots()([SlotProjection(slot_count, units)(words), indices])


def label_slots(
    name: str, slot_count: int, label_count: int, units: int, width: int = 32
) -> Tensor:
    """The hidden layer's term for labels that a decoder chose at earlier steps.

    Args:
        name: The name of the input that it adds: label ids, with -1 for no label.
        slot_count: The number of labels read at each step.
        label_count: The size of the label set.
        units: The width of the hidden layer.
        width: The width of a label's embedding.

    Returns:
        `(batch, steps, units)`.

    >>> label_slots("previous_tags", 2, 17, 16).shape
    (None, None, 16)
    """
    labels = keras.Input((None, slot_count), dtype="int32", name=name)
    return LabelSlots(label_count, width, units)(labels)


def hidden_layer(parts: Sequence[Tensor], activation: str = "relu", bias: float = 0.0) -> Tensor:
    """The activation of a bias plus the sum of `parts`.

    Args:
        parts: Tensors of shape `(batch, steps, units)`.
        activation: The name of a Keras activation, or `logistic` for the sigmoid.
        bias: The initial value of the bias.

    Returns:
        `(batch, steps, units)`.

    >>> hidden_layer([keras.Input((None, 16)), keras.Input((None, 16))]).shape
    (None, None, 16)
    """
    activation = "sigmoid" if activation == "logistic" else activation
    return SumBiasActivation(activation, bias)(list(parts))


@serializable
class SlotProjection(keras.Layer):
    """Each word's term for each slot: `(batch, 2 + words, slot_count * units)`.

    Trained vectors for no word and for the root precede the words.
    """

    def __init__(self, slot_count: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.slot_count, self.units = slot_count, units

    def build(self, shape: Shape) -> None:
        self.symbols = self.add_weight((2, shape[-1]), "uniform", name="symbols")
        self.kernel = self.add_weight((shape[-1], self.slot_count * self.units), name="kernel")

    def call(self, words: Tensor) -> Tensor:
        return project(prepend_rows(self.symbols, words), self.kernel)

    def compute_mask(self, words: Tensor, mask: Tensor = None) -> None:
        return None

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape[0], None, self.slot_count * self.units


@serializable
class SumSlots(keras.Layer):
    """Maps `[a SlotProjection's output, indices (batch, steps, slot_count)]` to their sum."""

    def build(self, shapes: list[Shape]) -> None:
        self.slot_count = shapes[1][-1]
        self.units = shapes[0][-1] // self.slot_count

    def call(self, inputs: list[Tensor]) -> Tensor:
        projected, indices = inputs
        batch_size, row_count = ops.shape(projected)[:2]
        rows = ops.reshape(projected, (batch_size, row_count * self.slot_count, self.units))
        return ops.sum(
            batch_gather(rows, (indices + 1) * self.slot_count + ops.arange(self.slot_count)), 2
        )

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[1][:2], self.units)


@serializable
class LabelSlots(keras.Layer):
    """Embeds the labels in `(batch, steps, slot_count)` and projects them to `units`."""

    def __init__(self, label_count: int, width: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.embeddings = self.add_weight((1 + label_count, width), "uniform", name="embeddings")

    def build(self, shape: Shape) -> None:
        input_width = shape[-1] * self.embeddings.shape[1]
        self.kernel = self.add_weight((input_width, self.units), name="kernel")

    def call(self, labels: Tensor) -> Tensor:
        embedded = ops.take(self.embeddings, labels + 1, axis=0)
        concatenated = ops.reshape(embedded, (*ops.shape(labels)[:2], self.kernel.shape[0]))
        return project(concatenated, self.kernel)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:2], self.units)


@serializable
class SumBiasActivation(keras.Layer):
    """The activation of a bias plus all inputs. It keeps the first input's mask."""

    def __init__(self, activation: str, initial_bias: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation, self.initial_bias = keras.activations.get(activation), initial_bias

    def build(self, shapes: list[Shape]) -> None:
        initializer = keras.initializers.Constant(self.initial_bias)
        self.bias = self.add_weight(shapes[0][-1:], initializer, name="bias")

    def call(self, parts: list[Tensor]) -> Tensor:
        return self.activation(sum(parts[1:], parts[0] + self.bias))

    def compute_mask(self, parts: list[Tensor], mask: Tensor = None) -> Tensor:
        return mask[0] if mask else None

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return shapes[0]
