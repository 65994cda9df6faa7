"""Encoders of a word's characters or affixes. Each maps ids `(..., n)` to `(..., width)`."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.base import Shape, Tensor, batch_gather, project, serializable
from zoo.blocks.rnn import LSTM
from zoo.features.lexical import AFFIX_LENGTH


class _CharacterEncoder(keras.Layer):
    """Embeds the ids, of which 0 is padding. A subclass sets `width` and encodes the embeddings."""

    def __init__(
        self, vocabulary_size: int, embedding_width: int, units: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        initializer = keras.initializers.RandomNormal(stddev=0.2)
        self.embeddings = self.add_weight(
            (vocabulary_size, embedding_width), initializer, name="embeddings"
        )

    def call(self, ids: Tensor) -> Tensor:
        words = ops.reshape(ids, (-1, ops.shape(ids)[-1]))
        encoded = self.encode_embeddings(ops.take(self.embeddings, words, axis=0), words > 0)
        return ops.reshape(encoded, (*ops.shape(ids)[:-1], encoded.shape[-1]))

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.width)


@serializable
class Affixes(_CharacterEncoder):
    """The concatenated embeddings of a word's prefixes and suffixes."""

    def build(self, shape: Shape) -> None:
        self.width = shape[-1] * self.embeddings.shape[1]

    def encode_embeddings(self, affixes: Tensor, mask: Tensor) -> Tensor:
        return ops.reshape(affixes, (-1, self.width))


@serializable
class CharCNN(_CharacterEncoder):
    """A convolution with `units` filters over character trigrams, and max pooling."""

    def build(self, shape: Shape) -> None:
        self.width = self.units
        self.kernel = self.add_weight((3 * self.embeddings.shape[1], self.units), name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def encode_embeddings(self, chars: Tensor, mask: Tensor) -> Tensor:
        trigrams = ops.concatenate([chars[:, :-2], chars[:, 1:-1], chars[:, 2:]], axis=-1)
        features = project(trigrams, self.kernel) * ops.cast(mask[:, 2:, None], chars.dtype)
        return ops.tanh(ops.max(ops.relu(features), axis=1) + self.bias)


@serializable
class CharLSTM(_CharacterEncoder):
    """The final states of a forward and a backward LSTM over the characters."""

    def build(self, shape: Shape) -> None:
        self.width = 2 * self.units
        self.forward_layer = LSTM(self.units)
        self.backward_layer = LSTM(self.units, go_backwards=True)
        for layer in (self.forward_layer, self.backward_layer):
            layer.build((None, None, self.embeddings.shape[1]))

    def encode_embeddings(self, chars: Tensor, mask: Tensor) -> Tensor:
        forward = _gather_final_states(self.forward_layer(chars, mask=mask), mask)
        backward = _gather_final_states(self.backward_layer(chars, mask=mask), ops.flip(mask, 1))
        return ops.concatenate([forward, backward], axis=-1)


def _gather_final_states(states: Tensor, mask: Tensor) -> Tensor:
    indices = ops.argmax(ops.cast(mask, "int32") * (1 + ops.arange(ops.shape(mask)[1])), 1)
    return batch_gather(states, indices)


@serializable
class AffixLSTM(_CharacterEncoder):
    """An LSTM over each end of a word: `AFFIX_LENGTH` characters, from the innermost outwards.

    Those are the last steps of the two directions of `CharLSTM`, at half of its cost.
    """

    def build(self, shape: Shape) -> None:
        self.width = 2 * self.units
        self.prefix_layer = LSTM(self.units, go_backwards=True)
        self.suffix_layer = LSTM(self.units, go_backwards=True)
        for layer in (self.prefix_layer, self.suffix_layer):
            layer.build((None, None, self.embeddings.shape[1]))

    def encode_embeddings(self, chars: Tensor, mask: Tensor) -> Tensor:
        prefix = _encode_prefix(self.prefix_layer, chars, mask)
        suffix = _encode_prefix(self.suffix_layer, ops.flip(chars, 1), ops.flip(mask, 1))
        return ops.concatenate([prefix, suffix], axis=-1)


def _encode_prefix(layer: LSTM, chars: Tensor, mask: Tensor) -> Tensor:
    """The final state over each word's first characters. Padding may be on either side."""
    mask, offsets = ops.cast(mask, "int32"), ops.arange(AFFIX_LENGTH)
    indices = ops.minimum(ops.argmax(mask, 1)[:, None] + offsets, ops.shape(mask)[1] - 1)
    is_char = offsets < ops.sum(mask, 1, keepdims=True)
    return layer(batch_gather(chars, indices), mask=is_char)[:, -1]
