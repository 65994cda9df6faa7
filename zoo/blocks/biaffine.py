"""Layers that score arcs between words (Dozat and Manning 2017)."""

from typing import Any

import keras
from keras import ops

from zoo.blocks.base import (
    MASKED_SCORE,
    Shape,
    Tensor,
    batch_gather,
    prepend_rows,
    project,
    serializable,
)
from zoo.blocks.rotary import apply_rotary_embedding


@serializable
class Biaffine(keras.Layer):
    """Maps `[dependents, heads]` to arc scores `(batch, words, 1 + words)`; head 0 is the root.

    Rotary position embeddings (Su et al. 2021) are applied to `dependents` and `heads`, so arc
    scores depend on signed distance.
    """

    def build(self, shapes: list[Shape]) -> None:
        width = shapes[0][-1]
        self.kernel = self.add_weight((width, width), name="kernel")
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.root = self.add_weight((width, 1), "zeros", name="root")
        self.scale = width**-0.5

    def call(self, inputs: list[Tensor], mask: Any = None) -> Tensor:
        dependents, heads = inputs
        queries = (project(dependents, self.kernel) + self.bias) * self.scale
        keys = ops.swapaxes(apply_rotary_embedding(heads), 1, 2)
        arcs = ops.matmul(apply_rotary_embedding(queries), keys)
        if mask and mask[1] is not None:
            arcs = ops.where(mask[1][:, None], arcs, MASKED_SCORE)
        return ops.concatenate([project(dependents, self.root), arcs], axis=-1)

    def compute_mask(self, inputs: list[Tensor], mask: Any = None) -> Tensor:
        return mask[0] if mask else None

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[0][:2], None)


@serializable
class GatherHeads(keras.Layer):
    """Maps `[words, head indices]` to the vector of each word's head. The root's is trained."""

    def build(self, shapes: list[Shape]) -> None:
        self.root = self.add_weight((1, shapes[0][-1]), "zeros", name="root")

    def call(self, inputs: list[Tensor]) -> Tensor:
        words, heads = inputs
        return batch_gather(prepend_rows(self.root, words), ops.maximum(heads, 0))

    def compute_mask(self, inputs: list[Tensor], mask: Any = None) -> Tensor:
        return mask[0] if mask else None

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return shapes[0]
