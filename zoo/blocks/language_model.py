"""An auxiliary language-modelling loss for a bidirectional encoder."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.base import MASKED_SCORE, Shape, Tensor, project, serializable

_WIDTH = 64
# Stride for in-batch negative sampling: every 5th token is a negative. More would cost time.
_NEGATIVE_STRIDE = 5


@serializable
class AuxiliaryLanguageModel(keras.Layer):
    """Takes `[a bidirectional layer's states, its inputs]`, and returns the states unchanged.

    In training it adds a language-modelling loss (Rei 2017) in which each direction predicts its
    next word. The loss is contrastive, against other words of the batch, so it needs no softmax
    over a vocabulary.

    Args:
        weight: The weight of the loss.

    >>> words = keras.Input((None, 8))
    >>> AuxiliaryLanguageModel(0.1)([zoo.blocks.recurrent(words, "lstm", 16), words]).shape
    (None, None, 32)
    """

    def __init__(self, weight: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.weight = weight

    def build(self, shapes: list[Shape]) -> None:
        units, width = shapes[0][-1] // 2, shapes[1][-1]
        self.forward_kernel = self.add_weight((units, _WIDTH), name="forward_kernel")
        self.backward_kernel = self.add_weight((units, _WIDTH), name="backward_kernel")
        self.target_kernel = self.add_weight((width, _WIDTH), name="target_kernel")

    def call(
        self, inputs: list[Tensor], mask: list[Tensor] | None = None, training: bool = False
    ) -> Tensor:
        states, words = inputs
        if training:
            is_word = mask[0] if mask and mask[0] is not None else ops.ones_like(words[..., 0])
            loss = self._compute_loss(states, words, ops.cast(is_word, words.dtype))
            self.add_loss(self.weight * loss)
        return states

    def _compute_loss(self, states: Tensor, words: Tensor, mask: Tensor) -> Tensor:
        targets = project(ops.stop_gradient(words), self.target_kernel)
        # By index, since the gradient of a strided slice is slow on TensorFlow.
        indices = ops.arange(0, ops.size(mask), _NEGATIVE_STRIDE)
        negatives = ops.transpose(ops.take(ops.reshape(targets, (-1, _WIDTH)), indices, axis=0))
        padding_scores = MASKED_SCORE * (1 - ops.take(mask, indices))

        def compute_contrastive_loss(queries: Tensor, positives: Tensor) -> Tensor:
            positive_scores = ops.sum(queries * positives, -1, keepdims=True)
            negative_scores = project(queries, negatives) + padding_scores
            scores = ops.concatenate([positive_scores, negative_scores], -1)
            return ops.logsumexp(scores, -1) - positive_scores[..., 0]

        forward_states, backward_states = ops.split(states, 2, -1)
        forward_queries = project(forward_states, self.forward_kernel)
        backward_queries = project(backward_states, self.backward_kernel)
        losses = compute_contrastive_loss(forward_queries[:, :-1], targets[:, 1:])
        losses += compute_contrastive_loss(backward_queries[:, 1:], targets[:, :-1])
        pair_mask = mask[:, :-1] * mask[:, 1:]
        return ops.sum(losses * pair_mask) / ops.maximum(ops.sum(pair_mask), 1.0)

    def compute_mask(self, inputs: list[Tensor], mask: Tensor = None) -> Tensor:
        return mask[0] if mask else None

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return shapes[0]
