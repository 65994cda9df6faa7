"""`embed_features`: from the inputs of an additional `Featurizer` to vectors."""

import math
from functools import singledispatch
from typing import Any

import keras
from keras import ops

from zoo.blocks.base import Shape, Tensor, serializable
from zoo.blocks.encoders import join
from zoo.errors import ZooError
from zoo.features.base import Featurizer, Level
from zoo.options import Options


@singledispatch
def embed_features(featurizer: Featurizer, inputs: dict[str, Tensor], options: Options) -> Tensor:
    """The vectors that a featurizer adds to each word. By default, its inputs as floats.

    Register another function for a featurizer's type with `@embed_features.register`. `embed` calls
    it once with the `WORD_TYPE` inputs and once with the others, if there are any.

    Args:
        featurizer: One of `config.featurizers`.
        inputs: A `keras.Input` for each of the featurizer's specs, by name.
        options: The architecture's options.

    Returns:
        `(word types, width)` for `WORD_TYPE` inputs, and `(batch, words, width)` for the others.

    Raises:
        ZooError: If an input has subword rows, or rows of no fixed shape.

    >>> class Clusters(Featurizer):
    ...     input_specs = (zoo.features.base.InputSpec("cluster", (), "int32"),)
    >>> @embed_features.register
    ... def embed_clusters(featurizer: Clusters, inputs, options):
    ...     return keras.layers.Embedding(1000, 16)(inputs["cluster"])
    """
    parts = []
    for spec in featurizer.input_specs:
        if spec.name not in inputs:
            continue
        if None in spec.shape or spec.level not in (Level.WORD_TYPE, Level.TOKEN):
            raise ZooError(
                f"{type(featurizer).__name__} needs a function registered with "
                f"@zoo.blocks.embed_features.register, because its input {spec.name!r} is not one "
                f"fixed-shape row for each word. Received: shape={spec.shape}, level={spec.level}"
            )
        parts.append(FlattenFeatures(len(spec.shape))(inputs[spec.name]))
    return join(parts)


@serializable
class FlattenFeatures(keras.Layer):
    """Casts to float, and flattens the last `feature_rank` axes (possibly none) into one."""

    def __init__(self, feature_rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.feature_rank = feature_rank

    def build(self, shape: Shape) -> None:
        self.batch_rank = len(shape) - self.feature_rank
        self.width = math.prod(shape[self.batch_rank :])

    def call(self, features: Tensor) -> Tensor:
        shape = (*ops.shape(features)[: self.batch_rank], self.width)
        return ops.reshape(ops.cast(features, self.compute_dtype), shape)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[: self.batch_rank], self.width)
