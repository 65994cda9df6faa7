"""Embeds a backbone's states: its trainable top layers, a scalar mix of layers, a projection."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from zoo.blocks.backend import limit_size
from zoo.blocks.base import Shape, Tensor, project, serializable
from zoo.blocks.encoders import dropout
from zoo.blocks.features import embed_features
from zoo.features.backbone.featurizer import FIRST_WORD_ID, STATE_SCALE, BackboneFeaturizer
from zoo.features.backbone.transformer import PROJECTIONS, TransformerConfig
from zoo.options import Options

_MAX_PROJECTION_WIDTH = 256
# Adam moves a weight by about the learning rate at each step. These factors on the weights set
# the effective learning rates, so that one optimizer suits all layers.
_MIX_LOGIT_SCALE = 5.0
_ADAPTER_SCALE = 0.25
_ADAPTER_RANK = 16
_HIDDEN_DROPOUT = 0.1
_MASKED_SCORE = -1e4


@embed_features.register
def embed_backbone(
    featurizer: BackboneFeaturizer, inputs: dict[str, Tensor], options: Options
) -> Tensor:
    """`(batch, words, width)`, normalized like the lexical embedding that it is joined to."""
    parts = [inputs["backbone_states"]]
    if featurizer.trainable_layers:
        weights = featurizer.read_top_weights()
        top_layers = BackboneTopLayers(
            asdict(featurizer.transformer),
            featurizer.trainable_layers,
            {name: array.shape for name, array in sorted(weights.items())},
            name="backbone_top_layers",
        )
        parts.append(top_layers([inputs["subword_states"], inputs["subword_words"], *parts]))
        for name, array in weights.items():
            top_layers.pretrained[name].assign(array)
    mixed = dropout(ScalarMix(name="backbone_mix")(parts), options.input_dropout)
    width = min(_MAX_PROJECTION_WIDTH, featurizer.transformer.width)
    return layers.LayerNormalization()(layers.Dense(width, name="backbone_projection")(mixed))


@serializable
class ScalarMix(keras.Layer):
    """A softmax-weighted mean of layers (Peters et al. 2018), of shape `(batch, words, width)`.

    It takes a list: the frozen groups' int8 codes `(batch, words, groups, width)` and, optionally,
    the trainable layers' states `(batch, words, width)`.
    """

    def build(self, shapes: list[Shape]) -> None:
        self.group_count = shapes[0][2]
        self.logits = self.add_weight((self.group_count + len(shapes) - 1,), "zeros", name="logits")

    def compute_coefficients(self) -> Tensor:
        """The factor on each group's codes, and then on the trainable layers' states."""
        weights = ops.softmax(_MIX_LOGIT_SCALE * self.logits)
        is_frozen = np.arange(self.logits.shape[0]) < self.group_count
        return weights * ops.cast(np.where(is_frozen, STATE_SCALE, 1), weights.dtype)

    def call(self, inputs: list[Tensor]) -> Tensor:
        groups = [ops.cast(codes, self.compute_dtype) for codes in ops.unstack(inputs[0], axis=2)]
        coefficients = self.compute_coefficients()
        first, *rest = (coefficients[i] * part for i, part in enumerate(groups + inputs[1:]))
        return sum(rest, first)

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[0][:2], shapes[0][3])


@serializable
class BackboneTopLayers(keras.Layer):
    """Pretrained encoder layers that are fine-tuned with low-rank adapters (LoRA, Hu et al. 2022).

    It takes `[subword_states, subword_words, backbone_states]`, the last for its word count only,
    and returns each word's standardized mean over its subwords, `(batch, words, width)`.

    Args:
        transformer: The fields of a `TransformerConfig`.
        layer_count: The number of layers.
        weight_shapes: The shapes of `BackboneFeaturizer.read_top_weights`, by name.
    """

    def __init__(
        self,
        transformer: Mapping[str, Any],
        layer_count: int,
        weight_shapes: Mapping[str, Shape],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.transformer = TransformerConfig(**transformer)
        self.layer_count = layer_count
        self.pretrained = {
            name: self._add_named_weight(name, shape, "zeros", trainable=False)
            for name, shape in sorted(weight_shapes.items())
        }
        self.dropout = layers.Dropout(_HIDDEN_DROPOUT)

    def build(self, shapes: list[Shape]) -> None:
        self.down, self.up = {}, {}
        for name in (f"{i}.{part}" for i in range(self.layer_count) for part in PROJECTIONS):
            rows, columns = self.pretrained[f"{name}.weight"].shape
            self.down[name] = self._add_named_weight(f"{name}.down", (rows, _ADAPTER_RANK))
            self.up[name] = self._add_named_weight(f"{name}.up", (_ADAPTER_RANK, columns), "zeros")

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        states, word_ids, word_states = inputs
        width, (batch_size, length) = self.transformer.width, ops.shape(word_ids)
        # A long sentence is a concatenation of full windows. Each becomes a row of the batch.
        window_size = limit_size(length, self.transformer.window_size)
        padding = (0, -length % window_size)
        word_ids = ops.pad(word_ids, ((0, 0), padding))
        states = ops.reshape(ops.pad(states, ((0, 0), padding, (0, 0))), (-1, window_size, width))
        is_padding = ops.reshape(ops.equal(word_ids, 0), (-1, 1, 1, window_size))
        attention_bias = ops.cast(is_padding, states.dtype) * _MASKED_SCORE
        for index in range(self.layer_count):
            states = self._apply_layer(index, states, attention_bias, training)

        all_ids = ops.arange(ops.shape(word_states)[1], dtype="int32") + FIRST_WORD_ID
        membership = ops.cast(ops.equal(word_ids[:, None, :], all_ids[:, None]), states.dtype)
        membership /= ops.maximum(ops.sum(membership, axis=2, keepdims=True), 1)
        pooled = ops.matmul(membership, ops.reshape(states, (batch_size, -1, width)))
        return (pooled - self.pretrained["mean"]) / self.pretrained["stddev"]

    def merge_layer_weights(self, index: int) -> dict[str, np.ndarray]:
        """The weights of one layer, with its adapters added to its kernels."""
        prefix = f"{index}."
        weights = {
            name.removeprefix(prefix): variable.numpy()
            for name, variable in self.pretrained.items()
            if name.startswith(prefix)
        }
        for part in PROJECTIONS:
            update = self.down[prefix + part].numpy() @ self.up[prefix + part].numpy()
            weights[f"{part}.weight"] = weights[f"{part}.weight"] + _ADAPTER_SCALE * update
        return weights

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[2][:2], self.transformer.width)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "transformer": asdict(self.transformer),
            "layer_count": self.layer_count,
            "weight_shapes": {name: list(each.shape) for name, each in self.pretrained.items()},
        }

    def _add_named_weight(self, name: str, *args: Any, **kwargs: Any) -> keras.Variable:
        """Keras's PyTorch backend rejects a variable whose name has a dot."""
        return self.add_weight(*args, name=name.replace(".", "_"), **kwargs)

    def _apply_layer(
        self, index: int, states: Tensor, attention_bias: Tensor, training: bool
    ) -> Tensor:
        """The Keras form of `add_transformer_layer`."""

        def apply_projection(inputs: Tensor, part: str) -> Tensor:
            name = f"{index}.{part}"
            update = project(_ADAPTER_SCALE * project(inputs, self.down[name]), self.up[name])
            product = project(inputs, self.pretrained[f"{name}.weight"])
            return product + update + self.pretrained[f"{name}.bias"]

        def add_and_normalize(residual: Tensor, update: Tensor, part: str) -> Tensor:
            total = residual + self.dropout(update, training=training)
            mean, variance = ops.moments(total, [-1], keepdims=True)
            normalized = (total - mean) * ops.rsqrt(variance + self.transformer.epsilon)
            name = f"{index}.{part}"
            return normalized * self.pretrained[f"{name}.weight"] + self.pretrained[f"{name}.bias"]

        width, head_count = self.transformer.width, self.transformer.head_count
        head_width, (batch_size, length) = width // head_count, ops.shape(states)[:2]
        fused = apply_projection(states, "query_key_value")
        fused = ops.reshape(fused, (batch_size, length, 3, head_count, head_width))
        query, key, value = ops.unstack(ops.transpose(fused, (2, 0, 3, 1, 4)), 3)
        scores = ops.matmul(query, ops.swapaxes(key, 2, 3)) * head_width**-0.5 + attention_bias
        attended = ops.swapaxes(ops.matmul(ops.softmax(scores), value), 1, 2)
        update = apply_projection(
            ops.reshape(attended, (batch_size, length, width)), "attention_output"
        )
        states = add_and_normalize(states, update, "attention_norm")
        hidden = ops.gelu(apply_projection(states, "intermediate"), approximate=False)
        return add_and_normalize(states, apply_projection(hidden, "output"), "output_norm")
