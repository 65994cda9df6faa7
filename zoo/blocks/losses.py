"""The loss of a softmax head."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.backend import attach_mask
from zoo.blocks.base import Tensor, serializable
from zoo.features.batching import IGNORED


@serializable
class MaskedCrossentropy(keras.losses.SparseCategoricalCrossentropy):
    """Sparse cross-entropy, averaged over the unmasked steps whose label is not -1.

    It is 0 if there is no such step, or only one class.

    Args:
        from_logits: Whether the scores are logits rather than probabilities.

    >>> probabilities = keras.ops.full((1, 2, 2), 0.5)
    >>> round(float(MaskedCrossentropy()(keras.ops.array([[0, -1]]), probabilities)), 3)
    0.693
    """

    def __init__(self, from_logits: bool = False, **kwargs: Any) -> None:
        super().__init__(from_logits, **kwargs | {"ignore_class": IGNORED})
        self.from_logits = from_logits

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        if y_pred.shape[-1] == 1:  # Keras would squeeze the class axis away.
            return 0.0 * y_pred[..., 0]
        # Keras's `ignore_class` masks `y_pred`, which detaches a softmax from its logits.
        labels = ops.reshape(y_true, ops.shape(y_pred)[:-1])
        has_label = labels != IGNORED
        losses = ops.sparse_categorical_crossentropy(
            ops.maximum(labels, 0), y_pred, self.from_logits
        )
        return attach_mask(ops.where(has_label, losses, 0.0), has_label)
