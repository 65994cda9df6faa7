"""The user's own losses, on targets in which -1 marks padding and missing labels."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from zoo.blocks import CRFLoss, MaskedCrossentropy
from zoo.blocks.base import Tensor

_MASKING_LOSSES = CRFLoss, MaskedCrossentropy


class _MaskedLoss(keras.losses.Loss):
    def __init__(self, loss: Any) -> None:
        super().__init__(reduction="mean_with_sample_weight")
        loss = keras.losses.get(loss)
        self._function = loss.call if isinstance(loss, keras.losses.Loss) else loss

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        labels, weights = mask_targets(y_true)
        return super().__call__(labels, y_pred, weights)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return self._function(y_true, y_pred)


def mask_targets(targets: Any) -> tuple[Any, Any]:
    """Valid label ids, and sample weights that are 0 where the target was -1."""
    labels = keras.tree.map_structure(lambda ids: ops.maximum(ids, 0), targets)
    return labels, keras.tree.map_structure(lambda ids: ops.cast(ids >= 0, "float32"), targets)


def resolve_losses(loss: Any, defaults: Mapping[str, keras.losses.Loss]) -> dict[str, Any]:
    """A loss for each output. `loss` is one for all outputs, or a dictionary for some of them."""
    losses = loss if isinstance(loss, Mapping) else dict.fromkeys(defaults, loss)
    return {
        name: loss
        if loss is defaults.get(name) or isinstance(loss, _MASKING_LOSSES)
        else _MaskedLoss(loss)
        for name, loss in {**defaults, **losses}.items()
    }
